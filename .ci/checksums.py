"""Plays the same scenes on any platform, and compares the results. `other-platforms` runs it.

python checksums.py record FILE
python checksums.py compare FILE...
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import esper
import numpy as np

import gambol
from gambol.testing import fresh_world

TICKS = 240
Step = Callable[[int], object]


def spawn_hero() -> tuple[int, gambol.Animator]:
    hero = gambol.spawn(gambol.sample_model(), controller=gambol.sample_controller())
    return hero, esper.component_for_entity(hero, gambol.Animator)


def clocks(hero: int, animator: gambol.Animator) -> Step:
    """States, fades, events and polynomial easings."""
    gambol.Tween.to(hero, "position", (1, 2, 3), 3.7, easing="CubicInOut")
    return lambda tick: animator.set("Speed", tick // 60 * 1.1)


def sines(hero: int, animator: gambol.Animator) -> Step:
    """A damped parameter, a rotation, a spring and the easings that call the C library."""
    gambol.Tween.to(hero, "euler", (10, 130, 20), 3.7, easing="SineInOut")
    gambol.Tween.to(hero, "scale", (2, 2, 2), 3.7, easing="ElasticOut")
    gambol.spring(hero, "position", (1, 2, 3))
    return lambda tick: animator.set("Speed", tick // 60 * 1.1, damping=0.3)


def poses(hero: int, animator: gambol.Animator) -> Step:
    """IK, and feet that are planted on a slope."""
    feet = gambol.FootPlant(lambda points: 0.2 * points[:, 2])
    reach = gambol.TwoBone("LeftUpperArm", "LeftLowerArm", "LeftHand", (0.3, 1.2, 0.3), pole=(1, 1, -1))
    esper.add_component(hero, gambol.IK(feet, gambol.LookAt("Head", (2, 1.6, 2)), reach))
    gambol.Tween.to(hero, "position", (0, 1, 5), 4)
    return lambda tick: animator.set("Speed", 1.2 + tick // 120)


def play(scene: Callable[[int, gambol.Animator], Step]) -> dict[str, object]:
    with fresh_world() as runtime:
        hero, animator = spawn_hero()
        step = scene(hero, animator)
        checksums = []
        for tick in range(TICKS):
            step(tick)
            esper.process(1 / 60)
            checksums.append(f"{runtime.checksum():016x}")
        body = esper.component_for_entity(hero, gambol.SkinnedMeshRenderer).primitives[0]
        return {"checksums": checksums, "vertices": body.positions.tolist()}


def record(file: Path) -> None:
    file.write_text(json.dumps({scene.__name__: play(scene) for scene in (clocks, sines, poses)}))
    print(f"{file.stem}: numba was {'' if 'numba' in sys.modules else 'not '}imported")


def compare(files: list[Path]) -> None:
    """Each against the first. It fails unless the clocks are identical and the vertices agree to five digits."""
    runs = {file.stem: json.loads(file.read_text()) for file in files}
    first = runs[files[0].stem]
    print(f"{'scene':8}{'run':24}{'last checksum':18}{'ticks that differ':19}largest difference of a vertex")
    wrong = False
    for scene, expected in first.items():
        for name, run in runs.items():
            differing = sum(a != b for a, b in zip(run[scene]["checksums"], expected["checksums"], strict=True))
            error = np.abs(np.subtract(run[scene]["vertices"], expected["vertices"])).max()
            print(f"{scene:8}{name:24}{run[scene]['checksums'][-1]:18}{differing:<19}{error:.1e}")
            wrong |= error > 1e-5 or (scene == "clocks" and differing > 0)
    sys.exit(int(wrong))


if __name__ == "__main__":
    action, *paths = sys.argv[1:]
    record(Path(paths[0])) if action == "record" else compare([*map(Path, paths)])
