"""Pixels to metric rays: the camera model, poses and depth decoding."""
