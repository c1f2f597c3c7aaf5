"""A slot is one property of one object, found once: the binding layer under every front end."""

import copy
import dataclasses
import sys
from collections.abc import Callable, Hashable, MutableMapping, MutableSequence, Sequence
from operator import setitem
from types import MemberDescriptorType, SimpleNamespace
from typing import Any, Self

import numpy as np

from ...engine.math.geometry import Quat, to_euler
from ...engine.tracks.codecs import (
    ANGLES,
    CHANNEL,
    NUMBER,
    Numbers,
    ValueCodec,
    codec_for,
    is_color,
    is_number,
    is_pygame,
    is_rotation,
    is_vector,
)
from ..animator import Animator, AnimatorLayer
from ..ik import Constraint
from ..values import Values
from ..world.entities import EntityRef
from ..world.state import Service

ABSENT: Any = object()
Cell = tuple[Callable[[Any, Any, Any], None], Any, Any]  # a setter, with the holder and the name to pass it
_ROUNDED = NUMBER._replace(decode=lambda numbers: round(numbers[0]))


class AnimationHandle:
    """Marks what animates, whose own `speed` or `weight` a bare name on an entity means only as a last resort."""

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, _: Any) -> Self:
        """A handle stands for one running animation, so a copy of a game's state shares it."""
        return self


def copy_value(value: Any) -> Any:
    """A value that later writes to the original cannot change."""
    return value if type(value) in (float, int, tuple, str) or not is_vector(value) else copy.copy(value)


class Accessor:
    """Two slots overlap if they have one `key`, and `elements` in common or None for all."""

    elements: tuple[int, ...] | None = None
    entity_refs: tuple[EntityRef, ...] = ()  # the entities whose death ends it
    writable = True
    plain_setter: Cell | None = None  # set if a write can run none of the game's code, so that many can go at once

    def __init__(self, holder: Any, name: Any) -> None:
        self.holder, self.name = holder, name
        self.key: Hashable = (id(holder), name)

    @property
    def label(self) -> str:
        return f'"{self.name}"'

    @property
    def leaves(self) -> Sequence["Accessor"]:
        return (self,)

    @property
    def keys(self) -> Sequence[Hashable]:
        """Its key, and any other under which the same thing can be claimed."""
        return (self.key,)

    @property
    def in_snapshots(self) -> bool:
        """Whether a snapshot holds its value anyway."""
        return isinstance(self.holder, Animator | AnimatorLayer | Constraint | Service | AnimationHandle)

    @property
    def stale(self) -> bool:
        """Whether it is part of a model that its animator no longer has."""
        return False

    @property
    def unset(self) -> bool:
        return self.get() is None

    def get(self) -> Any:
        raise NotImplementedError

    def set(self, value: Any) -> None:
        raise NotImplementedError

    def assign(self, value: Any) -> None:
        """Check a value, and write it in the type that is there."""
        form = self.codec((value,))
        self.set(form.decode(form.encode(value, self.label)))

    def save(self) -> Any:
        return copy_value(self.get())

    def load(self, saved: Any) -> None:
        """Put back what `save` gave, telling no watcher."""
        self.set(copy_value(saved))

    def codec(self, values: Sequence[Any]) -> ValueCodec:
        found = self.get()
        return codec_for(None if found is ABSENT else found, values)

    def numbers(self, form: ValueCodec) -> Numbers:
        """The present value."""
        found = self.get()
        if form.wanted == ANGLES.wanted and is_rotation(found):
            return to_euler(Quat(found.x, found.y, found.z, found.w))
        return form.encode(found, f"{self.label} cannot start from its present value: it")

    def connect_sinks(self, rows: Sequence[Any], form: ValueCodec) -> bool:
        """Point the sinks of some cursors or mixes at it, if a kernel can write it."""
        return False

    def prepare(self) -> None:
        """A kernel is about to start writing it."""

    def element(self, name: str) -> "Accessor | None":
        """One of its elements, if it knows them better than their container does."""
        return None


class Root(Accessor):
    """A target itself, which can be changed but not replaced."""

    writable = False

    def __init__(self, holder: Any) -> None:
        super().__init__(holder, type(holder).__name__)

    def get(self) -> Any:
        return self.holder


class Attribute(Accessor):
    def __init__(self, holder: Any, name: str) -> None:
        super().__init__(holder, name)
        kind = type(holder)
        declared = getattr(kind, name, None)
        plain = isinstance(declared, MemberDescriptorType) or not hasattr(type(declared), "__set__")
        if isinstance(holder, tuple) or is_frozen(holder):
            self.writable = False
        elif isinstance(declared, property):
            self.writable = declared.fset is not None
        elif plain and not hasattr(holder, "__dict__") and not isinstance(declared, MemberDescriptorType):
            self.writable = kind.__setattr__ is not object.__setattr__
        elif plain and kind.__setattr__ in (object.__setattr__, SimpleNamespace.__setattr__):
            self.plain_setter = (setattr, holder, sys.intern(str(name)))

    def get(self) -> Any:
        return getattr(self.holder, self.name)

    def set(self, value: Any) -> None:
        setattr(self.holder, self.name, value)


class Item(Accessor):
    def __init__(self, holder: Any, name: Any) -> None:
        super().__init__(holder, name)
        self.writable = isinstance(holder, MutableMapping | MutableSequence | np.ndarray)
        if isinstance(holder, dict) and type(holder).__setitem__ is dict.__setitem__:
            self.plain_setter = (setitem, holder, name)

    def get(self) -> Any:
        try:
            return self.holder[self.name]
        except KeyError:
            return ABSENT

    def set(self, value: Any) -> None:
        self.holder[self.name] = value

    def load(self, saved: Any) -> None:
        if saved is ABSENT:
            self.holder.pop(self.name, None)
        else:
            super().load(saved)


class Watched(Item):
    def __init__(self, holder: Values, name: str) -> None:
        super().__init__(holder, name)
        self.writable = name not in holder._formulas

    def load(self, saved: Any) -> None:
        self.holder._write(self.name, copy_value(saved))


class Element(Accessor):
    """Part of a vector or of an immutable record. The whole is read afresh and written back each time."""

    def __init__(self, whole: Accessor, name: int | str, elements: tuple[int, ...] | None) -> None:
        self.whole, self.holder, self.name, self.key = whole, whole.holder, name, whole.key
        self.elements = whole.elements or elements
        container = whole.get()
        self._rebuilds = isinstance(container, tuple) or is_frozen(container)
        self._copies = isinstance(whole, Watched)
        self._direct = None if self._rebuilds or isinstance(whole, Root | Element) else Root(container)
        if self._rebuilds:
            self.writable = whole.writable
        elif isinstance(container, np.ndarray):
            self.writable = container.flags.writeable and isinstance(name, int)
        elif isinstance(name, str):
            self.writable = Attribute(container, name).writable

    @property
    def keys(self) -> Sequence[Hashable]:
        """`rect.x` of a sprite is also `x` of its rect."""
        return (self.key, self._direct.key) if self._direct else (self.key,)

    @property
    def label(self) -> str:
        return f"[{self.name}] of {self.whole.label}"

    def get(self) -> Any:
        container = self.whole.get()
        return container[self.name] if isinstance(self.name, int) else getattr(container, self.name)

    def set(self, value: Any) -> None:
        container = self._changed(value)
        if self.whole.writable:
            self.whole.set(container)

    def load(self, saved: Any) -> None:
        container = self._changed(copy_value(saved))
        if self.whole.writable:
            (self.whole.load if self._copies else self.whole.set)(container)

    def _changed(self, value: Any) -> Any:
        container, name = self.whole.get(), self.name
        if self._rebuilds:
            if isinstance(name, str):
                return dataclasses.replace(container, **{name: value})
            items = [*container[:name], value, *container[name + 1 :]]
            return getattr(container, "_make", type(container))(items)
        container = copy.copy(container) if self._copies else container
        (setitem if isinstance(name, int) else setattr)(container, name, value)  # pyright: ignore[reportCallIssue, reportArgumentType]
        return container

    def codec(self, values: Sequence[Any]) -> ValueCodec:
        container, found = self.whole.get(), self.get()
        form = codec_for(found, values)
        if is_number(found) and is_color(container):
            return CHANNEL
        if isinstance(found, int | np.integer) and not isinstance(container, list | tuple) and _holds_whole(container):
            return _ROUNDED
        if isinstance(found, tuple) and is_pygame(container, "Rect"):
            return form._replace(decode=lambda numbers: tuple(map(round, numbers)))
        return form


def _holds_whole(container: Any) -> bool:
    """Whether its type can hold only integers, and would cut a fraction off."""
    return is_pygame(container, "Rect") or type(container).__module__.partition(".")[0] in ("numpy", "pyglm", "glm")


def is_frozen(value: Any) -> bool:
    return getattr(getattr(type(value), "__dataclass_params__", None), "frozen", False)


class Several(Accessor):
    """The same property of several targets. It reads the first and writes them all."""

    def __init__(self, holder: Any, name: str, members: Callable[[], Sequence[Accessor]]) -> None:
        super().__init__(holder, name)
        self._members = members

    @property
    def leaves(self) -> Sequence[Accessor]:
        return [leaf for member in self._members() for leaf in member.leaves]

    @property
    def stale(self) -> bool:
        return any(member.stale for member in self._members())

    def get(self) -> Any:
        return next((leaf.get() for leaf in self.leaves), None)

    def set(self, value: Any) -> None:
        for leaf in self.leaves:
            leaf.assign(value)

    def codec(self, values: Sequence[Any]) -> ValueCodec:
        forms = [leaf.codec(values) for leaf in self.leaves]
        for form, leaf in zip(forms[1:], self.leaves[1:], strict=True):
            for value in values:
                form.encode(value, leaf.label)
        return forms[0] if forms else codec_for(None, values)

    def numbers(self, form: ValueCodec) -> Numbers:
        return next((leaf.numbers(form) for leaf in self.leaves), None) or super().numbers(form)
