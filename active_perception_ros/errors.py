"""The one error that stands for a user's mistake."""


class InputError(ValueError):
    """Bad input. The message is one line that names the cause, and nothing has been changed."""
