"""Motion matching: a character starts, turns, runs, doubles back and stops, steered by nothing but a velocity.

    python examples/motion_matching.py [FOLDER] [MODEL] [-o motion_matching.gif]

FOLDER holds BVH files of locomotion, and MODEL is any humanoid. By default the sample plays its own three loops.
"""

import argparse
from pathlib import Path

import esper
import numpy as np
from PIL import Image, ImageDraw
from pyglm import glm

import gambol

FPS, SIZE = 25, 400
WALK, RUN = 1.4, 4.5  # hip heights a second, so that they suit a body of any size
# Seconds, speed, and heading in degrees.
COURSE = [(1, 0, 0), (2.5, WALK, 90), (2.5, WALK, 0), (3, RUN, -90), (3, RUN, 90), (2.5, 0, 0)]


def locomotion(folder: Path | None, model: gambol.Model) -> list[gambol.Clip]:
    if folder is None:
        return [gambol.retarget(gambol.sample_model().clip(name), onto=model) for name in ("Idle", "Walk", "Run")]
    files = sorted(path for path in folder.glob("*") if path.suffix.lower() == ".bvh")
    if not files:
        raise SystemExit(f"{folder} holds no BVH files")
    return [gambol.retarget(clip, onto=model) for path in files for clip in gambol.load_model(path).clips]


def draw(joints: np.ndarray, bones: list[tuple[int, int]], trail: list[glm.vec3], hip_height: float) -> Image.Image:
    """A stick figure over the path that it has taken, on a grid."""
    picture = Image.new("RGB", (SIZE, SIZE), "#eef2f7")
    pen = ImageDraw.Draw(picture)
    here = np.array(trail[-1]) / hip_height

    def line(points: np.ndarray, color: str, width: int) -> None:
        x, y, z = (points - here).T
        pixels = np.column_stack([0.5 + (x + 0.3 * z) / 4, 0.7 + (0.35 * z - y) / 4]) * SIZE
        pen.line(pixels.ravel().tolist(), color, width)

    for offset in range(-9, 10):
        line(here.round() + np.array([(offset, 0, -9), (offset, 0, 9)]), "#d0d8e4", 1)
        line(here.round() + np.array([(-9, 0, offset), (9, 0, offset)]), "#d0d8e4", 1)
    line(np.array(trail) / hip_height, "#188c86", 3)
    for bone in bones:
        line(joints[list(bone)] / hip_height, "#3a4258", 4)
    return picture


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("model", nargs="?")
    parser.add_argument("-o", "--output", default="motion_matching.gif")
    options = parser.parse_args()

    runtime = gambol.install()
    model = gambol.load_model(options.model) if options.model else gambol.sample_model()
    if model.humanoid is None:
        raise SystemExit(f"{model.name} is no humanoid")
    match = {"Clips": locomotion(options.folder, model), "Velocity": ["VX", "VZ"], "Mirror": True}
    controller = {"Parameters": {"VX": 0, "VZ": 0}, "States": [{"Name": "Move", "Match": match}]}
    hero = gambol.spawn(model, controller=controller)
    if "leftFoot" in model.humanoid:  # legs of one piece have no knees to bend
        esper.add_component(hero, gambol.IK(gambol.FootPlant(0)))
    animator = esper.component_for_entity(hero, gambol.Animator)
    animator.root_motion = True

    transform = esper.component_for_entity(hero, gambol.Transform)
    hip_height = animator.node_matrix(model.humanoid["leftUpperLeg"])[3].y
    body = set(model.humanoid.values())
    bones = [(parent, node) for node in body if (parent := model.nodes[node].parent) is not None]
    bones = [bone for bone in bones if bone[1] != model.humanoid["hips"]]
    frames = []
    trail = [glm.vec3()]
    for seconds, speed, heading in COURSE:
        wanted = glm.rotateY(glm.vec3(0, 0, speed * hip_height), glm.radians(heading))
        animator.set("VX", wanted.x)
        animator.set("VZ", wanted.z)
        for _ in range(round(seconds * FPS)):
            esper.process(1 / FPS)
            trail.append(glm.vec3(transform.position))
            joints = runtime.crowd([hero]).node_positions(range(len(model.nodes)))[0]
            frames.append(draw(joints, bones, trail, hip_height))
        reached = glm.distance(trail[-1], trail[-2]) * FPS
        playing = animator.clip and animator.clip.name
        print(f"Wanted {glm.length(wanted):.2f} m/s, and reached {reached:.2f} in {playing}")
    frames[0].save(options.output, save_all=True, append_images=frames[1:], duration=1000 // FPS, loop=0)
    print(f"Wrote {options.output}")


if __name__ == "__main__":
    main()
