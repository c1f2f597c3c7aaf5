"""VRMC_node_constraint."""

from contextlib import suppress
from functools import partial
from graphlib import CycleError, TopologicalSorter

from ....engine.data.avatar import ZERO, NodeConstraint, Triple
from ..document import find
from .parts import DamageError, Number, Part, Reader

_ROLL_AXES: dict[str, Triple] = {"X": (1.0, 0.0, 0.0), "Y": (0.0, 1.0, 0.0), "Z": (0.0, 0.0, 1.0)}
_AIM_AXES: dict[str, Triple] = {
    f"{word}{name}": (sign * x, sign * y, sign * z)
    for word, sign in (("Positive", 1), ("Negative", -1))
    for name, (x, y, z) in _ROLL_AXES.items()
}


class _Settings(Part):
    source: int
    weight: Number = 1.0
    roll_axis: str = ""
    aim_axis: str = ""


class _Kinds(Part):
    rotation: _Settings | None = None
    roll: _Settings | None = None
    aim: _Settings | None = None


class _Extension(Part):
    constraint: _Kinds


def read_constraints(reader: Reader) -> tuple[NodeConstraint, ...]:
    """Each after those whose results it reads."""
    found: dict[int, NodeConstraint] = {}
    for index, node in enumerate(reader.document.tree.get("nodes", ())):
        if (data := find(node, "extensions", "VRMC_node_constraint")) is None:
            continue
        if constraint := reader.read(data, _place(index), _Extension, partial(_constraint, reader, index)):
            found[index] = constraint
    sorter = TopologicalSorter({node: found.keys() & _inputs(reader, each) for node, each in found.items()})
    with suppress(CycleError):  # it still gives all those that a circle does not hold up
        sorter.prepare()
    ordered = []
    while ready := sorter.get_ready():
        ordered += [found.pop(node) for node in sorted(ready)]
        sorter.done(*ready)
    for node in found:
        reader.document.repair(_place(node), "depends on a circle of constraints; left out")
    return tuple(ordered)


def _place(node: int) -> str:
    return f"nodes[{node}].extensions.VRMC_node_constraint"


def _constraint(reader: Reader, node: int, extension: _Extension) -> NodeConstraint:
    kinds = extension.constraint
    settings = kinds.roll or kinds.aim or kinds.rotation
    if settings is None:
        raise DamageError("is no roll, aim or rotation constraint")
    if reader.node(settings.source) == node:
        raise DamageError("is its own source")
    kind = "roll" if kinds.roll else "aim" if kinds.aim else "rotation"
    axis = {"roll": _ROLL_AXES.get(settings.roll_axis), "aim": _AIM_AXES.get(settings.aim_axis), "rotation": ZERO}[kind]
    if axis is None:
        raise DamageError(f"has no known {kind} axis")
    reader.claim_subtree(node)
    return NodeConstraint(node, kind, settings.source, axis, min(max(settings.weight, 0.0), 1.0))


def _inputs(reader: Reader, constraint: NodeConstraint) -> list[int]:
    """The nodes whose rotations it depends on."""
    if constraint.kind != "aim":
        return [constraint.source]
    above = reader.ancestors(constraint.node) + reader.ancestors(constraint.source)
    return [node for node in above if node != constraint.node]
