"""Property animation: bindings, curves, timelines, springs and tweens."""

__all__ = []
