"""The weights of a VRM avatar's expressions."""

import math
from collections.abc import Iterator, MutableMapping

import numpy as np

from ..engine.data.avatar import EXPRESSION_POINTER
from ..engine.errors import UnknownNameError, no_such
from ..engine.native.structs import Float32, Span
from .animator_layer import HasGraph
from .arguments import as_number
from .guarded import Guarded, locked


class _NoSuchExpressionError(UnknownNameError, KeyError):
    """Also a KeyError, which a mapping's `get`, `pop` and `in` expect."""

    __str__ = Exception.__str__


class Expressions(Guarded, MutableMapping[str, float]):
    """A live view. A weight that is set replaces the clips' until it is deleted."""

    __slots__ = ("_animator",)

    def __init__(self, animator: HasGraph) -> None:
        self._animator = animator

    def _place(self, name: str) -> int:
        """Among the scalars of a pose."""
        graph = self._animator._instance.graph
        place = graph.skeleton.pointer_starts.get(EXPRESSION_POINTER + name) if isinstance(name, str) else None
        if place is None:
            raise _NoSuchExpressionError(f"{graph.model.name}: {no_such('expression', name, [*self])}")
        return place

    def _driven(self, name: str) -> Span[Float32]:
        instance = self._animator._instance
        at = instance.graph.skeleton.scalars_at + self._place(name)
        return instance.driven_pose().part(at, 1)

    @locked
    def __getitem__(self, name: str) -> float:
        instance = self._animator._instance
        skeleton = instance.graph.skeleton
        place = self._place(name)
        weight = instance.driven[skeleton.scalars_at + place] if instance.driven.length else math.nan
        if math.isnan(weight):
            weight = instance.model_pose[instance.model_pose.length - skeleton.scalar_count + place]
        return min(max(weight, 0.0), 1.0)

    @locked
    def __setitem__(self, name: str, weight: float) -> None:
        self._place(name)
        weight = min(max(as_number(weight, f'expression "{name}"'), 0.0), 1.0)
        self._driven(name)[0] = weight

    @locked
    def __delitem__(self, name: str) -> None:
        self._driven(name)[0] = np.nan

    def clear(self) -> None:
        """Give every expression back to the clips."""
        for name in self:
            del self[name]

    def __iter__(self) -> Iterator[str]:
        return (expression.name for expression in self._animator._instance.graph.model._avatar.expressions)

    def __len__(self) -> int:
        return len(self._animator._instance.graph.model._avatar.expressions)

    def __repr__(self) -> str:
        return repr(dict(self))
