"""The rule for which marks a step of playback crosses, shared by animators and timelines."""

from ..native.compiler import inline

TOLERANCE = 1e-6  # seconds: a boundary this near counts as reached


@inline
def crosses(mark: float, before: float, after: float) -> bool:
    """Whether a step, either way, leaves `before` and reaches `mark` by `after`. All are in seconds."""
    if after >= before:
        return before + TOLERANCE < mark <= after + TOLERANCE
    return after - TOLERANCE <= mark < before - TOLERANCE
