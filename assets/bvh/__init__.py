"""BVH motion capture to glTF."""

from .conversion import convert_bvh

__all__ = ["convert_bvh"]
