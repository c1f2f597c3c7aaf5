"""BVH motion capture to glTF."""

from .conversion import convert_bvh
from .parser import BVH_START

__all__ = ["BVH_START", "convert_bvh"]
