"""Gambol: skeletal and property animation for Python games, in an esper world."""

from .components.animator import Animator, AnimatorLayer
from .components.animator.animator import RootDelta
from .components.attachment import Attachment
from .components.ik import IK, LookAt, TwoBone
from .components.listeners import Connection
from .components.loading import load, load_model, sample_controller, sample_model, unload
from .components.node_handle import NodeHandle
from .components.primitive import Primitive
from .components.properties import *  # noqa: F403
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
    "Bounds",
    "Clip",
    "Connection",
    "Controller",
    "EntityChanges",
    "Event",
    "GambolError",
    "Instances",
    "LookAt",
    "Material",
    "Mesh",
    "Model",
    "Node",
    "NodeHandle",
    "Primitive",
    "Reloaded",
    "RetargetedClip",
    "RootDelta",
    "Runtime",
    "Scripts",
    "Skeleton",
    "SkinnedMeshRenderer",
    "Snapshot",
    "StateChange",
    "Transform",
    "TwoBone",
    "UnknownNameError",
    "install",
    "limits",
    "load",
    "load_model",
    "retarget",
    "sample_controller",
    "sample_model",
    "spawn",
    "unload",
    "warmup",
]
