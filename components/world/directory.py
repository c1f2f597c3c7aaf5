"""The index that selectors search."""

from .state import Service, WorldState


class Directory(Service):
    """A world's entities by the name and the classes of their Identity."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self.named: dict[str, set[int]] = {}
        self.classed: dict[str, set[int]] = {}

    def update(self, entity: int, name: str, classes: tuple[str, ...], *, present: bool) -> None:
        """List an entity under a name and classes, or take it off those lists."""
        for index, keys in ((self.named, [name]), (self.classed, classes)):
            for key in keys:
                entities = index.setdefault(key, set())
                (entities.add if present else entities.discard)(entity)
                if not entities:
                    del index[key]
