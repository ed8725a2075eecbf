"""Fixation, tracking and head trajectories."""
