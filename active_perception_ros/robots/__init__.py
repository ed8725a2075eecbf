"""Whether a robot can take a view, by what path, and at what cost."""
