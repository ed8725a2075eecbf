"""What to look at next, or why to stop."""
