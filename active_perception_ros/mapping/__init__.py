"""Rays to belief: the voxel map, fusion, clearance and files."""
