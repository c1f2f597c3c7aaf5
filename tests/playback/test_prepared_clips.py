"""Clips are stored without what stands still, and that changes no pose."""

import gc

import numpy as np
import pytest
from pytest import approx
from support import reference_pose as reference
from support.characters import animator_of, matrix, point, state, tick
from support.gltf_builder import GltfBuilder, keys, turn

import gambol
from gambol.engine.pose.baking import baked_clip


def show(animator, time, clip=0):
    animator.loop = False
    animator.play(animator.model.clips[clip])
    animator.seek(time)
    tick(0)


@pytest.mark.parametrize("interpolation", ["STEP", "LINEAR", "CUBICSPLINE"])
def test_a_property_that_changes_only_by_rounding_is_not_sampled(interpolation):
    build = GltfBuilder()
    hip = build.node("Hip")
    knee = build.node("Knee", parent=hip, translation=(0, 0.5, 0))
    toe = build.node("Toe", parent=knee, translation=(0, 0.01, 0))
    build.node(mesh=build.mesh(joints=[[0]] * 3), skin=build.skin([hip, knee, toe]))
    face = build.node("Face", mesh=build.mesh(targets=[np.ones((3, 3))]))

    def still(node, path, first, second):
        values = np.array([first, second])
        if interpolation == "CUBICSPLINE":
            values = np.stack([np.full_like(values, 1e-8), values, np.zeros_like(values)], axis=1)
        return keys(node, path, zip([0, 1], values, strict=True), interpolation)

    build.clip(
        "Stand",
        still(knee, "scale", (2, 2, 2), (2, 1.9999999, 2.0000002)),
        still(knee, "rotation", turn("y", 30), turn("y", 30.00001)),
        still(toe, "translation", (0, 0.02, 0), (2e-7, 0.02, -1e-7)),
        still(face, "weights", [0], [1e-8]),
    )
    model = gambol.load_model(build.glb())
    baked = baked_clip(model.clips[0], model)
    assert len(baked.keyed) == 0 and baked.frame_size == 0
    animator = animator_of(model)
    show(animator, 0.7)
    assert point(animator, "Toe") == approx((0, 0.54, 0), abs=1e-6)


@pytest.mark.parametrize("interpolation", ["STEP", "LINEAR"])
@pytest.mark.parametrize(
    ("path", "first", "second"),
    [
        ("translation", (0, 0, 0), (0, 1e-7, 0)),  # of a model in tiny units
        ("translation", (1000, 0, 0), (1000, 1e-4, 0)),
        ("scale", (1e-7,) * 3, (2e-7,) * 3),
        ("rotation", turn("x", 0), turn("x", 0.001)),
    ],
)
def test_small_motion_is_not_taken_for_rounding(path, first, second, interpolation):
    build = GltfBuilder()
    build.clip("Tremble", keys(build.node("Box", **{path: first}), path, {0: first, 1: second}, interpolation))
    model = gambol.load_model(build.glb())
    animator = animator_of(model)
    show(animator, 1)
    assert matrix(animator) == approx(reference.sample(model, model.clips[0], 1).matrices()[0], rel=1e-5, abs=1e-10)


@pytest.mark.parametrize("seed", range(12))
def test_any_mix_of_moving_still_and_unkeyed_properties_plays_as_authored(seed):
    chance = np.random.default_rng(seed)
    build = GltfBuilder()
    face = build.node("Face", mesh=build.mesh(targets=[np.ones((3, 3))] * 11))
    nodes = [build.node(f"N{n}", translation=chance.random(3)) for n in range(chance.integers(1, 150))]
    values = {
        "translation": lambda: chance.normal(size=3),
        "rotation": lambda: turn(chance.normal(size=3), chance.uniform(0, 40)),
        "scale": lambda: chance.uniform(0.5, 2, 3),
    }
    weights = chance.random((3, 11))
    weights[:, ::3] = weights[0, ::3]
    channels = [keys(face, "weights", zip([0, 0.5, 1], weights, strict=True))]
    moving_share = chance.random()
    for node in nodes:
        for path, value in values.items():
            times = [[0, 1], [0, 0.5, 1], [0.1, 0.3, 0.9]][chance.integers(3)]
            if chance.random() < moving_share:
                channels.append(keys(node, path, {time: value() for time in times}))
            elif chance.random() < 0.3:
                channels.append(keys(node, path, dict.fromkeys(times, value())))
    build.clip("Mix", *channels)
    model = gambol.load_model(build.glb())
    animator = animator_of(model)
    for time in 0, 0.2, 0.77, 1:
        show(animator, time)
        right = reference.sample(model, model.clips[0], time)
        assert np.array([matrix(animator, node) for node in nodes]) == approx(right.matrices()[nodes], abs=2e-5)
        assert animator.morph_weights(face) == approx(right.weights[face], abs=1e-6)


def test_a_clip_takes_no_memory_for_the_nodes_that_it_leaves_alone(monkeypatch):
    build = GltfBuilder()
    nodes = [build.node(f"N{n}") for n in range(2000)]
    for node in nodes[:200]:
        build.clip(f"C{node}", keys(node, "translation", {0: (0, 0, 0), 1: (1, 0, 0)}))
    monkeypatch.setattr(gambol.limits, "decoded_bytes", 8_000_000)  # half of a pose for each clip
    model = gambol.load_model(build.glb())
    animator = animator_of(model, controller={"States": [state(clip.name) for clip in model.clips]})
    tick(0.5)
    assert point(animator, "N0") == approx((0.5, 0, 0))
    additive = {"Name": "Over", "Mode": "Additive", "States": [state(clip.name) for clip in model.clips]}
    with pytest.raises(gambol.AssetError, match="decoded_bytes"):  # but each of these keeps a whole reference pose
        animator.controller = {"States": [state("C0")], "Layers": [additive]}


def swelling(clips):
    """Each clip takes about 200 KB once it is prepared, since one channel's many times become those of all."""
    build = GltfBuilder()
    nodes = [build.node(f"N{n}") for n in range(32)]
    for number in range(clips):
        busy = keys(nodes[0], "translation", {time: (time, 0, 0) for time in np.linspace(0, 1, 500)})
        build.clip(f"C{number}", busy, *(keys(n, "translation", {0: (0, 0, 0), 1: (1, 1, 1)}) for n in nodes[1:]))
    return build.glb()


def test_prepared_clips_count_against_the_limit(monkeypatch):
    monkeypatch.setattr(gambol.limits, "decoded_bytes", 5_000_000)
    model = gambol.load_model(swelling(20))
    animator = animator_of(model, clip="C0")
    played = model.clips[0]
    with pytest.raises(gambol.AssetError, match=r"clips prepared.*gambol\.limits\.decoded_bytes"):
        for clip in model.clips:
            animator.play(clip)
            played = clip
    assert animator.clip is played and played.name != "C0"
    monkeypatch.setattr(gambol.limits, "decoded_bytes", 30_000_000)
    animator.play("C19")
    tick(0.5)
    assert point(animator, "N5") == approx((0.5, 0.5, 0.5))


def test_a_clip_that_is_gone_no_longer_counts(monkeypatch):
    data = swelling(1)
    monkeypatch.setattr(gambol.limits, "decoded_bytes", 700_000)
    model = gambol.load_model(data)
    for _ in range(6):
        assert baked_clip(gambol.load_model(data).clips[0], model).frame_size
        gc.collect()
