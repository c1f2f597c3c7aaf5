"""The sample as a GLB file."""

from typing import Any

import numpy as np
import pygltflib as gltf

from .figure import body, face
from .motion import MOTIONS, Motion
from .rig import JOINT_INDEX, JOINTS, offset
from .shapes import Shape

_COMPONENTS = {"float32": gltf.FLOAT, "uint16": gltf.UNSIGNED_SHORT, "uint8": gltf.UNSIGNED_BYTE}
_TYPES = {(): "SCALAR", (3,): "VEC3", (4,): "VEC4", (4, 4): "MAT4"}
_BODY, _FACE = len(JOINTS), len(JOINTS) + 1  # node indices


def write_glb() -> bytes:
    """Build the whole file."""
    file = _File()
    document = file.document
    document.asset = gltf.Asset(generator="Gambol")
    document.nodes = [
        gltf.Node(
            name=name,
            translation=list(offset(name)),
            children=[JOINT_INDEX[child] for child, joint in JOINTS.items() if joint.parent == name],
        )
        for name in JOINTS
    ]
    document.nodes += [gltf.Node(name="Body", mesh=0, skin=0), gltf.Node(name="Face", mesh=1, skin=0)]
    document.scene = 0
    document.scenes = [gltf.Scene(name="Sample", nodes=[0, _BODY, _FACE])]
    inverse_binds = np.tile(np.eye(4), (len(JOINTS), 1, 1))
    inverse_binds[:, 3, :3] = [tuple(-joint.place) for joint in JOINTS.values()]
    document.skins = [
        gltf.Skin(
            name="Sample", skeleton=0, joints=[*JOINT_INDEX.values()], inverseBindMatrices=file.add(inverse_binds)
        )
    ]
    matte = gltf.PbrMetallicRoughness(metallicFactor=0.0, roughnessFactor=0.85)
    document.materials = [gltf.Material(name="Painted", pbrMetallicRoughness=matte, alphaCutoff=None)]
    expressions = {"Smile": face(smile=1), "Blink": face(blink=1)}
    document.meshes = [
        gltf.Mesh(name="Body", primitives=[_primitive(file, body(), [])]),
        gltf.Mesh(
            name="Face",
            primitives=[_primitive(file, face(), [*expressions.values()])],
            weights=[0.0] * len(expressions),
            extras={"targetNames": [*expressions]},
        ),
    ]
    document.animations = [_animation(file, name, motion) for name, motion in MOTIONS.items()]
    document.buffers = [gltf.Buffer(byteLength=len(file.blob))]
    document.set_binary_blob(bytes(file.blob))
    return b"".join(document.save_to_bytes())


class _File:
    def __init__(self) -> None:
        self.document: Any = gltf.GLTF2()
        self.blob = bytearray()

    def add(self, values: Any, dtype: str = "float32", *, target: int | None = None, bounded: bool = False) -> int:
        """Store an array, and return its accessor's index."""
        array = np.ascontiguousarray(values, dtype)
        views = self.document.bufferViews
        accessors = self.document.accessors
        accessor = gltf.Accessor(
            bufferView=len(views), componentType=_COMPONENTS[dtype], count=len(array), type=_TYPES[array.shape[1:]]
        )
        if bounded:
            accessor.min, accessor.max = (np.atleast_1d(end).tolist() for end in (array.min(0), array.max(0)))
        accessors.append(accessor)
        views.append(gltf.BufferView(buffer=0, byteOffset=len(self.blob), byteLength=array.nbytes, target=target))
        self.blob += array.tobytes() + bytes(-array.nbytes % 4)
        return len(accessors) - 1


def _primitive(file: _File, shape: Shape, targets: list[Shape]) -> gltf.Primitive:
    def vertices(values: np.ndarray, dtype: str = "float32", *, bounded: bool = False) -> int:
        return file.add(values, dtype, target=gltf.ARRAY_BUFFER, bounded=bounded)

    joints = np.argsort(-shape.weights, axis=1, kind="stable")[:, :4]
    weights = np.take_along_axis(shape.weights, joints, axis=1).astype(np.float32)
    return gltf.Primitive(
        attributes=gltf.Attributes(
            POSITION=vertices(shape.positions, bounded=True),
            NORMAL=vertices(shape.normals),
            COLOR_0=vertices(shape.colors),
            JOINTS_0=vertices(np.where(weights > 0, joints, 0), "uint8"),
            WEIGHTS_0=vertices(weights),
        ),
        indices=file.add(shape.triangles.ravel(), "uint16", target=gltf.ELEMENT_ARRAY_BUFFER),
        material=0,
        targets=[gltf.Attributes(POSITION=vertices(t.positions - shape.positions, bounded=True)) for t in targets],
    )


def _animation(file: _File, name: str, motion: Motion) -> gltf.Animation:
    times = np.linspace(0, motion.duration, round(motion.duration * motion.keys_per_second) + 1)
    poses = [motion.pose_at(time) for time in times.tolist()]
    tracks = [(JOINT_INDEX["Hips"], "translation", np.array([tuple(pose.hips) for pose in poses]))]
    for joint in poses[0].rotations:
        rotations = np.array([(q.x, q.y, q.z, q.w) for q in (pose.rotations[joint] for pose in poses)])
        tracks.append((JOINT_INDEX[joint], "rotation", rotations / np.linalg.norm(rotations, axis=1, keepdims=True)))
    tracks.append((_FACE, "weights", np.ravel([(pose.smile, pose.blink) for pose in poses])))
    clock = file.add(times, bounded=True)
    return gltf.Animation(
        name=name,
        samplers=[gltf.AnimationSampler(input=clock, output=file.add(values)) for _, _, values in tracks],
        channels=[
            gltf.AnimationChannel(sampler=index, target=gltf.AnimationChannelTarget(node=node, path=path))
            for index, (node, path, _) in enumerate(tracks)
        ],
    )
