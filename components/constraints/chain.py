"""The Chain constraint."""

from ...engine.data.hierarchy import parents_first
from ...engine.data.model import Model
from ...engine.modifiers import chain
from ..vector_types import PlaceLike
from .constraint import NodeKey, TargetConstraint


class Chain(TargetConstraint):
    """Bends every bone from `first` down to `end`, such as a tail's, so that `end` reaches the target."""

    def __init__(self, first: NodeKey, end: NodeKey, target: PlaceLike, weight: float = 1.0) -> None:
        super().__init__(chain.KIND, (first, end), ("target",))
        self.target = target
        self.weight = weight

    def _chain_in(self, model: Model) -> list[int]:
        first, end = super()._chain_in(model)
        path = parents_first(model.nodes, [end])
        return path[path.index(first) :]
