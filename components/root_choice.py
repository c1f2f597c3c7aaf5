"""What the `root_motion` argument means."""

import numpy as np

from ..engine.data.model import Model
from ..engine.pose.baking import ANY_ROOT
from ..engine.retarget.root_node import find_root


def root_of(model: Model, root_motion: bool | str | int | None) -> int | None:
    """The index of the node whose motion is taken, ANY_ROOT to leave the choice to each clip, or None for no node."""
    if root_motion is None or root_motion is False:
        return None
    if isinstance(root_motion, bool | np.bool_):
        found = find_root(model) if root_motion else None
        return ANY_ROOT if root_motion and found is None else found
    return model.node(root_motion).index
