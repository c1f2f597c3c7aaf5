"""A character walks up some stairs and runs up a slope: it plants its feet, waves, and watches a firefly.

    python examples/character.py [MODEL] [-o character.gif]
    python examples/character.py Wolf.glb --walk Walk --feet FrontPaw.L FrontPaw.R BackPaw.L BackPaw.R

Any humanoid will do as MODEL: the sample's clips are retargeted onto it. Any other needs its own walk, and its ankles.
"""

import argparse
import math
from itertools import pairwise
from typing import Any

import esper
import numpy as np
from PIL import Image, ImageDraw
from pyglm import glm

import gambol

FPS, SECONDS, SIZE = 20, 5, 360
HEIGHT = 1.6  # metres, to which every model is scaled
STAIRS_START, STEPS, TREAD, RISER, SLOPE = 0.6, 6, 0.4, 0.12, 0.25
SLOPE_START = STAIRS_START + STEPS * TREAD + 0.4
GAITS = {"Idle": 0, "Walk": 1.2, "Run": 3.5}  # the ground speeds of the sample's clips, from `gambol inspect`


def ground(points: np.ndarray) -> np.ndarray:
    """The height under each of some points."""
    z = points[:, 2]
    return RISER * np.ceil((z - STAIRS_START) / TREAD).clip(0, STEPS) + SLOPE * np.maximum(z - SLOPE_START, 0)


def height_at(z: float) -> float:
    return ground(np.array([(0, 0, z)]))[0]


def controller(clips: dict[str, gambol.Clip], arm: str) -> dict[str, Any]:
    gaits = [{"Clip": clips[name], "X": speed} for name, speed in GAITS.items()]
    greeting = {
        "Name": "Arm",
        "Mask": [arm],
        "States": [{"Name": "Free"}, {"Name": "Wave", "Clip": clips["Wave"]}],
        "Transitions": [
            {"From": "Free", "To": "Wave", "When": "Greet", "Fade": 0.2},
            {"From": "Wave", "To": "Free", "AtEnd": True, "Fade": 0.3},
        ],
    }
    move = {"Name": "Move", "Blend": {"X": "Speed", "Sync": "Feet", "Clips": gaits}}
    return {"Parameters": {"Speed": 0}, "Triggers": ["Greet"], "States": [move], "Layers": [greeting]}


def spawn_humanoid(model: gambol.Model, firefly: int) -> tuple[int, float]:
    """Returns the entity, and the length of its stride beside the sample's."""
    sample = gambol.sample_model()
    clips = {name: gambol.retarget(sample.clip(name), onto=model) for name in (*GAITS, "Wave")}
    bone = clips["Walk"].mapping  # from the sample's names to the model's
    hero = gambol.spawn(model, controller=controller(clips, bone["RightUpperArm"]))
    look = gambol.LookAt(bone["Head"], firefly, forward="rest", max_angle=70)
    esper.add_component(hero, gambol.IK(gambol.FootPlant(ground), look))
    hip = gambol.Animator(model).node_matrix(bone["LeftUpperLeg"])[3].y
    return hero, hip / gambol.Animator(sample).node_matrix("LeftUpperLeg")[3].y


def draw(hero: int, firefly: gambol.Transform) -> Image.Image:
    """A view from the right, painted back to front."""
    transform = esper.component_for_entity(hero, gambol.Transform)
    z = transform.position.z
    centre = glm.vec3(0, np.mean([height_at(z + TREAD * part / 8) for part in range(-8, 8)]) + 0.5 * HEIGHT, z)
    view = np.array(glm.lookAt(centre + glm.vec3(-1, 0.12, -0.15), centre, glm.vec3(0, 1, 0)))

    def seen(points: Any, matrix: glm.mat4) -> np.ndarray:
        camera = np.c_[np.array(points), np.ones(len(points))] @ (view @ np.array(matrix))[:3].T
        return camera * (1, -1, 1) * SIZE / (1.5 * HEIGHT) + SIZE / 2

    picture = Image.new("RGB", (SIZE, SIZE), "#cfe3f2")
    pen = ImageDraw.Draw(picture)
    edges = STAIRS_START + TREAD * (np.arange(-6, 7) + round(z / TREAD))
    profile = [(height_at(at), at) for edge in edges for at in (edge - 1e-4, edge + 1e-4)]
    for index, (near, far) in enumerate(pairwise(profile)):
        corners = [(-0.5, *near), (0.5, *near), (0.5, *far), (-0.5, *far)]
        pen.polygon(seen(corners, glm.mat4())[:, :2].ravel().tolist(), ("#6f9456", "#8fb573")[index % 2])
    side = [(-0.5, *point) for point in (*profile, (-9, edges[-1]), (-9, edges[0]))]
    pen.polygon(seen(side, glm.mat4())[:, :2].ravel().tolist(), "#7a6a55")
    faces = []
    for part in esper.component_for_entity(hero, gambol.SkinnedMeshRenderer).primitives:
        corners = seen(part.positions, transform.world_matrix)[part.indices].reshape(-1, 3, 3)
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        light = 0.3 + 0.7 * np.abs(normals[:, 2:]) / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9)
        colors = part.material.base_color.rgb if part.colors is None else part.colors[part.indices[::3], :3]
        faces += zip(corners.tolist(), ((light * np.array(colors)) ** 0.45 * 255).astype(int).tolist(), strict=True)
    for (a, b, c), color in sorted(faces, key=lambda face: sum(corner[2] for corner in face[0])):
        pen.polygon([a[:2], b[:2], c[:2]], tuple(color))
    pen.circle(seen([(0, 0, 0)], firefly.world_matrix)[0, :2].tolist(), 5, "#fff04d", "#a89400")
    return picture


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?")
    parser.add_argument("--walk", help="the model's own walk, if it is no humanoid")
    parser.add_argument("--feet", nargs="+", help="its ankles")
    parser.add_argument("-o", "--output", default="character.gif")
    options = parser.parse_args()

    gambol.install()
    model = gambol.load_model(options.model) if options.model else gambol.sample_model()
    firefly = gambol.Transform()
    if options.walk:
        hero, stride = gambol.spawn(model, clip=options.walk), 0
        esper.add_component(hero, gambol.IK(gambol.FootPlant(ground, feet=options.feet)))
    else:
        hero, stride = spawn_humanoid(model, esper.create_entity(firefly))
    transform, animator = (esper.component_for_entity(hero, kind) for kind in (gambol.Transform, gambol.Animator))
    bounds = esper.component_for_entity(hero, gambol.SkinnedMeshRenderer).bounds
    transform.scale = scale = HEIGHT / max(bounds.maximum.y, 0.8 * (bounds.maximum.z - bounds.minimum.z))

    frames = []
    for frame in range(SECONDS * FPS):
        time = frame / FPS
        if options.walk:
            transform.position.z += 0.8 / FPS
            rise = height_at(transform.position.z + TREAD) - height_at(transform.position.z - TREAD)
            transform.euler.x += 0.2 * (-math.degrees(math.atan2(rise, 2 * TREAD)) - transform.euler.x)
        else:
            animator.set("Speed", GAITS["Walk" if transform.position.z < SLOPE_START else "Run"], damping=0.3)
            if frame == FPS:
                animator.trigger("Greet")
            transform.position.z += animator.get("Speed") * stride * scale / FPS
        transform.position.y = height_at(transform.position.z)
        firefly.position = transform.position + glm.vec3(0.8 * math.sin(2 * time), 1.4 + 0.3 * math.sin(3 * time), 0.8)
        esper.process(1 / FPS)
        frames.append(draw(hero, firefly))
    frames[0].save(options.output, save_all=True, append_images=frames[1:], duration=1000 // FPS, loop=0)
    print(f"Climbed {transform.position.y:.1f} m, and wrote {options.output}")


if __name__ == "__main__":
    main()
