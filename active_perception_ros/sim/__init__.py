"""Scenes, depth rendering, closed-loop runs, and scoring against the ground truth."""
