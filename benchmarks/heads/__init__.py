"""Stand-in heads for measuring and testing gaze control, independent of the package's maths."""
