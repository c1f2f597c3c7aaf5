"""The expressions of VRM 1.0, and the blend shape groups of VRM 0.x under 1.0's names."""

from collections.abc import Iterable
from functools import partial
from typing import Any, Literal

from ....engine.data.avatar import Expression, MorphBind
from .parts import DamageError, Number, Part, Reader

_Override = Literal["none", "block", "blend"]
_VRM0_PRESETS = {"a": "aa", "i": "ih", "u": "ou", "e": "ee", "o": "oh", "neutral": "neutral"}
_VRM0_PRESETS |= {"joy": "happy", "angry": "angry", "sorrow": "sad", "fun": "relaxed"}
_VRM0_PRESETS |= {"blink": "blink", "blink_l": "blinkLeft", "blink_r": "blinkRight"}
_VRM0_PRESETS |= {f"look{way.lower()}": f"look{way}" for way in ("Up", "Down", "Left", "Right")}
_MATERIALS_NOT_APPLIED = "changes to materials are not applied; only morph targets are"
_USES_PER_EXPRESSION = 32


class _Bind(Part):
    node: int
    index: int
    weight: Number = 1.0


class _Expression(Part):
    morph_target_binds: tuple[_Bind, ...] = ()
    material_color_binds: Any = None
    texture_transform_binds: Any = None
    is_binary: bool = False
    override_blink: _Override = "none"
    override_look_at: _Override = "none"
    override_mouth: _Override = "none"


class _Vrm0Bind(Part):
    mesh: int
    index: int
    weight: Number = 100.0


class _Vrm0Expression(Part):
    name: str = ""
    preset_name: str = ""
    binds: tuple[_Vrm0Bind, ...] = ()
    material_values: Any = None
    is_binary: bool = False


def read_expressions(reader: Reader, is_vrm0: bool) -> tuple[Expression, ...]:
    if is_vrm0:
        users: dict[int | None, list[int]] = {}
        for index, node in enumerate(reader.document.gltf.nodes):
            users.setdefault(node.mesh, []).append(index)
        found = reader.read_list(
            "VRM.blendShapeMaster.blendShapeGroups", _Vrm0Expression, partial(_vrm0_expression, reader, users)
        )
    else:
        found = [
            reader.read(data, place, _Expression, partial(_expression, reader, name))
            for group in ("preset", "custom")
            for name, data, place in reader.entries(f"VRMC_vrm.expressions.{group}", dict)
        ]
    by_name: dict[str, Expression] = {}
    for expression in filter(None, found):
        reader.claim(_USES_PER_EXPRESSION)
        if by_name.setdefault(expression.name, expression) is not expression:
            reader.document.repair("expressions", "two have one name; the first is kept")
    return tuple(by_name.values())


def _expression(reader: Reader, name: str, source: _Expression) -> Expression:
    if source.material_color_binds or source.texture_transform_binds:
        reader.document.repair("expressions", _MATERIALS_NOT_APPLIED)
    binds = _usable(reader, (MorphBind(bind.node, bind.index, bind.weight) for bind in source.morph_target_binds))
    overrides = source.override_blink, source.override_look_at, source.override_mouth
    return Expression(name, binds, source.is_binary, overrides)


def _vrm0_expression(reader: Reader, users: dict[int | None, list[int]], source: _Vrm0Expression) -> Expression:
    """A bind names a mesh, which any number of nodes may use."""
    name = _VRM0_PRESETS.get(source.preset_name.lower(), source.name)
    if not name:
        raise DamageError("has no name")
    if source.material_values:
        reader.document.repair("expressions", _MATERIALS_NOT_APPLIED)
    binds = (
        MorphBind(node, bind.index, bind.weight / 100) for bind in source.binds for node in users.get(bind.mesh, [-1])
    )
    return Expression(name, _usable(reader, binds), source.is_binary)


def _usable(reader: Reader, binds: Iterable[MorphBind]) -> tuple[MorphBind, ...]:
    kept = []
    for bind in binds:
        reader.claim(2)
        if 0 <= bind.node < len(reader.nodes) and 0 <= bind.morph < len(reader.nodes[bind.node].weights):
            kept.append(bind)
        else:
            reader.document.repair("expressions", "one binds a morph target that the file lacks; ignored")
    return tuple(kept)
