"""Walking a model's nodes, up and down."""

from collections.abc import Iterable, Sequence

from .skeleton import Node


def parents_first(nodes: Sequence[Node], wanted: Iterable[int] | None = None) -> list[int]:
    """The wanted nodes and their ancestors, each after its parent. By default, every node."""
    order: dict[int, None] = {}
    for start in range(len(nodes)) if wanted is None else wanted:
        index = start
        chain = []
        while index is not None and index not in order:
            chain.append(index)
            index = nodes[index].parent
        order.update(dict.fromkeys(reversed(chain)))
    return list(order)


def ancestors(nodes: Sequence[Node], index: int) -> list[int]:
    """From the top of the hierarchy down to the node's parent."""
    return parents_first(nodes, [index])[:-1]


def subtree(nodes: Sequence[Node], index: int) -> list[int]:
    """A node and all below it, each after its parent."""
    found = [index]
    for node in found:
        found.extend(nodes[node].children)
    return found
