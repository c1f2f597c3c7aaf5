"""A character walks, then runs, up a slope: it waves, watches a firefly, carries a torch and plants its feet.

    python examples/character.py [MODEL] [-o character.gif]

Any humanoid will do as MODEL: the sample's clips are retargeted onto it.
"""

import argparse
import math
from typing import Any

import esper
import numpy as np
from PIL import Image, ImageDraw
from pyglm import glm

import gambol

SLOPE, FPS, SECONDS, SIZE = 0.25, 20, 5, 360


def ground(point: glm.vec3) -> float:
    return SLOPE * point.z


def controller(clips: dict[str, gambol.Clip], arm: str) -> dict[str, Any]:
    gaits = [{"Clip": clips[name], "X": x} for x, name in enumerate(["Idle", "Walk", "Run"])]
    greeting = {
        "Name": "Arm",
        "Mask": [arm],
        "States": [{"Name": "Free"}, {"Name": "Wave", "Clip": clips["Wave"]}],
        "Transitions": [
            {"From": "Free", "To": "Wave", "When": "Greet", "Fade": 0.2},
            {"From": "Wave", "To": "Free", "AtEnd": True, "Fade": 0.3},
        ],
    }
    move = {"Name": "Move", "Blend": {"X": "Gait", "Clips": gaits}}
    return {"Parameters": {"Gait": 0}, "Triggers": ["Greet"], "States": [move], "Layers": [greeting]}


class PlantFeet(esper.Processor):
    """Keeps each foot as high above the slope as the clip has it above flat ground."""

    def __init__(self, entity: int, legs: list[gambol.TwoBone]) -> None:
        self.transform = esper.component_for_entity(entity, gambol.Transform)
        self.animator = esper.component_for_entity(entity, gambol.Animator)
        self.legs = legs

    def process(self, dt: float) -> None:
        feet = [self.animator.node_world_matrix(leg.nodes[-1], before_ik=True)[3].xyz for leg in self.legs]
        for leg, foot in zip(self.legs, feet, strict=True):
            leg.target = (foot.x, foot.y - self.transform.position.y + ground(foot), foot.z)
        self.transform.position.y = min(map(ground, feet))  # the lower foot must be in reach


def draw(hero: int, height: float, torch: gambol.Transform, firefly: gambol.Transform) -> Image.Image:
    """A view from the front right, painted back to front."""
    transform = esper.component_for_entity(hero, gambol.Transform)
    centre = glm.vec3(0, ground(transform.position) + 0.55 * height, transform.position.z)
    view = np.array(glm.lookAt(centre + glm.vec3(-1, 0.3, 0.6), centre, glm.vec3(0, 1, 0)))

    def seen(points: Any, matrix: glm.mat4) -> np.ndarray:
        camera = np.c_[np.array(points), np.ones(len(points))] @ (view @ np.array(matrix))[:3].T
        return camera * (1, -1, 1) * SIZE / (1.6 * height) + SIZE / 2

    picture = Image.new("RGB", (SIZE, SIZE), "#cfe3f2")
    pen = ImageDraw.Draw(picture)
    for tile in range(round(centre.z / height * 2) - 5, round(centre.z / height * 2) + 5):
        corners = np.array([(x, SLOPE * (tile + z), tile + z) for x, z in ((-1, 0), (1, 0), (1, 1), (-1, 1))])
        pen.polygon(seen(corners * height / 2, glm.mat4())[:, :2].ravel().tolist(), ("#8fb573", "#80a866")[tile % 2])
    faces = []
    for part in esper.component_for_entity(hero, gambol.SkinnedMeshRenderer).primitives:
        corners = seen(part.positions, transform.world_matrix)[part.indices].reshape(-1, 3, 3)
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        light = 0.3 + 0.7 * np.abs(normals[:, 2:]) / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9)
        colors = part.material.base_color.rgb if part.colors is None else part.colors[part.indices[::3], :3]
        faces += zip(corners.tolist(), ((light * np.array(colors)) ** 0.45 * 255).astype(int).tolist(), strict=True)
    for (a, b, c), color in sorted(faces, key=lambda face: sum(corner[2] for corner in face[0])):
        pen.polygon([a[:2], b[:2], c[:2]], tuple(color))
    grip, flame = seen([(0, 0, 0), (0, 0, 0.2 * height)], torch.world_matrix)[:, :2].tolist()
    pen.line([grip, flame], "#6b4423", 5)
    pen.circle(flame, 7, "#ff8c1a")
    pen.circle(seen([(0, 0, 0)], firefly.world_matrix)[0, :2].tolist(), 5, "#fff04d", "#a89400")
    return picture


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?")
    parser.add_argument("-o", "--output", default="character.gif")
    options = parser.parse_args()

    runtime, sample = gambol.install(), gambol.sample_model()
    model = gambol.load_model(options.model) if options.model else sample
    clips = {name: gambol.retarget(sample.clip(name), onto=model) for name in ("Idle", "Walk", "Run", "Wave")}
    bone = clips["Walk"].mapping  # from the sample's names to the model's
    hero = gambol.spawn(model, controller=controller(clips, bone["RightUpperArm"]))
    transform, animator = (esper.component_for_entity(hero, kind) for kind in (gambol.Transform, gambol.Animator))
    height = esper.component_for_entity(hero, gambol.SkinnedMeshRenderer).bounds.maximum.y
    leg_length = animator.node_matrix(bone["LeftUpperLeg"])[3].y

    # Bone axes differ from rig to rig, so directions are taken from the first pose.
    to_head, to_hand = (glm.inverse(glm.mat3(animator.node_matrix(bone[name]))) for name in ("Head", "LeftHand"))
    unit = glm.length(to_hand[0])
    torch = gambol.Transform(rotation=glm.quat(to_hand / unit), scale=unit)
    esper.create_entity(torch, gambol.Attachment(hero, bone["LeftHand"]))
    firefly = gambol.Transform(parent=hero)
    look = gambol.LookAt(bone["Head"], esper.create_entity(firefly), forward=to_head[2], max_angle=70)
    legs = [
        gambol.TwoBone(*(bone[side + part] for part in ("UpperLeg", "LowerLeg", "Foot")), target=(0, 0, 0))
        for side in ("Left", "Right")
    ]
    esper.add_component(hero, gambol.IK(*legs, look))
    esper.add_processor(PlantFeet(hero, legs), runtime.priority_after("root_motion"))

    frames = []
    for frame in range(SECONDS * FPS):
        time = frame / FPS
        animator.set("Gait", 1 if time < 3 else 2, damping=0.3)
        if frame == FPS:
            animator.trigger("Greet")
        transform.position.z += 1.7 * leg_length * animator.get("Gait") / FPS
        firefly.position = glm.vec3(0.5 * math.sin(2 * time), 0.9 + 0.2 * math.sin(3 * time), 0.5) * height
        esper.process(1 / FPS)
        frames.append(draw(hero, height, torch, firefly))
    frames[0].save(options.output, save_all=True, append_images=frames[1:], duration=1000 // FPS, loop=0)
    print(f"Climbed {transform.position.y:.1f} m, and wrote {options.output}")


if __name__ == "__main__":
    main()
