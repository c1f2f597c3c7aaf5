"""Sprite sheets drawn from a model's clips."""
