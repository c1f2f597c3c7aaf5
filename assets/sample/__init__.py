"""The bundled character and its controller, made in code."""

from functools import cache
from pathlib import Path
from typing import Any

from .motion import JUMP_LANDING, RUN, WALK

WALK_SPEED = WALK.speed
RUN_SPEED = RUN.speed
BUNDLED_GLB = Path(__file__).with_name("sample.glb")  # only in a frozen program, which the PyInstaller hook gives one


@cache
def sample_glb() -> bytes:
    """The character as a GLB file, the same on every call: 1.7 m tall, facing +Z, in a T-pose at rest.

    Its clips Idle, Walk, Run, Jump, Wave, Attack, Hit and Death play in place. The feet hold the ground when the
    entity moves at `WALK_SPEED` or `RUN_SPEED`. The node Face has the morph targets Smile and Blink.
    """
    if BUNDLED_GLB.exists():
        return BUNDLED_GLB.read_bytes()
    from .writer import write_glb  # pygltflib is slow to import

    return write_glb()


def sample_controller() -> dict[str, Any]:
    """A controller for the character, with the parameter Speed in metres a second and the trigger Jump."""

    def footsteps(*times: float) -> list[dict[str, Any]]:
        return [{"Time": round(time, 4), "Function": "OnFootstep"} for time in times]

    still, walking, running = "Speed <= 0.1", "Speed > 0.1 and Speed <= 2", "Speed > 2"
    return {
        "Parameters": {"Speed": 0.0},
        "Triggers": ["Jump"],
        "Start": "Idle",
        "States": [
            {"Name": "Idle", "Clip": "Idle"},
            {"Name": "Walk", "Clip": "Walk", "Events": footsteps(*WALK.contacts)},
            {"Name": "Run", "Clip": "Run", "Events": footsteps(*RUN.contacts)},
            {"Name": "Jump", "Clip": "Jump", "Loop": False, "Events": footsteps(JUMP_LANDING)},
        ],
        "Transitions": [
            {"From": "Any", "To": "Jump", "When": "Jump", "Fade": 0.1},
            {"From": "Jump", "To": "Run", "When": running, "After": 0.75, "Fade": 0.15},
            {"From": "Jump", "To": "Walk", "When": walking, "After": 0.75, "Fade": 0.2},
            {"From": "Jump", "To": "Idle", "AtEnd": True, "Fade": 0.2},
            {"From": "Idle", "To": "Walk", "When": walking, "Fade": 0.2},
            {"From": "Idle", "To": "Run", "When": running, "Fade": 0.2},
            {"From": "Walk", "To": "Run", "When": running, "Fade": 0.25, "Sync": True},
            {"From": "Run", "To": "Walk", "When": walking, "Fade": 0.25, "Sync": True},
            {"From": ["Walk", "Run"], "To": "Idle", "When": still, "Fade": 0.25},
        ],
    }
