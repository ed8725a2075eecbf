"""Belief and pose to value: the ray walk, and the gains built on it."""
