"""The Animator component and the handles that it gives out."""

from .animator import Animator
from .layer import AnimatorLayer

__all__ = ["Animator", "AnimatorLayer"]
