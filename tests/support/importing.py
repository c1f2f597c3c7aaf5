"""What the tests of loading and importing share: a full little model, the optional decoders, and the validator."""

import importlib.util
import io
import json
import shutil
import subprocess

import numpy as np
from hypothesis import strategies as st
from PIL import Image

from .command_line import gambol_command
from .gltf_builder import TRIANGLE, GltfBuilder, keys, pack_glb, pointer_keys, turn
from .reference_pose import sample
from .shared import CHECKOUT, missing

_NODE_PROJECT = CHECKOUT / "tests" / "importer"


def need_decoders():
    if not all(importlib.util.find_spec(name) for name in ("DracoPy", "meshoptimizer")):
        missing('the "compressed" extra is not installed')


def validator_errors(*paths):
    """The errors that Khronos's validator finds, by file name, for the files that have any."""
    if not shutil.which("node") or not (_NODE_PROJECT / "node_modules" / "gltf-validator").exists():
        missing("Khronos's validator is absent: run npm install --prefix tests/importer --no-package-lock")
    done = subprocess.run(["node", _NODE_PROJECT / "validate.js", *paths], capture_output=True, check=True)
    return {path: errors for path, errors in json.loads(done.stdout).items() if errors}


def png(color="red"):
    file = io.BytesIO()
    Image.new("RGB", (2, 2), color).save(file, "PNG")
    return file.getvalue()


def puppet():
    """A builder that holds one of everything. Nodes: 0 Hip, 1 Knee, 2 Leg (skinned, morphed), 3 Boot (rigid)."""
    build = GltfBuilder()
    hip, knee = build.chain("Hip", "Knee", translation=(0, 1, 0))
    material = build.material("Skin", color=(1, 0.5, 0.25, 1), image=png())
    leg = build.mesh(
        TRIANGLE,
        normals=[(0, 0, 1)] * 3,
        tangents=[(1, 0, 0, 1)] * 3,
        uvs=[(0, 0), (1, 0), (0, 1)],
        colors=[(1, 1, 1)] * 3,
        indices=[0, 1, 2],
        joints=[[0], [0, 1], [1]],
        targets=[[(0, 0, 1)] * 3, [(1, 0, 0)] * 3],
        morph_names=["Bulge", "Slide"],
        material=material,
    )
    node = build.node("Leg", mesh=leg, skin=build.skin([hip, knee], name="Rig"))
    build.node("Boot", parent=knee, mesh=build.mesh(), translation=(0, 0, 0.5))
    build.clip(
        "Kick",
        keys(knee, "rotation", {0: turn("x", 0), 1: turn("x", 90)}),
        keys(hip, "translation", {0: (0, 1, 0), 1: (0, 1, 2)}),
        keys(node, "weights", {0: (0, 0), 1: (1, 0.5)}, "STEP"),
        pointer_keys("/materials/0/pbrMetallicRoughness/baseColorFactor", {0: (1, 1, 1, 1), 1: (1, 0, 0, 1)}),
    )
    return build


def put(tree, path, value):
    """Set the value at a path of keys and indices."""
    *steps, last = (int(step) if str(step).isdigit() else step for step in path)
    for step in steps:
        tree = tree[step]
    tree[last] = value


def paths_in(tree, path=()):
    """The path of every value, and of the fields that each object might have as well."""
    for key in tree if isinstance(tree, dict) else range(len(tree)) if isinstance(tree, list) else ():
        yield (*path, key)
        yield from paths_in(tree[key], (*path, key))
    if isinstance(tree, dict):
        yield from ((*path, key) for key in ("extensions", "extras", "name", "weights"))


WRONG_VALUES = [None, True, -1, 0, 1, 2, 3, 1.0, 0.5, 5121, 10**12, 1e300, "", "1", "VEC4", [], [0], [[]], {}, {"a": 1}]


def damaged(build):
    """A hypothesis strategy: the builder's GLB with one value of its JSON replaced."""
    text = json.dumps(build.json)

    def damage(path, value):
        tree = json.loads(text)
        put(tree, path, value)
        return pack_glb(tree, build.blob)

    return st.builds(damage, st.sampled_from(list(paths_in(json.loads(text)))), st.sampled_from(WRONG_VALUES))


def imported(source, folder, *options):
    """Run `gambol import`, which must succeed, and return the path of the GLB and what was printed."""
    outcome = gambol_command("import", source, "-o", folder, *options)
    assert outcome.status == 0, outcome.err
    return folder / f"{source.stem}.glb", outcome.out


def distance(one, other):
    """The furthest apart that two reference poses put a node or a vertex."""
    count = min(len(one.model.nodes), len(other.model.nodes))
    offsets = [one.matrices()[:count, :3, 3] - other.matrices()[:count, :3, 3]]
    palettes = one.palette(), other.palette()
    for ours, theirs in zip(one.model.meshes, other.model.meshes, strict=True):
        offsets.append(one.vertices(ours, palettes[0]).positions - other.vertices(theirs, palettes[1]).positions)
    return np.linalg.norm(np.concatenate(offsets), axis=1).max()


def distance_between(model, clip, other_model, other_clip, *, start=0.0, samples=23):
    """The worst `distance` over the length of `other_clip`, which begins `start` seconds into `clip`."""
    times = np.linspace(0, other_clip.duration, samples)
    return np.max([distance(sample(model, clip, start + t), sample(other_model, other_clip, t)) for t in times])
