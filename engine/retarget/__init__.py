"""Retargeting a clip to another skeleton, at load: recognise bones, pair them, solve poses, choose keys."""

from .baking import RetargetedClip, retarget

__all__ = ["RetargetedClip", "retarget"]
