"""The ceilings that keep a damaged or hostile file from taking the process down."""

from dataclasses import dataclass


@dataclass(slots=True)
class Limits:
    """The type of `gambol.limits`. Assign to a field to raise it for the whole process."""

    file_bytes: int = 2**30  # one model, buffer or image file
    decoded_bytes: int = 2**30  # all that one model unpacks to: its JSON, sparse, compressed and instanced data
    text_bytes: int = 2**24  # one controller or curve file
    nodes: int = 100_000  # in one model
    depth: int = 20_000  # of a model's hierarchy
    json_depth: int = 100  # nesting in a controller, a curve or a command
    expression_depth: int = 64  # nesting in a condition
    blend_clips: int = 256  # in one blend space
    events_per_tick: int = 100_000
    transitions_per_tick: int = 10_000  # of one layer, when a long tick runs through AtEnd transitions
    ticks_per_command: int = 1_000_000  # in a command file


limits = Limits()
