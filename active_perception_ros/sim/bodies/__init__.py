"""Robots as they really are. None of this shares code with the planner's idea of them."""
