"""Property animation: bindings, curves, timelines, springs and tweens."""

from ...assets.curve import Curve, CurveKeyframe
from ...engine.properties.color import Color
from ...engine.properties.easing import Spring
from ...engine.properties.paths import PropertyPath, parse_path
from ...engine.properties.track import Track
from .animation import cancel_animations
from .binding import Binding, Group, bind
from .identity import Identity, Properties
from .keyframe import Keyframe
from .mixer import Mixer
from .player import CurvePlayer
from .selection import select
from .springs import SpringMotion, spring
from .timeline import Timeline, animate
from .tween import Tween
from .values import Values

__all__ = [
    "Binding",
    "Color",
    "Curve",
    "CurveKeyframe",
    "CurvePlayer",
    "Group",
    "Identity",
    "Keyframe",
    "Mixer",
    "Properties",
    "PropertyPath",
    "Spring",
    "SpringMotion",
    "Timeline",
    "Track",
    "Tween",
    "Values",
    "animate",
    "bind",
    "cancel_animations",
    "parse_path",
    "select",
    "spring",
]
