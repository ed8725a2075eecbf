"""Ways to choose among views that can be reached. Each is one file and one row of the registry."""
