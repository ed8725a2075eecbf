"""The errors that stand for a user's mistake."""


class InputError(ValueError):
    """Bad input. The message is one line that names the cause, and nothing has been changed."""


class FileError(InputError, OSError):
    """A file that cannot be read or written."""
