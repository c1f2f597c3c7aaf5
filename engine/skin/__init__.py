"""Morphing and skinning vertices."""
