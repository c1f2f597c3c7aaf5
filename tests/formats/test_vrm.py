"""Spring bones, node constraints, expressions and VRM animations, on small models."""

import json

import esper
import numpy as np
import pytest
from pyglm import glm
from support.avatars import animation, avatar
from support.characters import components, tick
from support.gltf_builder import GltfBuilder, keys
from support.importing import imported, put, validator_errors

import gambol
from gambol import SpringBones, SpringChain, SpringCollider


@pytest.fixture(autouse=True)
def runtime(tmp_path):
    (tmp_path / "Cheer.vrma").write_bytes(animation().glb())
    return gambol.install(asset_root=tmp_path)


def spawned(version=1, **options):
    entity = gambol.spawn(gambol.load_model(avatar(version).glb()), **options)
    return entity, *components(entity)[:2]


def place(animator, node):
    return np.array(animator.node_matrix(node)[3].xyz)


def with_tail(springs, **options):
    """Four nodes along +Z, 0.25 m apart."""
    builder = GltfBuilder()
    builder.chain("A", "B", "C", "D", parent=builder.node("Body"), translation=(0, 0, 0.25))
    entity = gambol.spawn(gambol.load_model(builder.glb()), **options)
    esper.add_component(entity, springs)
    return components(entity)[:2]


def test_a_chain_hangs_under_gravity_and_keeps_its_length():
    _, animator = with_tail(SpringBones(SpringChain("A", stiffness=0, gravity=1)))
    tick(1 / 60, 300)
    assert place(animator, "D") == pytest.approx([0, -0.75, 0.25], abs=1e-3)


@pytest.mark.parametrize("tail", [None, (1, -0.3, 0.5)])
def test_a_collider_holds_a_chain_up(tail):
    collider = SpringCollider("Body", 0.2, offset=(-1 if tail else 0, -0.3, 0.5), tail=tail)
    _, animator = with_tail(SpringBones(SpringChain("A", gravity=5, radius=0.05), colliders=[collider]))
    tick(1 / 60, 300)
    # VRM restores a bone's length after the push, which leaves it a little way in. Hanging free, it would be at 0.21.
    assert 0.23 < np.linalg.norm(place(animator, "B") - (0, -0.3, 0.5)) <= 0.25


def test_a_character_swings_alike_at_any_size():
    animators = [with_tail(SpringBones(SpringChain("A", gravity=(1, -1, 0))), scale=size)[1] for size in (1, 10)]
    tick(1 / 60, 10)
    assert place(animators[0], "D")[0] > 0.1
    assert place(animators[0], "D") == pytest.approx(place(animators[1], "D"), abs=1e-5)


def test_springs_start_at_rest_and_reset_is_for_a_teleport():
    transform, animator = with_tail(springs := SpringBones(SpringChain("A")))
    for x, resets, swings in (5, False, False), (50, True, False), (51, False, True):
        if resets:
            springs.reset()
        transform.position = x, 0, 0
        tick(1 / 60)
        assert (abs(place(animator, "D")[0]) > 1e-4) == swings


def test_springs_recover_from_a_size_of_zero_and_a_huge_tick():
    transform, animator = with_tail(SpringBones(SpringChain("A")))
    for size in 0, 1:
        transform.scale = size
        tick(1e6, 8)
        assert np.isfinite(animator.node_matrices).all()
    assert place(animator, "D") == pytest.approx([0, 0, 1], abs=1e-3)


def test_spawn_adds_the_files_springs_unless_told_not_to_and_removing_them_ends_the_swing():
    assert not esper.has_component(spawned(springs=False)[0], SpringBones)
    entity, _, animator = spawned()
    tick(0.5)
    assert place(animator, "Tail3")[1] < 0.8
    esper.remove_component(entity, SpringBones)
    tick(0)
    assert place(animator, "Tail3")[1] == pytest.approx(0.9)


def test_springs_and_expressions_rewind_and_save(runtime):
    _, _, animator = spawned(clip="Lower")
    animator.expressions["happy"] = 0.5
    tick(0.025, 3)
    snapshot, saved = runtime.snapshot(), json.dumps(animator.save())

    def play_on():
        tick(0.025, 3)
        return animator.node_matrices.tolist(), animator.morph_weights("Face").tolist()

    wanted = play_on()
    for go_back in lambda: runtime.restore(snapshot), lambda: animator.load(json.loads(saved)):
        animator.expressions["happy"] = 1
        animator.root_motion = True
        assert play_on() != wanted
        go_back()
        assert play_on() == wanted


def test_a_change_of_model_takes_the_new_ones_rig():
    entity, _, animator = spawned()
    esper.remove_component(entity, gambol.SkinnedMeshRenderer)
    for model in gambol.sample_model(), gambol.load_model(avatar(0).glb()):
        tick(0.1)
        animator.model = model
    animator.expressions["happy"] = 1
    tick(0.1)
    assert animator.morph_weights("Face").tolist() == [0.5, 0, 0]


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: SpringChain("A", drag=2), "drag"),
        (lambda: SpringChain(None), "root"),
        (lambda: SpringChain("A", gravity="down"), "gravity"),
        (lambda: SpringCollider("A", -1), "radius"),
        (lambda: SpringBones("A"), "SpringChain"),
        (lambda: SpringBones(colliders=["A"]), "SpringCollider"),
    ],
)
def test_bad_arguments_are_refused(make, words):
    with pytest.raises(gambol.ArgumentError, match=words):
        make()


def test_a_wrong_node_is_raised_by_the_next_tick():
    with pytest.raises(gambol.UnknownNameError, match="Body"):
        with_tail(SpringBones(SpringChain("Bod")))
        tick(0)


def test_constrained_nodes_follow_a_clip():
    _, _, animator = spawned(clip="Lower")
    tick(0.5)
    assert [animator.node(name).euler.z for name in ("Sleeve", "Twist")] == pytest.approx([-40, -20], abs=1e-2)
    toward = glm.normalize(glm.vec3(place(animator, "leftHand") - place(animator, "Pointer")))
    assert glm.distance(animator.node_matrix("Pointer")[0].xyz, toward) < 1e-5


@pytest.mark.parametrize(
    ("weights", "morphs"),
    [
        ({"blink": 0.5, "aa": 7}, [0, 0.5, 1]),
        ({"happy": 0.25, "blink": 1, "aa": 1}, [0.25, 0.75, 0]),
        ({"Wink": 0.5}, [0, 0, 0]),
        ({"Wink": 0.6, "happy": 1}, [1, 1, 0]),
    ],
)
def test_expressions_set_morphs_with_their_overrides(weights, morphs):
    _, _, animator = spawned()
    animator.expressions.update(weights)
    tick(0.1, 2)
    assert animator.morph_weights("Face").tolist() == morphs


def test_expressions_are_a_mapping_that_names_the_nearest():
    expressions = spawned(0)[2].expressions
    assert dict(expressions) == {"happy": 0, "Wink": 0} and "sad" not in expressions
    with pytest.raises(gambol.UnknownNameError, match='"happy"'):
        expressions["hapy"] = 1
    with pytest.raises(gambol.ArgumentError, match="happy"):
        expressions["happy"] = float("nan")


@pytest.mark.parametrize("how", ["entity", "animator", "mapping", "timeline", "curve"])
def test_an_expression_can_be_tweened_and_keyed(how):
    entity, _, animator = spawned()
    if how == "timeline":
        gambol.animate(entity, [gambol.Keyframe(time, {"expressions.happy": time}) for time in (0.0, 1.0)]).play()
    elif how == "curve":
        curve = gambol.Curve()
        for time in 0.0, 1.0:
            curve.keyframe(time).value("expressions[happy]", time, easing="Linear")
        esper.add_component(entity, player := gambol.CurvePlayer(curve, target=entity))
        player.run()
    elif how == "mapping":
        gambol.Tween.to(animator.expressions, "happy", 1, 1)
    else:
        gambol.Tween.to(entity if how == "entity" else animator, "expressions[happy]", 1, 1)
    tick(0.5)
    assert animator.expressions["happy"] == animator.morph_weights("Face")[0] == pytest.approx(0.5)


@pytest.mark.parametrize("version", [0, 1])
@pytest.mark.parametrize(
    "options", [{"clip": "Cheer.vrma"}, {"controller": {"States": [{"Name": "A", "Clip": "Cheer.vrma"}]}}]
)
def test_a_vrm_animation_plays_on_an_avatar(version, options):
    _, _, animator = spawned(version, **options)
    tick(0.9999)
    front = 1 if version else -1
    assert place(animator, "leftHand") == pytest.approx([0.15 * front, 1.85, 0.9 * front], abs=1e-3)
    assert animator.morph_weights("Face")[0] == pytest.approx(1 if version else 0.5, abs=1e-3)
    animator.expressions["happy"] = 0
    tick(0)
    assert animator.morph_weights("Face")[0] == 0
    del animator.expressions["happy"]
    animator.load(animator.save())
    assert animator.expressions["happy"] > 0.99


def test_a_vrm_animation_plays_on_any_humanoid_and_on_nothing_else():
    clip, model = gambol.load_model("Cheer.vrma").clip(0), gambol.sample_model()
    pose = model.sample(clip, [1])[0]
    arm = pose[model.node("LeftHand").index, 3, :3] - pose[model.node("LeftUpperArm").index, 3, :3]
    assert arm[1] > 0.99 * np.linalg.norm(arm)
    (box := GltfBuilder()).node("Box")
    with pytest.raises(gambol.ArgumentError):
        gambol.Animator(gambol.load_model(box.glb()), clip=clip)


def test_retarget_keeps_the_expressions_of_a_vrm_animation():
    clip = gambol.retarget(gambol.load("Cheer.vrma#Animation/0"), (animator := spawned()[2]).model)
    animator.play(clip)
    tick(0.5)
    assert animator.expressions["happy"] == pytest.approx(0.5) and clip.unmapped == ()


def test_a_mirrored_vrm_animation_plays_on_any_humanoid():
    clip = gambol.mirror(gambol.load("Cheer.vrma#Animation/0"))
    model = gambol.sample_model()
    pose = model.sample(clip, [1])[0]
    arm = pose[model.node("RightHand").index, 3, :3] - pose[model.node("RightUpperArm").index, 3, :3]
    assert arm[1] > 0.99 * np.linalg.norm(arm)


def grimace(weights):
    """A VRM animation that holds some expressions."""
    motion = animation()
    nodes = {name: motion.node(name) for name in weights}
    motion.clip(
        "Face", *(keys(nodes[name], "translation", {0: (x, 0, 0), 1: (x, 0, 0)}) for name, x in weights.items())
    )
    motion.json["extensions"]["VRMC_vrm_animation"]["expressions"] = {
        "custom": {name: {"node": node} for name, node in nodes.items()}
    }
    return gambol.load_model(motion.glb()).clip("Face")


def avatar_with(*names):
    face = avatar()
    face.json["extensions"]["VRMC_vrm"]["expressions"] = {"custom": {name: {} for name in names}}
    return gambol.load_model(face.glb())


def shown(model, **options):
    animator = components(gambol.spawn(model, **options))[1]
    tick(0.5)
    animator.load(json.loads(json.dumps(animator.save())), clips=[options["clip"]] if "clip" in options else [])
    return {name: weight for name, weight in animator.expressions.items() if weight}


@pytest.mark.parametrize("how", ["vrma", "retargeted", "saved", "state"])
@pytest.mark.parametrize(
    ("weights", "mirrored"),
    [
        ({"blinkLeft": 1, "lookRight": 0.5, "aa": 0.25}, {"blinkRight": 1, "lookLeft": 0.5, "aa": 0.25}),
        ({"blinkLeft": 1, "blinkRight": 0.5}, {"blinkLeft": 0.5, "blinkRight": 1}),
        ({"Sneer_L": 1, "Sneer_R": 0, "AllRight": 0.5}, {"Sneer_R": 1, "AllRight": 0.5}),
        ({"Sneer_L": 1}, {"Sneer_L": 1}),
    ],
)
def test_mirroring_swaps_the_expressions_of_the_two_sides(tmp_path, how, weights, mirrored):
    model = avatar_with("aa", "blinkLeft", "blinkRight", "lookLeft", "lookRight", "Sneer_L", "Sneer_R", "AllRight")
    clip = grimace(weights)
    if how == "retargeted":
        clip = gambol.retarget(clip, model)
    elif how != "vrma":
        gambol.save_model(tmp_path / "Saved.glb", model, [clip])
        model = gambol.load_model("Saved.glb")
        clip = model.clip("Face")
    if how == "state":
        assert shown(model, controller={"States": [{"Name": "A", "Clip": "Face", "Mirror": True}]}) == mirrored
    else:
        assert shown(model, clip=gambol.mirror(clip)) == mirrored


def test_a_mirrored_expression_that_the_avatar_lacks_is_left_out(tmp_path):
    model = avatar_with("aa", "blinkLeft")
    clip = grimace({"aa": 0.5, "blinkLeft": 1})
    gambol.save_model(tmp_path / "Saved.glb", model, [clip])
    saved = gambol.load_model("Saved.glb")
    assert shown(model, clip=gambol.mirror(clip)) == shown(saved, clip=gambol.mirror(saved.clip("Face"))) == {"aa": 0.5}


@pytest.mark.parametrize("version", [0, 1])
def test_a_merged_vrm_animation_keeps_its_expressions(tmp_path, version):
    source = avatar(version).save(tmp_path / "Avatar.glb")
    merged, _ = imported(source, tmp_path / "merged", "--merge", tmp_path / "Cheer.vrma", "--tolerance", "0.001")
    again, _ = imported(merged, tmp_path / "again", "--trim", "Cheer=0.25:")
    retargeted = gambol.retarget(gambol.load_model(again).clip("Cheer"), gambol.load_model(source))
    for path, clip, time in (merged, "Cheer", 0.5), (again, "Cheer", 0.25), (source, retargeted, 0.25):
        animator = components(gambol.spawn(gambol.load_model(path), clip=clip))[1]
        tick(time)
        assert animator.expressions["happy"] == pytest.approx(0.5)
        assert animator.morph_weights("Face")[0] == pytest.approx(0.5 if version else 0.25)
    assert validator_errors(merged, again) == {}


@pytest.mark.parametrize("name", ["0", "visible", "a/b~1"])
def test_an_expression_of_any_name_is_saved(tmp_path, name):
    face, motion = avatar(), animation()
    face.json["extensions"]["VRMC_vrm"]["expressions"]["custom"] = {name: {}}
    keyed = motion.json["extensions"]["VRMC_vrm_animation"]["expressions"]
    keyed["custom"] = {name: keyed["preset"]["happy"]}
    gambol.save_model(tmp_path / "Saved.glb", gambol.load_model(face.glb()), gambol.load_model(motion.glb()).clips)
    animator = components(gambol.spawn(gambol.load_model("Saved.glb"), clip="Cheer"))[1]
    tick(0.5)
    assert animator.expressions[name] == pytest.approx(0.5)


@pytest.mark.parametrize("version", [0, 1])
def test_an_avatar_imported_at_another_scale_swings_alike(tmp_path, version):
    builder = avatar(version)
    if not version:  # heavy enough to fall against its collider
        group = builder.json["extensions"]["VRM"]["secondaryAnimation"]["boneGroups"][0]
        group.update(center=-1, gravityPower=2, hitRadius=0.15)
        del group["stiffiness"]
    source = builder.save(tmp_path / "Avatar.glb")
    small, _ = imported(source, tmp_path / "small", "--scale", "0.1")
    animators = [components(gambol.spawn(gambol.load_model(path)))[1] for path in (source, small)]
    rest = place(animators[0], "Tail3")
    for ticks in 10, 60:
        tick(1 / 60, ticks)
        assert place(animators[1], "Tail3") * 10 == pytest.approx(place(animators[0], "Tail3"), abs=1e-3)
    assert np.linalg.norm(place(animators[0], "Tail3") - rest) > 0.1


def test_a_recording_holds_an_expression_once():
    entity, _, animator = spawned()
    animator.expressions["happy"] = 0.25
    with gambol.record(entity) as recording:
        tick(0.1, 3)
    animator.expressions.clear()
    animator.play(recording.clip)
    tick(0.15)
    assert animator.morph_weights("Face")[0] == 0.25


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        (("extensions", "VRMC_springBone", "springs", 0, "joints", 1, "node"), 0, "is not below"),
        (("extensions", "VRMC_springBone", "springs", 0, "center"), 999, "node 999 is out of range"),
        (("extensions", "VRMC_springBone", "springs", 0, "colliderGroups"), [7], "that the file lacks"),
        (("extensions", "VRMC_springBone", "springs"), "many", "is no list"),
        (("extensions", "VRMC_springBone", "colliders", 0, "shape"), {}, "no usable shape"),
        (("extensions", "VRMC_vrm", "expressions", "preset", "aa", "isBinary"), "yes", "expected bool"),
        (("extensions", "VRMC_vrm", "expressions", "preset", "aa", "morphTargetBinds", 0, "index"), 3, "morph target"),
        (("nodes", 1, "extensions"), {"VRMC_node_constraint": {"constraint": {"roll": {"source": 0}}}}, "roll axis"),
        (("nodes", 5, "extensions"), {"VRMC_node_constraint": {"constraint": {"rotation": {"source": 24}}}}, "circle"),
    ],
)
def test_a_damaged_part_is_left_out_and_listed(path, value, words):
    builder = avatar()
    assert gambol.load_model(builder.glb()).repairs == ()
    put(builder.json, path, value)
    model = gambol.load_model(builder.glb())
    assert len(model.repairs) == 1 and words in model.repairs[0]
    animator = components(gambol.spawn(model, clip="Lower"))[1]
    tick(0.1)
    assert np.isfinite(animator.node_matrices).all()
