"""The machinery under snapshots, checksums and saves. These tests reach into it, to visit every declared field."""

import ctypes
import json
import shutil

import esper
import numpy as np
import pytest
from support.characters import animator_of, components, state, tick, way
from support.processes import run
from support.shared import CHECKOUT

import gambol
from gambol.engine.graph.state import CLIP_INDEX
from gambol.engine.native import state as declarations
from gambol.engine.native.compiler import kernel
from gambol.engine.native.state import UNHASHED, UNSAVED, SavedAs, State
from gambol.engine.native.structs import Ref, Span, Struct, struct

CONTROLLER = {
    "Parameters": {"Speed": 2},
    "Triggers": ["Jump"],
    "States": [
        state("Idle"),
        {"Name": "Move", "Blend": {"X": "Speed", "Clips": [{"Clip": "Walk", "X": 1}, {"Clip": "Run", "X": 3}]}},
        {"Name": "Steer", "Match": {"Clips": ["Idle", "Walk"], "Velocity": ["Speed", "Speed"]}},
    ],
    "Transitions": [way("Idle", "Move", Fade=1)],
}


def character_with_everything():
    animator = animator_of(gambol.sample_model(), controller=CONTROLLER)
    reach = gambol.TwoBone("LeftUpperArm", "LeftLowerArm", "LeftHand", (0.3, 1.2, 0.3))
    tail = gambol.Chain("RightUpperArm", "RightHand", (0, 1, 0.3))
    esper.add_component(1, gambol.IK(gambol.FootPlant(0.1), reach, gambol.LookAt("Head", (1, 1, 1)), tail))
    esper.add_component(1, gambol.SpringBones(gambol.SpringChain("RightLowerArm", gravity=1)))
    animator.set_pose(["Hips"], animator.node_matrices[:1], 0.5)
    tick(0.1)
    return animator


def rows_of(animator):
    instance = animator._instance
    yield from (components(1)[0]._row, animator._row)
    for group, entries in instance.graph.layout.groups.items():
        yield from (instance.state_row(group, name) for name in entries)
    for modifier in animator._modifiers.modifiers:
        yield from (*modifier.states, modifier._settings, *modifier._targets)
    outside = animator._outside_pose
    yield from (outside.weight, outside.joint(1), outside.released("19 weights 1"))


def fields_of(row, marks=()):
    """Each row within a row, with the name and marks of each of its numbers, and once with None."""
    yield row, None, marks
    for name, kind in row.declaration.kinds.items():
        own_marks = (*marks, *getattr(row.hints[name], "__metadata__", ()))
        if kind.form == "struct":
            yield from fields_of(getattr(row, name), own_marks)
        else:
            yield row, name, own_marks


def test_no_declared_field_of_a_character_escapes_a_snapshot_or_the_checksum():
    animator, runtime = character_with_everything(), gambol.install()
    snapshot, checksum, visited = runtime.snapshot(), runtime.checksum(), set()
    for row, name, marks in (field for top in rows_of(animator) for field in fields_of(top)):
        visited.add(row.declaration)
        if name:
            first_byte = ctypes.c_uint8.from_address(row.address + row.offsets[name])
            before = first_byte.value
            first_byte.value ^= 1
            is_unhashed = UNSAVED in marks or (UNHASHED in marks and CLIP_INDEX not in marks)
            assert (runtime.checksum() == checksum) == is_unhashed, (row, name)
            runtime.restore(snapshot)
            assert first_byte.value == before, (row, name)
    of_characters = ("gambol.engine.graph", "gambol.engine.modifiers", "gambol.engine.transform")
    assert {each for each in declarations.declared if each.__module__.startswith(of_characters)} <= visited


def test_every_declared_field_of_a_character_is_saved():
    animator = character_with_everything()
    animator.trigger("Jump")
    saved = animator.save()
    instance = animator._instance
    rows = [instance.state_row(group, name) for group, names in instance.graph.layout.groups.items() for name in names]
    for row, name, marks in (field for top in (animator._row, *rows) for field in fields_of(top)):
        if name and UNSAVED not in marks and not any(isinstance(mark, SavedAs) for mark in marks):
            before = getattr(row, name)
            if row.kinds[name].form == "tuple":
                before = tuple(before)
                setattr(row, name, (0.375, *before[1:]))
            else:
                setattr(row, name, not before if isinstance(before, int) else 0.375)
            assert animator.save() != saved, (row, name)
            setattr(row, name, before)


def test_a_loaded_animator_has_the_checksum_of_the_saved_one():
    animator = character_with_everything()
    animator.play("Idle", fade=1, inertial=True), animator.set("Speed", 1, damping=1), animator.trigger("Jump", 2)
    tick(0.1)
    saved, checksum = json.dumps(animator.save()), gambol.install().checksum()
    esper.switch_world("loaded")
    character_with_everything().load(json.loads(saved))
    assert gambol.install().checksum() == checksum


@pytest.mark.parametrize("hint", [Span[int], Ref[Struct], Struct | None])
def test_a_field_that_holds_an_address_cannot_be_declared_as_state(hint):
    with pytest.raises(TypeError, match=r"Leaky\.field is not state"):
        declarations.state(type(State)("Leaky", (State,), {"__annotations__": {"field": hint}, "__module__": __name__}))


@struct
class Link(Struct):
    number: int
    next: "Link | None"
    values: Span[float]


def _skip_one(link: Link) -> None:
    link.values = link.next.values.part(1, 2)
    link.next = link.next.next


def test_python_reads_the_references_and_spans_that_a_kernel_wrote(tmp_path, monkeypatch):
    monkeypatch.setenv("GAMBOL_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr("gambol.engine.native.compiler._kernels", [])
    first, second, third = (Link(number=number) for number in range(3))
    first.next, second.next, second.values = second, third, Span(np.arange(4.0))
    kernel(_skip_one)(first)
    assert (first.next.number, list(first.values)) == (2, [1, 2])


SPIN = '''"""Turns a joint at a steady rate."""

from ..math.geometry import Vec3, about
from ..native.compiler import routine
from ..native.state import State, state
from .base import ModifierContext, ModifierData, modifier_kind
from .joints import joint_position, move_joints


@state
class SpinSettings(State):
    rate: float = 2.0


@state
class SpinState(State):
    angle: float


@routine
def _solve(settings: SpinSettings, spin: SpinState, modifier: ModifierData, context: ModifierContext) -> None:
    spin.angle += settings.rate * context.dt
    joint = modifier.subtrees[0]
    move_joints(joint, about(Vec3(0.0, 1.0, 0.0), spin.angle), joint_position(joint, context), context)


KIND = modifier_kind(_solve, SpinSettings, SpinState)
'''
USE_SPIN = """
import json, math, esper, gambol
from gambol.components.constraints.constraint import Constraint
from gambol.engine.modifiers import spin

def start(world):
    esper.switch_world(world)
    runtime = gambol.install()
    hero = gambol.spawn(gambol.sample_model(), clip="Walk")
    esper.add_component(hero, gambol.IK(Constraint(spin.KIND, ["Head"])))
    animator = esper.component_for_entity(hero, gambol.Animator)
    animator.speed = 0  # so that the modifier alone changes
    return runtime, animator

runtime, animator = start("first")
esper.process(0.25)
snapshot, checksum, head = runtime.snapshot(), runtime.checksum(), animator.node_matrix("Head")
saved = json.dumps(animator.save())
esper.process(0.25)
later = animator.node_matrix("Head")
assert runtime.checksum() != checksum and later != head
runtime.restore(snapshot)
assert (runtime.checksum(), animator.node_matrix("Head")) == (checksum, head)
esper.process(0.25)
assert animator.node_matrix("Head") == later

runtime, animator = start("second")
animator.load(json.loads(saved))
assert (runtime.checksum(), animator.node_matrix("Head")) == (checksum, head)
print(json.loads(saved)["modifiers"])
"""


def test_a_modifier_with_state_takes_one_file_and_one_line(tmp_path):
    package = tmp_path / "gambol"
    for folder in ("engine", "assets", "components", "systems"):
        shutil.copytree(CHECKOUT / folder, package / folder)
    shutil.copy(CHECKOUT / "__init__.py", package)
    (package / "engine" / "modifiers" / "spin.py").write_text(SPIN)
    stack = package / "engine" / "modifiers" / "stack.py"
    stack.write_text(stack.read_text().replace("from .base import", "from . import spin\nfrom .base import"))
    kernels = shutil.copytree(gambol.warmup(), tmp_path / "kernels")
    (tmp_path / "game.py").write_text(USE_SPIN)
    assert run(tmp_path / "game.py", GAMBOL_CACHE_DIR=kernels)[0] == "{'spin 1': {'angle': 0.5}}"
