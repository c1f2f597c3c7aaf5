"""A dying character is handed to Panda3D's Bullet as a ragdoll, and then gets up again.

pip install panda3d moderngl
python examples/ragdoll.py [-o ragdoll.gif]
"""

import argparse
import math
import sys
from collections.abc import Iterator
from typing import NamedTuple

import esper
import moderngl
import numpy as np
from panda3d import bullet, core
from PIL import Image
from pyglm import glm

import gambol
from gambol.tools.gl import Renderer

DT = 1 / 60
SIZE = (480, 360)
Limits = tuple[float, float]


class Bone(NamedTuple):
    """A capsule from a node to `tip`, in the node's axes, and the degrees that it may turn about x, y and z."""

    parent: str | None
    tip: tuple[float, float, float]
    radius: float
    mass: float
    limits: tuple[Limits, Limits, Limits] = ((-35, 35), (-35, 35), (-25, 25))


BONES = {
    "Hips": Bone(None, (0, 0.1, 0), 0.135, 14),
    "Chest": Bone("Hips", (0, 0.12, 0), 0.135, 14),
    "Head": Bone("Chest", (0, 0.3, 0), 0.21, 5),
}
for side, x in (("Left", 1), ("Right", -1)):
    elbow = (-85, 0) if x > 0 else (0, 85)
    BONES |= {
        f"{side}UpperArm": Bone("Chest", (0.22 * x, 0, 0), 0.06, 3, ((-70, 70), (-70, 70), (-85, 85))),
        f"{side}LowerArm": Bone(f"{side}UpperArm", (0.3 * x, 0, 0), 0.055, 2, ((0, 0), elbow, (0, 0))),
        f"{side}UpperLeg": Bone("Hips", (0, -0.34, 0), 0.08, 7, ((-80, 20), (-30, 30), (-35, 35))),
        f"{side}LowerLeg": Bone(f"{side}UpperLeg", (0, -0.34, 0), 0.07, 4, ((0, 130), (0, 0), (0, 0))),
        f"{side}Foot": Bone(f"{side}LowerLeg", (0, -0.01, 0.08), 0.11, 2, ((-35, 35), (-10, 10), (-10, 10))),
    }


def to_panda(matrix: np.ndarray) -> core.TransformState:
    """Panda3D multiplies row vectors, so a column-major matrix is already in its order."""
    return core.TransformState.make_mat(core.Mat4(*matrix.ravel().tolist()))


def shift(by: np.ndarray) -> np.ndarray:
    return np.array(glm.translate(glm.vec3(*by)).to_list())


class Ragdoll:
    """A rigid body for each bone, on a floor. Bullet has no up of its own, so it works in Gambol's Y-up space."""

    def __init__(self, matrices: np.ndarray, velocities: np.ndarray) -> None:
        self.world = bullet.BulletWorld()
        self.world.set_gravity((0, -9.81, 0))
        floor = bullet.BulletRigidBodyNode("floor")
        floor.add_shape(bullet.BulletPlaneShape((0, 1, 0), 0))
        floor.friction = 1
        self.world.attach(floor)
        # Each node's matrix relative to its body, whose centre is the middle of the bone.
        self.offsets = np.array([shift(np.multiply(bone.tip, -0.5)) for bone in BONES.values()])
        places = dict(zip(BONES, np.linalg.inv(self.offsets) @ matrices, strict=True))
        self.bodies: dict[str, bullet.BulletRigidBodyNode] = {}
        for (name, bone), matrix, offset, velocity in zip(
            BONES.items(), matrices, self.offsets, velocities, strict=True
        ):
            body = self.bodies[name] = self._body(name, bone, places[name])
            body.linear_velocity = core.Vec3(*velocity)
            if bone.parent:
                pivot = shift((matrix @ np.linalg.inv(places[bone.parent]))[3, :3])
                joint = bullet.BulletGenericConstraint(
                    self.bodies[bone.parent], body, to_panda(pivot), to_panda(offset), True
                )
                for axis, (least, most) in enumerate(bone.limits):
                    joint.set_angular_limit(axis, -most, -least)  # Bullet measures from the child to the parent
                self.world.attach_constraint(joint, True)

    def _body(self, name: str, bone: Bone, place: np.ndarray) -> bullet.BulletRigidBodyNode:
        half = core.Vec3(*bone.tip) / 2
        inset = max(1 - bone.radius / (2 * half.length()), 0)
        body = bullet.BulletRigidBodyNode(name)
        body.add_shape(bullet.BulletMultiSphereShape([half * inset, -half * inset], [bone.radius] * 2))
        body.mass = bone.mass
        body.friction = 0.8
        body.angular_damping = 0.85
        core.NodePath(body).set_transform(to_panda(place))
        self.world.attach(body)
        return body

    def step(self) -> np.ndarray:
        """The nodes' matrices in the world, one tick later."""
        self.world.do_physics(DT, 8, DT / 4)
        return self.offsets @ np.array([body.transform.mat for body in self.bodies.values()])


class Hero:
    def __init__(self) -> None:
        entity = gambol.spawn(gambol.sample_model(), clip="Idle", skinning="palette")
        self.transform = esper.component_for_entity(entity, gambol.Transform)
        self.animator = esper.component_for_entity(entity, gambol.Animator)
        self.nodes = [self.animator.model.node(name).index for name in BONES]

    def world_matrices(self) -> np.ndarray:
        return self.animator.node_matrices[self.nodes] @ np.array(self.transform.world_matrix.to_list())

    def story(self) -> Iterator[str]:
        """Yields what it is doing, before each tick."""
        animator = self.animator
        yield from ["standing"] * 20

        animator.loop = False
        animator.play("Death", fade=0.05)
        before = self.world_matrices()
        while animator.time < 0.12:
            before = self.world_matrices()
            yield "dying"

        matrices = self.world_matrices()
        ragdoll = Ragdoll(matrices, velocities=(matrices - before)[:, 3, :3] / DT)
        ragdoll.bodies["Chest"].apply_central_impulse((8, 0, -25))
        for _ in range(130):
            animator.set_pose(self.nodes, ragdoll.step())
            yield "falling"

        # Death played backwards gets up. The entity goes where that clip's last pose lies over the body.
        hips, _, head = self.world_matrices()[:3, 3, :3]
        self.transform.euler = (0, math.degrees(math.atan2(hips[0] - head[0], hips[2] - head[2])), 0)
        hips_in_clip = self.transform.rotation * glm.vec3(animator.node_matrix("Hips", before_ik=True)[3])
        self.transform.position = (hips[0] - hips_in_clip.x, 0, hips[2] - hips_in_clip.z)
        animator.speed = -0.8
        animator.release_pose(fade=0.6)
        while animator.time > 0.5:
            yield "getting up"

        animator.speed = 1
        animator.loop = True
        animator.play("Idle", fade=0.5, inertial=True)
        yield from ["standing again"] * 50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("-o", "--output", default="ragdoll.gif")
    options = parser.parse_args()

    runtime = gambol.install()
    hero = Hero()
    context = moderngl.create_context(standalone=True, **{"backend": "egl"} if sys.platform == "linux" else {})
    screen = context.simple_framebuffer(SIZE)
    screen.use()
    renderer = Renderer(context, ground=0)
    view = glm.lookAt(glm.vec3(-3.4, 1.7, 1.4), glm.vec3(0, 0.7, -0.5), glm.vec3(0, 1, 0))
    camera = glm.perspective(0.62, SIZE[0] / SIZE[1], 0.1, 50) * view

    frames = []
    for tick, _ in enumerate(hero.story()):
        esper.process(DT)
        if tick % 3 == 0:
            screen.clear()
            renderer.draw_backdrop(camera)
            renderer.draw(runtime, camera)
            frames.append(Image.frombytes("RGB", SIZE, screen.read()).transpose(Image.Transpose.FLIP_TOP_BOTTOM))
    context.release()
    frames[0].save(options.output, save_all=True, append_images=frames[1:], duration=50, loop=0)
    print(f"Wrote {options.output}")


if __name__ == "__main__":
    main()
