"""A guard on patrol, simulated with no window, as a server or a test would run it.

    python examples/headless_simulation.py
    pytest examples/headless_simulation_test.py

The game only sets parameters and triggers. The controller picks the clips, and their events come back to the game.
"""

import esper

import gambol
from gambol.testing import fresh_world, run_for, run_until

WALK_SPEED, RUN_SPEED = 1.2, 3.5  # metres a second


class Guard:
    """A script: walks along +Z to a post, and runs there once alarmed."""

    def __init__(self, post: float) -> None:
        self.post = post
        self.alarmed = False
        self.footsteps = 0

    def on_start(self, entity: int) -> None:
        self.animator = esper.component_for_entity(entity, gambol.Animator)
        self.transform = esper.component_for_entity(entity, gambol.Transform)

    def on_update(self, dt: float) -> None:
        remaining = self.post - self.transform.position.z
        speed = 0.0 if remaining < 0.001 else RUN_SPEED if self.alarmed else WALK_SPEED
        self.transform.position.z += min(speed * dt, remaining)
        self.animator.set("Speed", speed)

    def on_footstep(self) -> None:
        self.footsteps += 1

    def startle(self) -> None:
        """Jump, and hurry from now on."""
        self.alarmed = True
        self.animator.trigger("Jump")


def spawn_guard(post: float) -> Guard:
    """Put a guard at the origin of the current world."""
    guard = Guard(post)
    # Nothing is drawn, so no vertex needs skinning.
    entity = gambol.spawn(gambol.sample_model(), controller=gambol.sample_controller(), skinning="palette")
    esper.add_component(entity, gambol.Scripts(guard))
    return guard


def main() -> None:
    with fresh_world():
        guard = spawn_guard(post=10)
        trace = run_for(2)
        guard.startle()
        trace += run_until(lambda: guard.animator.state == "Idle")
        print(trace)
        print(f"At the post after {trace.seconds:.2f} s and {guard.footsteps} footsteps")


if __name__ == "__main__":
    main()
