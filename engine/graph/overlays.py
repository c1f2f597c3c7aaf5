"""Starts and stops the one-shots of an overlay."""

from ..data.clip import Clip
from ..data.overlay import Overlay
from ..errors import GambolError
from .building import OFF, SHOT, CompiledGraph
from .cache import with_overlays
from .clip_table import SlotClip
from .instance import GraphInstance
from .playback import update_directions


def _layer_index(instance: GraphInstance, overlay: Overlay) -> int:
    return len(instance.graph.definition.layers) + instance.graph.overlays.index(overlay)


def fits(overlay: Overlay, graph: CompiledGraph) -> bool:
    """Whether another model has its mask's nodes. A cutscene's clips were chosen for one model."""
    try:
        return not overlay.cues and bool(with_overlays(graph, [overlay]))
    except GambolError:
        return False


def is_idle(instance: GraphInstance, overlay: Overlay) -> bool:
    if overlay.cues:
        return instance.row.cutscene_time < 0
    layer = instance.layer(_layer_index(instance, overlay))
    return instance.graph.states[layer.current.state] is OFF and not layer.fade.source


def is_playing_shot(instance: GraphInstance, overlay: Overlay) -> bool:
    if overlay not in instance.graph.overlays:
        return False
    return instance.graph.states[instance.layer(_layer_index(instance, overlay)).current.state] is SHOT


def shot_clip(instance: GraphInstance, overlay: Overlay) -> Clip | None:
    """Of a one-shot that is playing."""
    return instance.clips.entries[instance.layer(_layer_index(instance, overlay)).current.clip].clip


def start_shot(
    instance: GraphInstance, overlay: Overlay, clip: SlotClip, fade_in: float, fade_out: float, speed: float
) -> None:
    index = _layer_index(instance, overlay)
    instance.play(index, instance.graph.state_indices[index][SHOT.name], fade_in, clip=instance.clip_index(clip))
    playback = instance.layer(index).current
    playback.speed = speed
    playback.fade_out = fade_out
    update_directions(instance.row)


def stop_shot(instance: GraphInstance, overlay: Overlay) -> None:
    index = _layer_index(instance, overlay)
    instance.play(index, instance.graph.state_indices[index][OFF.name], instance.layer(index).current.fade_out)
