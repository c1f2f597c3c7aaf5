"""The rule for which event times a step of playback crosses, shared by animators and timelines."""

from ..native.compiler import inline

TOLERANCE = 1e-6  # seconds: a boundary this near counts as reached


@inline
def crosses(time: float, before: float, after: float) -> bool:
    """Whether a step, either way, leaves `before` and reaches `time` by `after`. All are in seconds."""
    if after >= before:
        return before + TOLERANCE < time <= after + TOLERANCE
    return after - TOLERANCE <= time < before - TOLERANCE
