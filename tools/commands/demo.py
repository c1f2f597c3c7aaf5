"""`gambol demo`."""

from pathlib import Path
from typing import Annotated

import esper
import typer

from ... import Scripts, install, sample_controller, sample_model, spawn
from ...assets.sample import RUN_SPEED, WALK_SPEED
from ...systems.worlds import scratch_world
from ..arguments import require_suffix
from ..preview.camera import Camera
from ..preview.encoding import write_gif
from ..preview.rendering import PreviewRenderer, Subject
from ..terminal import plain

_FPS = 25
_SECONDS = 7.6
_SPEEDS = {0.8: WALK_SPEED, 2.6: RUN_SPEED, 4.4: 0.0}  # what the player does, by time
_JUMP_AT = 5.2


class _Narrator:
    """A script: the animator calls these methods by name."""

    time = 0.0

    def say(self, text: str) -> None:
        print(f"{self.time:5.2f} s  {text}", flush=True)

    def on_state_enter(self, name: str) -> None:
        self.say(f"state {name}")

    def on_footstep(self) -> None:
        self.say("  footstep")


def command(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.gif")] = Path("gambol-demo.gif"),
    size: Annotated[int, typer.Option(min=32, max=720, metavar="PIXELS", help="The side of the picture.")] = 360,
) -> None:
    """Drive the sample character through its controller, and write a GIF.

    It sets the parameter Speed and the trigger Jump as a game would, and prints the states and footsteps that follow.
    It needs no display or GL.

    Example:
      gambol demo -o demo.gif
    """
    require_suffix(output, ".gif")
    with scratch_world():
        install()
        hero = spawn(sample_model(), controller=sample_controller())
        narrator = _Narrator()
        subject = Subject(hero)
        animator = subject.animator
        esper.add_component(hero, Scripts(narrator))
        esper.process(0)
        jump_bounds = subject.points() * (1, 1.27, 1)  # with headroom for the jump
        previewer = PreviewRenderer(Camera.fit(animator.model, [jump_bounds], size=size, yaw=52, pitch=14))
        speeds = {round(time * _FPS): speed for time, speed in _SPEEDS.items()}
        pictures = []
        ground_speed = 0.0
        travelled = 0.0
        for frame in range(round(_SECONDS * _FPS)):
            narrator.time = frame / _FPS
            if frame in speeds:
                narrator.say(f'animator.set("Speed", {speeds[frame]:g})')
                animator.set("Speed", speeds[frame])
            if frame == round(_JUMP_AT * _FPS):
                narrator.say('animator.trigger("Jump")')
                animator.trigger("Jump")
            esper.process(1 / _FPS)
            ground_speed += min(max(animator.get("Speed") - ground_speed, -14 / _FPS), 8 / _FPS)  # as fast as the fades
            travelled += ground_speed / _FPS
            pictures.append(previewer.picture(subject, caption=str(animator.state), travelled=travelled))
    write_gif(output, pictures, 1 / _FPS)
    print(plain(f"Wrote {output}. Try your own model: gambol play MODEL.glb"))
