"""An accessor reads and writes one property of one object. Tweens, springs, timelines and curves all use them."""

import dataclasses
import sys
from collections.abc import Callable, Collection, Hashable, MutableMapping, MutableSequence, Sequence
from functools import cached_property
from operator import setitem
from types import MemberDescriptorType, SimpleNamespace
from typing import Any, Self

import numpy as np

from ...engine.math.geometry import Quat, to_euler
from ...engine.tracks import sink
from ...engine.tracks.codecs import (
    ANGLES,
    INTEGER,
    Numbers,
    ValueCodec,
    codec_for,
    integer_codec,
    is_number,
    is_rotation,
    is_vector_or_struct,
    stepping_integers,
)
from ...engine.tracks.host_types import BYTE, builder_of, copy_of, is_from, limits_of
from ...engine.tracks.sampler import LERP
from ..animator import Animator
from ..animator_layer import AnimatorLayer
from ..constraints.constraint import Constraint
from ..expressions import Expressions
from ..rewindable import Hashed
from ..world.entities import EntityRef
from ..world.state import Service
from .colors import fitted_to_color, holds_bytes

ABSENT: Any = object()  # the value of a key that its mapping lacks


class AnimationHandle:
    """A running animation or a curve player.

    On an entity, a bare name such as `speed` means a property of one of these only if nothing else has it.
    """

    __slots__ = ()

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, _: Any) -> Self:
        """A handle stands for one running animation, so a copy of a game's state shares it."""
        return self


def copy_value(value: Any) -> Any:
    """A value that later writes to the original cannot change."""
    return value if type(value) in (float, int, tuple, str) or not is_vector_or_struct(value) else copy_of(value)


def is_frozen(value: Any) -> bool:
    """Whether it is an instance of a frozen dataclass."""
    return getattr(getattr(type(value), "__dataclass_params__", None), "frozen", False)


class Accessor(Hashed):
    """The property `name` of `holder`: an attribute, unless a subclass reads and writes it another way.

    Two accessors overlap if they have the same `key` and some `elements` in common.
    """

    elements: tuple[int, ...] | None = None  # the indices that it covers in a vector; None for the whole value
    entity_refs: tuple[EntityRef, ...] = ()  # deleting any of these entities ends the property
    writable = True
    # (setter, holder, name), if a write runs none of the game's code, so that many writes can be made in one batch.
    plain_setter: tuple[Callable[..., None], Any, Any] | None = None

    def __init__(self, holder: Any, name: Any) -> None:
        self.holder = holder
        self.name = name
        self.key: Hashable = (id(holder), name)

    @property
    def label(self) -> str:
        """What an error calls it."""
        return f'"{self.name}"'

    @property
    def leaves(self) -> Sequence["Accessor"]:
        """The accessors of single properties that it writes: itself, unless it has several targets."""
        return (self,)

    @property
    def keys(self) -> Sequence[Hashable]:
        """Its key, and that of any other path to the same value."""
        return (self.key,)

    @property
    def in_snapshots(self) -> bool:
        """Whether a snapshot already holds its value, as part of Gambol's own state."""
        return isinstance(self.holder, Animator | AnimatorLayer | Constraint | Service | AnimationHandle)

    @property
    def in_saves(self) -> bool:
        """Likewise, for a saved game."""
        return self.in_snapshots

    @property
    def stale(self) -> bool:
        """Whether it is part of a model that its animator no longer has."""
        return False

    @property
    def unset(self) -> bool:
        """Whether its value is None."""
        return self.get() is None

    def get(self) -> Any:
        return getattr(self.holder, self.name)

    def set(self, value: Any) -> None:
        """Write a value as it is, with no check."""
        setattr(self.holder, self.name, value)

    def assign(self, value: Any) -> None:
        """Check a value, and write it converted to the property's type."""
        codec = self.codec((value,))
        if type(value) is not float:
            codec = stepping_integers(codec, (self.get(), value))
        self.set(codec.decode(codec.encode(value, self.label)))

    def save(self) -> Any:
        """The present value, for a snapshot."""
        return copy_value(self.get())

    def load(self, saved: Any) -> None:
        """Put back what `save` gave, without calling change listeners."""
        self.set(copy_value(saved))

    def load_value(self, value: Any) -> None:
        """Likewise, for what `get` gave, which is what a saved game holds."""
        self.load(value)

    def codec(self, values: Sequence[Any]) -> ValueCodec:
        """The codec for animating this property through some values."""
        present = self.get()
        codec = codec_for(None if present is ABSENT else present, values)
        return codec if type(present) is float else fitted_to_color(codec, self, present, values)

    def numbers(self, codec: ValueCodec) -> Numbers:
        """The present value, encoded."""
        present = self.get()
        if codec.wanted == ANGLES.wanted and is_rotation(present):
            return to_euler(Quat(present.x, present.y, present.z, present.w))
        return codec.encode(present, f"{self.label} cannot start from its present value: it")

    def connect_sinks(self, rows: Sequence[Any], codec: ValueCodec) -> bool:
        """Point the `sink` of each row at the property, for a kernel to write. False if only Python can write it."""
        return False

    def prepare(self) -> None:
        """Called before a kernel starts to write it."""

    def element(self, name: str) -> "Accessor | None":
        """The accessor of one of its elements, or None to have the element looked up in its value."""
        return None

    def _hashed(self) -> tuple[Any, ...]:
        return type(self.holder).__name__, self.name, self.elements


class Root(Accessor):
    """The object that a path starts from, which can be changed in place but not replaced."""

    writable = False

    def __init__(self, holder: Any) -> None:
        super().__init__(holder, type(holder).__name__)

    def get(self) -> Any:
        return self.holder


class Attribute(Accessor):
    """An attribute of any object."""

    def __init__(self, holder: Any, name: str) -> None:
        super().__init__(holder, name)
        kind = type(holder)
        descriptor = getattr(kind, name, None)
        in_slots = isinstance(descriptor, MemberDescriptorType)
        if isinstance(holder, tuple) or is_frozen(holder) or (in_slots and _is_read_only(descriptor, holder)):
            self.writable = False
        elif isinstance(descriptor, property):
            self.writable = descriptor.fset is not None
        elif in_slots or not hasattr(type(descriptor), "__set__"):
            if not (in_slots or hasattr(holder, "__dict__")):
                self.writable = kind.__setattr__ is not object.__setattr__
            elif kind.__setattr__ in (object.__setattr__, SimpleNamespace.__setattr__):
                self.plain_setter = (setattr, holder, sys.intern(str(name)))


class NativeAttribute(Accessor):
    """A property of a class that is written in C, such as pygame's and Panda3D's, or a field of a C struct."""

    @cached_property
    def writable(self) -> bool:  # pyright: ignore[reportIncompatibleVariableOverride]
        descriptor = getattr(type(self.holder), self.name, None)  # cffi's structs have none
        return descriptor is None or not _is_read_only(descriptor, self.holder)

    def codec(self, values: Sequence[Any]) -> ValueCodec:
        present = self.get()
        if type(present) is int:
            try:
                self.set(float(present))
            except TypeError:
                return INTEGER._replace(blend=LERP)
            self.set(present)
        return super().codec(values)


def _is_read_only(descriptor: Any, holder: Any) -> bool:
    """C code tells only when it is tried, so this writes back the value that is there."""
    try:
        present = descriptor.__get__(holder)
    except AttributeError:
        return False
    try:
        descriptor.__set__(holder, present)
    except (AttributeError, TypeError, ValueError) as error:
        return isinstance(error, AttributeError) or present is not None
    return False


class Item(Accessor):
    """A key of a mapping, or an index of a list or an array."""

    def __init__(self, holder: Any, name: Any) -> None:
        super().__init__(holder, name)
        is_array = isinstance(holder, np.ndarray)
        self.writable = holder.flags.writeable if is_array else isinstance(holder, MutableMapping | MutableSequence)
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


class ValuesItem(Item):
    """A key of a `Values`, which calls its listeners on a change. One that a formula computes is read-only."""

    def __init__(self, holder: Any, name: str) -> None:
        super().__init__(holder, name)
        self.writable = name not in holder._formulas

    def load(self, saved: Any) -> None:
        self.holder._write(self.name, copy_value(saved))


class Element(Accessor):
    """Part of a vector, a tuple or a frozen dataclass. Each write reads the whole, changes it and writes it back."""

    def __init__(self, whole: Accessor, name: Any, elements: tuple[int, ...] | None) -> None:
        super().__init__(whole.holder, name)
        self.whole = whole
        self.key = whole.key
        self.elements = whole.elements or elements
        container = whole.get()
        is_replaced = isinstance(container, tuple) or is_frozen(container) or _is_const(container)
        self._has_listeners = isinstance(whole, ValuesItem)  # they hear only of a new value, so a copy is changed
        self._alias = None if is_replaced or isinstance(whole, Root | Element) else Root(container)
        if is_replaced:
            self.writable = whole.writable and not (isinstance(container, tuple) and builder_of(container) is None)
        elif isinstance(container, np.ndarray):
            self.writable = container.flags.writeable
        elif isinstance(name, str):
            self.writable = Attribute(container, name).writable
        else:
            self.writable = hasattr(container, "__setitem__") and not getattr(container, "readonly", False)

    @property
    def keys(self) -> Sequence[Hashable]:
        """`rect.x` of a sprite is also `x` of its rect."""
        return (self.key, self._alias.key) if self._alias else (self.key,)

    @property
    def label(self) -> str:
        return f"[{self.name}] of {self.whole.label}"

    def _hashed(self) -> tuple[Any, ...]:
        return self.whole, self.name

    def get(self) -> Any:
        container = self.whole.get()
        return container[self.name] if isinstance(self.name, int) else getattr(container, self.name)

    def set(self, value: Any) -> None:
        self._write(value, self.whole.set)

    def load(self, saved: Any) -> None:
        self._write(copy_value(saved), self.whole.load if self._has_listeners else self.whole.set)

    def _write(self, value: Any, write_whole: Callable[[Any], None]) -> None:
        container = self.whole.get()
        name = self.name
        if isinstance(container, tuple):
            build = builder_of(container) or tuple
            container = build([*container[:name], value, *container[name + 1 :]])
        elif is_frozen(container):
            container = dataclasses.replace(container, **{name: value})
        else:
            container = copy_of(container) if self._has_listeners or _is_const(container) else container
            (setitem if isinstance(name, int) else setattr)(container, name, value)  # pyright: ignore[reportArgumentType]
        if self.whole.writable:
            write_whole(container)

    def codec(self, values: Sequence[Any]) -> ValueCodec:
        container = self.whole.get()
        present = self.get()
        if is_number(present) and not is_frozen(container):
            limits = BYTE if holds_bytes(self.whole, container, values) else limits_of(container)
            if limits:
                return integer_codec(limits)
        codec = super().codec(values)
        if is_from(container, "pygame", "Rect") and isinstance(present, tuple):  # it would truncate a fraction
            return codec._replace(decode=lambda numbers: tuple(map(round, numbers)))
        return codec


def _is_const(container: Any) -> bool:
    """Panda3D's getters give vectors that cannot be changed, though a copy can."""
    return getattr(container, "this_const", False) is True


class MultiAccessor(Accessor):
    """The same property of several targets. It reads the first and writes them all."""

    def __init__(self, holder: Any, name: str, members: Callable[[], Collection[Accessor]]) -> None:
        super().__init__(holder, name)
        self._members = members

    @property
    def leaves(self) -> Sequence[Accessor]:
        return [leaf for member in self._members() for leaf in member.leaves]

    @property
    def stale(self) -> bool:
        return any(member.stale for member in self._members())

    def _hashed(self) -> tuple[Any, ...]:
        return tuple((leaf, leaf.entity_refs) for leaf in self.leaves)

    def get(self) -> Any:
        return next((leaf.get() for leaf in self.leaves), None)

    def set(self, value: Any) -> None:
        for leaf in self.leaves:
            leaf.assign(value)

    def codec(self, values: Sequence[Any]) -> ValueCodec:
        """The first target's codec, after checking that the others take the values too."""
        first, *others = self.leaves or [Root(None)]
        for leaf in others:
            codec = leaf.codec(values)
            for value in values:
                codec.encode(value, leaf.label)
        return first.codec(values)

    def numbers(self, codec: ValueCodec) -> Numbers:
        return (self.leaves or [super()])[0].numbers(codec)


class ControllerParameter(Accessor):
    """`parameters[Speed]` of an Animator."""

    def __init__(self, animator: Animator, name: str) -> None:
        animator._parameter(name)
        super().__init__(animator, name)
        self.key = (id(animator), "parameters", name)

    @property
    def stale(self) -> bool:
        return self.name not in self.holder._parameter_words

    def get(self) -> Any:
        return self.holder.get(self.name)

    def set(self, value: Any) -> None:
        self.holder.set(self.name, value)


class ExpressionWeight(Accessor):
    """`expressions[happy]` of an Animator."""

    def __init__(self, expressions: Expressions, name: str) -> None:
        super().__init__(expressions._animator, name)
        self.key = (id(self.holder), "expressions", name)
        self._model = self.holder.model

    @property
    def stale(self) -> bool:
        return self.holder.model is not self._model

    def get(self) -> Any:
        return self.holder.expressions[self.name]

    def set(self, value: Any) -> None:
        self.holder.expressions[self.name] = value

    def connect_sinks(self, rows: Sequence[Any], codec: ValueCodec) -> bool:
        rows[0].sink.kind = sink.CELLS
        rows[0].sink.stride = 1
        rows[0].sink.cells = self.holder.expressions._driven(self.name)
        return True
