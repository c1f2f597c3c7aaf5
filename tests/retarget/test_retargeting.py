import functools

import esper
import numpy as np
import pytest
from support.gltf_builder import keys, turn
from support.mixamo import TRAVEL, bone_names, humanoid
from support.shared import conformance_model

import gambol
from gambol import ArgumentError, UnknownNameError, retarget
from gambol import load_model as load
from gambol.assets.sample import sample_glb
from gambol.engine.data.sampling import model_matrices

ARM, LEG = ("UpperArm", "LowerArm", "Hand"), ("UpperLeg", "LowerLeg", "Foot")
LIMBS = [(side + a, side + b) for side in ("Left", "Right") for limb in (ARM, LEG) for a, b in (limb[:2], limb[1:])]
TIMES = np.linspace(0, 1, 47)


def sided(pattern, sides, parts, **trunk):
    pairs = [*zip(ARM + LEG, parts.split(), strict=True)]
    words = zip(("Left", "Right"), sides, strict=True)
    return trunk | {side + part: pattern.format(word, name) for side, word in words for part, name in pairs}


NAMES = {
    "QuaterniusUAL": sided("DEF-{1}.{0}", "LR", "upper_arm forearm hand thigh shin foot", Hips="DEF-hips"),
    "KayKitKnight": sided("{1}.{0}", "lr", "upperarm lowerarm wrist upperleg lowerleg foot", Hips="hips"),
    "sample": sided("{0}{1}", ("Left", "Right"), " ".join(ARM + LEG), Hips="Hips"),
    "mixamo": bone_names("mixamo"),
}


@functools.cache
def real(name):
    return load(sample_glb() if name == "sample" else humanoid().glb() if name == "mixamo" else conformance_model(name))


def matrices(clip, model, names, shares=TIMES):
    found = model_matrices(clip.nodes, clip.channels, shares * clip.duration, [model.node(n).index for n in names])
    return found.swapaxes(0, 1)


def places(clip, model, *names):
    return matrices(clip, model, names)[..., :3, 3]


def limbs(clip, model, names):
    return np.array([np.subtract(*places(clip, model, names[end], names[start])) for start, end in LIMBS])


def degrees_between(a, b):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), (a * b).sum(-1)))


def leg_length(model, names):
    rest = model_matrices(model.nodes, [], [0], [model.node(names["Left" + part]).index for part in LEG])[0, :, :3, 3]
    return np.linalg.norm(np.diff(rest, axis=0), axis=1).sum()


@pytest.mark.parametrize(
    ("source", "name", "target"),
    [
        *(
            ("QuaterniusUAL", name, target)
            for name in ("Walk_Loop", "Dance_Loop", "Roll_RM")
            for target in ("KayKitKnight", "sample", "mixamo")
        ),
        *(("mixamo", "mixamo.com", target) for target in ("KayKitKnight", "sample", "QuaterniusUAL")),
        *(("KayKitKnight", name, "sample") for name in ("Running_A", "2H_Melee_Attack_Spin", "Dodge_Left")),
        ("sample", "Jump", "KayKitKnight"),
    ],
)
def test_limbs_point_as_the_sources_do_and_keep_their_own_length(source, name, target):
    old, new = real(source), real(target)
    clip = old.clip(name)
    result = retarget(clip, onto=new)
    assert (result.name, result.duration, result.nodes) == (clip.name, clip.duration, new.nodes)
    found = limbs(result, new, NAMES[target])
    assert degrees_between(found, limbs(clip, old, NAMES[source])).max() < 5
    own = [np.linalg.norm(np.subtract(*(np.array(_rest(new, NAMES[target][part])) for part in limb))) for limb in LIMBS]
    assert np.abs(np.linalg.norm(found, axis=-1) - np.array(own)[:, None]).max() < 1e-4

    (before,), (after,) = places(clip, old, NAMES[source]["Hips"]), places(result, new, NAMES[target]["Hips"])
    ratio = leg_length(new, NAMES[target]) / leg_length(old, NAMES[source])
    # Their height is whatever keeps the ground.
    assert (after - after[0])[:, ::2] == pytest.approx((before - before[0])[:, ::2] * ratio, abs=0.005)


def _rest(model, name):
    return model_matrices(model.nodes, [], [0], [model.node(name).index])[0, 0, :3, 3]


RIGS = {
    "mixamo": {},
    "sketchfab": {"arms_down": 70, "legs": 1.3, "tilt": -90},
    "vrm": {"facing": 180, "unit": 1, "tilt": 0},
    "vroid": {"facing": 180, "unit": 1, "tilt": 0, "legs": 0.5},
    "unreal": {"arms_down": 48, "facing": 90, "knees_bent": 20},
    "rigify": {"arms_down": 30, "unit": 2.5, "loose": ("LeftUpperLeg", "RightUpperArm", "LeftFoot", "LeftShoulder")},
}


def assert_same_performance(result, target, names, *, degrees=1.0, same_build=True):
    """Every fixture has the same clip, so the target's own is the truth, twist and position included."""
    trunk = [name for part, name in names.items() if part.startswith("Spine")]
    parts = [name for name in names.values() if name not in trunk[:-1]]
    found, wanted = matrices(result, target, parts), matrices(target.clip(0), target, parts)
    assert degrees_between(found[..., :3, :3].mT, wanted[..., :3, :3].mT).max() < degrees
    errors = found[..., :3, 3] - wanted[..., :3, 3]
    lift = errors[0] * (0, 1, 0)  # of the whole body: the fixture's own clip takes no care of the ground
    assert np.linalg.norm(errors - lift, axis=-1).max() < 0.005
    assert np.abs(lift).max() < 0.09  # the height of its ankles
    assert not same_build or np.linalg.norm(errors, axis=-1).max() < 0.005


@pytest.mark.parametrize("naming", RIGS)
def test_any_naming_rest_pose_axes_units_and_facing_serve_as_source_and_as_target(naming, caplog):
    plain, other = real("mixamo"), load(humanoid(naming, seed=1, **RIGS[naming]).glb())
    alike = "legs" not in RIGS[naming]
    assert_same_performance(retarget(plain.clip(0), other), other, bone_names(naming), same_build=alike)
    assert_same_performance(retarget(other.clip(0), plain), plain, bone_names("mixamo"), same_build=alike)


@pytest.mark.parametrize(("source", "target"), [("unreal", "unknown"), ("unknown", "mixamo"), ("unknown", "unknown")])
def test_a_mapping_pairs_rigs_whose_names_mean_nothing(source, target):
    old, new = load(humanoid(source).glb()), load(humanoid(target, arms_down=45, unit=1, seed=2).glb())
    old_names, new_names = bone_names(source), bone_names(target)
    mapping = {old_names[part]: name for part, name in new_names.items()}
    result = retarget(old.clip(0), new, mapping=mapping)
    assert dict(result.mapping).items() >= mapping.items()
    assert degrees_between(limbs(result, new, new_names), limbs(old.clip(0), old, old_names)).max() < 0.5
    (hips,) = places(result, new, new_names["Hips"])
    assert hips[-1] - hips[0] == pytest.approx((0, 0, TRAVEL), abs=1e-3)


def test_a_mapping_overrides_recognition_and_can_leave_a_bone_out(caplog):
    old, new = real("mixamo"), real("KayKitKnight")
    result = retarget(old.clip(0), new, mapping={"LeftHand": "hand.l", "RightHand": None})
    assert result.mapping["mixamorig:LeftHand"] == "hand.l"
    assert "mixamorig:RightHand" in result.unmapped
    assert "RightHand" not in caplog.text
    driven = {new.nodes[channel.node].name for channel in result.channels}
    assert not driven & {"hand.r", "wrist.r", "wrist.l"}
    names = NAMES["KayKitKnight"]
    assert degrees_between(limbs(result, new, names), limbs(old.clip(0), old, NAMES["mixamo"])).max() < 1


def test_what_moves_without_a_counterpart_is_reported(caplog):
    build = humanoid()
    tail, _still = build.chain("Tail", "TailTip", parent=1, translation=(0, 10, 0))
    build.clip("Wag", keys(tail, "rotation", {0: turn("x", 0), 1: turn("x", 40)}))
    model = load(build.glb())
    assert retarget(model.clip("Wag"), real("sample")).unmapped == ("Tail",)
    assert '"Wag"' in caplog.text
    assert "left unmapped: Tail" in caplog.text
    assert retarget(model.clip("Wag"), model).mapping["Tail"] == "Tail"


@pytest.mark.parametrize(("source", "name"), [("QuaterniusUAL", "Roll_RM"), ("mixamo", "mixamo.com")])
def test_travel_lands_on_the_node_that_travels_in_the_targets_own_clips(source, name):
    knight = real("KayKitKnight")
    root, hips = places(retarget(real(source).clip(name), knight), knight, "root", "hips")
    assert np.linalg.norm(root[-1] - root[0]) > 0.5
    assert root[-1] - root[0] == pytest.approx((hips[-1] - hips[0]) * (1, 0, 1), abs=0.05)


@pytest.mark.parametrize("target", ["KayKitKnight", "sample", "mixamo"])
@pytest.mark.parametrize(("source", "name"), [("QuaterniusUAL", "Roll_RM"), ("mixamo", "mixamo.com")])
def test_root_motion_moves_the_target_by_the_sources_travel_in_its_own_leg_lengths(source, name, target):
    gambol.install()
    old, new = real(source), real(target)
    clip = old.clip(name)
    controller = {"States": [{"Name": "Go", "Clip": retarget(clip, new)}]}
    entities = gambol.spawn(old, clip=clip), gambol.spawn(new, controller=controller)
    for entity in entities:
        esper.component_for_entity(entity, gambol.Animator).root_motion = True
    esper.process(clip.duration)
    before, after = (np.array(esper.component_for_entity(entity, gambol.Transform).position) for entity in entities)
    ratio = leg_length(new, NAMES[target]) / leg_length(old, NAMES[source])
    assert before[2] > 1
    assert after == pytest.approx(before * ratio, abs=0.03 * before[2] * ratio)


@pytest.mark.parametrize("interpolation", ["LINEAR", "STEP", "CUBICSPLINE"])
def test_sparse_keys_and_jumps_are_followed_between_keys(interpolation):
    build, names = humanoid(), bone_names("mixamo")
    index = {node["name"]: number for number, node in enumerate(build.json["nodes"])}
    channels = []
    for part, axis in ("Spine3", "x"), ("LeftShoulder", "y"), ("LeftUpperArm", "z"):
        values = {0: turn(axis, 0), 0.1: turn(axis, 150), 0.53: turn(axis, -20), 1: turn(axis, 90)}
        if interpolation == "CUBICSPLINE":
            values = {time: ([0] * 4, value, [0] * 4) for time, value in values.items()}
        channels.append(keys(index[names[part]], "rotation", values, interpolation))
    build.clip("Flail", *channels)
    old, new = load(build.glb()), real("sample")
    clip = old.clip("Flail")
    assert degrees_between(limbs(retarget(clip, new), new, NAMES["sample"]), limbs(clip, old, names)).max() < 1


@pytest.mark.parametrize(("name", "clip"), [("Fox", "Run"), ("RobotExpressive_Quantized", "Dance")])
def test_a_clip_retargeted_onto_its_own_odd_rig_is_unchanged(name, clip):
    """The fox is no humanoid. The robot has loose feet, hips beside its thighs, and meshes named like bones."""
    model = real(name)
    clip = model.clip(clip)
    result = retarget(clip, model)
    for time in 0.1, 0.63:
        found, wanted = (model_matrices(model.nodes, one.channels, [time])[..., :3, 3] for one in (result, clip))
        assert np.abs(found - wanted).max() < 0.005 * np.abs(wanted).max()


def test_a_pose_of_no_length_and_a_zero_scale_give_finite_keys():
    build = humanoid()
    build.clip("Gone", keys(1, "scale", {0: (0, 0, 0)}))
    result = retarget(load(build.glb()).clip("Gone"), real("sample"))
    assert result.duration == 0
    assert all(np.isfinite(channel.values).all() and len(channel.times) == 1 for channel in result.channels)


@pytest.mark.parametrize(
    ("target", "mapping", "error", "message"),
    [
        ("CesiumMilkTruck", None, ArgumentError, "no humanoid limb is recognised in .*Truck.gltf.*mapping="),
        ("sample", {"Hipz": "Hips"}, UnknownNameError, 'no node "Hipz".*"mixamorig:Hips"'),
        ("sample", {"Hips": "Hipz"}, UnknownNameError, 'did you mean "Hips"'),
        ("sample", {"Hips": "Hips", "Spine": "Hips"}, ArgumentError, '2 nodes are mapped to "Hips"'),
        ("sample", ["Hips"], ArgumentError, "must be a dict"),
    ],
)
def test_what_cannot_be_retargeted_is_refused_with_its_cause(target, mapping, error, message):
    with pytest.raises(error, match=message):
        retarget(real("mixamo").clip(0), real(target), mapping=mapping)
