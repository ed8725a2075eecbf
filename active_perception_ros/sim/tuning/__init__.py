"""Searching the planner's parameters in the simulator, and judging what was found."""
