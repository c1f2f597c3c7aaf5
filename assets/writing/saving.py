"""A loaded model as a GLB again, with any clips."""

from collections.abc import Sequence

import numpy as np

from ...engine.data.clip import Clip, with_channels
from ...engine.data.clip_matching import matched_to, within_width
from ...engine.data.model import Model
from ...engine.errors import ArgumentError
from ..gltf.schema import Object
from .writer import OutputClip, write_glb


def model_as_glb(model: Model, clips: Sequence[tuple[str, Clip]]) -> bytes:
    """The document that the model was loaded from, with these named clips in place of its own."""
    if model._reopen is None:
        raise ArgumentError(f"{model.name}: was not made by gambol.load_model, so it cannot be saved")
    accessors = model._reopen()
    animations = accessors.document.tree.get("animations", [])
    sources: dict[Clip, Object] = dict(zip(model.clips, animations, strict=False))
    output_clips = []
    for name, clip in clips:
        channels = [kept for channel in matched_to(clip, model).channels if (kept := within_width(channel, model))]
        output_clips.append(OutputClip(with_channels(clip, channels, name=name), sources.get(clip, {})))
    with np.errstate(all="ignore"):  # what is not finite is repaired as it is written
        return write_glb(accessors, model, output_clips)
