"""Vectors, rotations and affine maps."""
