"""Gambol: skeletal and property animation for Python games, in an esper world."""

from .components.animator import Animator, AnimatorLayer
from .components.animator.animator import RootDelta
from .components.attachment import Attachment
from .components.ik import IK, LookAt, TwoBone
from .components.listeners import Connection
from .components.loading import load, load_model, sample_controller, sample_model, unload
from .components.node_handle import NodeHandle
from .components.primitive import Primitive
from .components.properties import (
    Binding,
    Color,
    Curve,
    CurveKeyframe,
    CurvePlayer,
    Group,
    Identity,
    Keyframe,
    Mixer,
    Properties,
    PropertyPath,
    Spring,
    SpringMotion,
    Timeline,
    Track,
    Tween,
    Values,
    animate,
    bind,
    cancel_animations,
    parse_path,
    select,
    spring,
)
from .components.renderer import Bounds, SkinnedMeshRenderer
from .components.scripts import Scripts
from .components.spawning import spawn
from .components.transform import Transform
from .engine.clip import Clip
from .engine.control.definition import Controller
from .engine.errors import ArgumentError, AssetError, GambolError, UnknownNameError
from .engine.limits import limits
from .engine.mesh import Material, Mesh
from .engine.model import Model
from .engine.native.compiler import warmup
from .engine.nodes import Node, Skeleton
from .engine.retarget import RetargetedClip, retarget
from .engine.skin.instances import Instances
from .systems.events import Event, StateChange
from .systems.reloading import Reloaded
from .systems.runtime import Runtime, install
from .systems.snapshots import EntityChanges, Snapshot

__all__ = [
    "IK",
    "Animator",
    "AnimatorLayer",
    "ArgumentError",
    "AssetError",
    "Attachment",
    "Binding",
    "Bounds",
    "Clip",
    "Color",
    "Connection",
    "Controller",
    "Curve",
    "CurveKeyframe",
    "CurvePlayer",
    "EntityChanges",
    "Event",
    "GambolError",
    "Group",
    "Identity",
    "Instances",
    "Keyframe",
    "LookAt",
    "Material",
    "Mesh",
    "Mixer",
    "Model",
    "Node",
    "NodeHandle",
    "Primitive",
    "Properties",
    "PropertyPath",
    "Reloaded",
    "RetargetedClip",
    "RootDelta",
    "Runtime",
    "Scripts",
    "Skeleton",
    "SkinnedMeshRenderer",
    "Snapshot",
    "Spring",
    "SpringMotion",
    "StateChange",
    "Timeline",
    "Track",
    "Transform",
    "Tween",
    "TwoBone",
    "UnknownNameError",
    "Values",
    "animate",
    "bind",
    "cancel_animations",
    "install",
    "limits",
    "load",
    "load_model",
    "parse_path",
    "retarget",
    "sample_controller",
    "sample_model",
    "select",
    "spawn",
    "spring",
    "unload",
    "warmup",
]
