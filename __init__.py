"""Gambol: skeletal and property animation for Python games, in an esper world."""

# ruff: noqa: E402
import gc as _gc

# The imports make many objects and no garbage. Collecting meanwhile would take a sixth of their time.
_usual_thresholds = _gc.get_threshold()
_gc.set_threshold(500_000)

from .assets.curve import Curve, CurveKeyframe
from .components.animator import Animator, RootDelta
from .components.animator_layer import AnimatorLayer
from .components.attachment import Attachment
from .components.binding.binding import Binding, Group, bind
from .components.binding.selection import select
from .components.clock import Clock
from .components.constraints.chain import Chain
from .components.constraints.foot_plant import FootPlant
from .components.constraints.look_at import LookAt
from .components.constraints.two_bone import TwoBone
from .components.coroutine import start, until, wait
from .components.crowd import Crowd
from .components.curve_player import CurvePlayer
from .components.event import Event
from .components.identity import Identity
from .components.ik import IK
from .components.keyframe import Keyframe
from .components.listeners import Connection
from .components.loading import load, load_model, load_sprites, sample_controller, sample_model, unload
from .components.mixer import Mixer
from .components.node_handle import NodeHandle
from .components.one_shot import OneShot
from .components.preparing import prepare
from .components.primitive import Primitive
from .components.properties import Properties
from .components.recording import record
from .components.saving import save_model
from .components.scripts import Scripts
from .components.sequence import Sequence
from .components.shake import shake
from .components.skinned_mesh_renderer import Bounds, SkinnedMeshRenderer
from .components.spawning import spawn
from .components.spring import SpringMotion, spring
from .components.spring_bones import SpringBones, SpringChain, SpringCollider
from .components.timeline import Timeline, animate
from .components.transform import Transform
from .components.tween import Tween
from .components.values import Values
from .components.world.tweens import cancel_animations
from .engine.data.clip import Clip
from .engine.data.controller import Controller
from .engine.data.material import Material
from .engine.data.mesh import Mesh
from .engine.data.model import Model
from .engine.data.skeleton import Node, Skeleton
from .engine.data.sprites import Flipbook, SpriteSheet
from .engine.errors import ArgumentError, AssetError, GambolError, UnknownNameError
from .engine.limits import limits
from .engine.native.warmup import warmup
from .engine.retarget.baking import RetargetedClip, retarget
from .engine.retarget.mirror import mirror
from .engine.skin.instances import Instances
from .engine.tracks.color import Color
from .engine.tracks.easing import Spring
from .engine.tracks.paths import PropertyPath, parse_path
from .engine.tracks.track import Track
from .systems.events import StateChange
from .systems.reloading import Reloaded
from .systems.runtime import Runtime, install
from .systems.snapshots import EntityChanges, Snapshot

# Freezing and thawing moves the imported objects to the oldest generation, which the next collection does not visit.
if not _gc.get_freeze_count():  # it would also thaw what the game has frozen
    _gc.freeze()
    _gc.unfreeze()
_gc.set_threshold(*_usual_thresholds)

__all__ = [
    "IK",
    "Animator",
    "AnimatorLayer",
    "ArgumentError",
    "AssetError",
    "Attachment",
    "Binding",
    "Bounds",
    "Chain",
    "Clip",
    "Clock",
    "Color",
    "Connection",
    "Controller",
    "Crowd",
    "Curve",
    "CurveKeyframe",
    "CurvePlayer",
    "EntityChanges",
    "Event",
    "Flipbook",
    "FootPlant",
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
    "OneShot",
    "Primitive",
    "Properties",
    "PropertyPath",
    "Reloaded",
    "RetargetedClip",
    "RootDelta",
    "Runtime",
    "Scripts",
    "Sequence",
    "Skeleton",
    "SkinnedMeshRenderer",
    "Snapshot",
    "Spring",
    "SpringBones",
    "SpringChain",
    "SpringCollider",
    "SpringMotion",
    "SpriteSheet",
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
    "load_sprites",
    "mirror",
    "parse_path",
    "prepare",
    "record",
    "retarget",
    "sample_controller",
    "sample_model",
    "save_model",
    "select",
    "shake",
    "spawn",
    "spring",
    "start",
    "unload",
    "until",
    "wait",
    "warmup",
]
