"""Rollback netcode: guess the other player's input, and when the real one comes late, rewind and play it again.

python examples/rollback.py
"""

import esper

import gambol
from gambol.testing import fresh_world

FRAMES, LAG = 120, 6  # the other player's input arrives this many frames late
SPEEDS = [0.0] * 20 + [1.2] * 40 + [3.5] * 30 + [0.0] * 30  # what they really did on each frame


def start() -> gambol.Animator:
    rival = gambol.spawn(gambol.sample_model(), controller=gambol.sample_controller())
    return esper.component_for_entity(rival, gambol.Animator)


def simulate(rival: gambol.Animator, speed: float) -> None:
    rival.set("Speed", speed)
    esper.process(1 / 60)


with fresh_world() as runtime:  # their machine, which knows every input in time
    rival = start()
    for speed in SPEEDS:
        simulate(rival, speed)
    theirs = runtime.checksum()

with fresh_world() as runtime:  # ours
    rival, guess, snapshots = start(), 0.0, {}
    for now in range(FRAMES):
        late, first = now - LAG, now
        if late >= 0 and SPEEDS[late] != guess:
            guess, first = SPEEDS[late], late
            runtime.restore(snapshots[late])
            print(f"frame {now}: their speed became {guess} on frame {late}, so {LAG} frames play again")
        for frame in range(first, now + 1):
            snapshots[frame] = runtime.snapshot()
            simulate(rival, guess)
        snapshots.pop(late, None)
    ours = runtime.checksum()

print(f"their checksum is {theirs:016x}, and ours is {ours:016x}")
assert ours == theirs
