"""Gambol: skeletal and property animation for Python games."""

from .components.properties import *  # noqa: F403
from .components.transform import Transform
from .engine.errors import ArgumentError, AssetError, GambolError, UnknownNameError
from .engine.limits import limits
from .engine.native.compiler import warmup
from .systems.runtime import install

__all__ = ["ArgumentError", "AssetError", "GambolError", "Transform", "UnknownNameError", "install", "limits", "warmup"]
