"""Motion matching on four minutes of captured locomotion, along random courses."""

import re
import runpy
import shutil
import sys
from functools import cache

import esper
import numpy as np
import pytest
from PIL import Image
from support.characters import components, tick
from support.shared import CHECKOUT, conformance_model, shared_file
from support.steering import match_state, matcher, matching, random_course, steer, travel

import gambol
from gambol.components.world.characters import CharacterRegistry
from gambol.engine.matching.search import FEATURES

WALK, RUN, SPRINT = 1.3, 4.0, 5.0


@cache
def with_capture(name):
    model = gambol.load_model(conformance_model(name))
    takes = [gambol.load_model(path).clips[0] for path in sorted(shared_file("mocap").glob("*.bvh"))]
    return model, [gambol.retarget(take, onto=model) for take in takes]


def mannequin():
    return with_capture("QuaterniusUAL")


@cache
def fastest_joint():
    """In the capture, from one of its frames to the next."""
    model, clips = mannequin()
    runs = [model.sample(clip, np.arange(0, clip.duration, 1 / 30)) for clip in clips if "Run" in clip.name]
    return 30 * max(np.linalg.norm(np.diff(run[:, :, 3, :3], axis=0), axis=2).max() for run in runs)


def crowd_of(count, scale=1, **keys):
    model, clips = mannequin()
    controller = matching(match_state(clips, Mirror=True, **keys))
    options = {"plant": True, "scale": scale, "skinning": "palette"}
    return [matcher(model, controller, rotation=(0, 77 * number, 0), **options)[0] for number in range(count)]


@pytest.mark.parametrize(("rate", "scale", "seconds"), [(60, 1, 60), (30, 1, 60), (144, 1, 20), (60, 2, 20)])
def test_it_goes_where_it_is_steered_on_planted_feet_and_no_joint_jumps(rate, scale, seconds):
    model, _ = mannequin()
    gaits = [[WALK], [WALK], [RUN], [RUN], [SPRINT], [SPRINT], [WALK, RUN], [WALK, SPRINT], [2.5]]
    courses = [random_course([rate, scale, n], np.multiply(speeds, scale), seconds) for n, speeds in enumerate(gaits)]
    journeys = travel(crowd_of(len(gaits), scale), courses, rate, range(len(model.nodes)))
    errors, drifts = journeys.velocity_errors()
    assert errors.max() < 0.25 and drifts.max() < 0.05 * scale
    assert journeys.heading_errors(strafing=False).max() < 20
    speeds = journeys.joint_speeds() / scale
    assert speeds.max() < fastest_joint()

    toes = journeys.joints[:, :, [model.humanoid["leftToes"], model.humanoid["rightToes"]]] / scale
    slides = np.linalg.norm(np.diff(toes[..., ::2], axis=0), axis=3) * rate
    is_planted = (toes[1:, ..., 1] < 0.025) & journeys.wanted[1:, :, :2].any(axis=2, keepdims=True)
    assert max(np.median(slides[:, each][is_planted[:, each]]) for each in range(len(gaits))) < 0.03


def trace(entities, courses, *bones):
    """The (ticks, characters, bones, 3) world positions of some of the mannequin's bones, at 60 ticks a second."""
    return travel(entities, courses, 60, [mannequin()[0].humanoid[bone] for bone in bones]).joints


@pytest.mark.parametrize("speed", [WALK, SPRINT])
def test_a_planted_toe_neither_bobs_nor_sinks(speed):
    courses = [random_course(seed, [speed], 30) for seed in range(6)]
    toes = trace(crowd_of(6), courses, "leftToes", "rightToes")
    is_planted = (toes[1:, ..., 1] < 0.025) & np.repeat(np.stack(courses, 1)[..., :1] != 0, 30, axis=0)[1:]
    assert np.median(np.linalg.norm(np.diff(toes, axis=0), axis=3)[is_planted]) * 60 < 0.03
    assert toes[..., 1].min() > -0.01


@pytest.mark.parametrize(("name", "speed"), [("QuaterniusUAL", WALK), ("KayKitKnight", 0.6)])
def test_a_walk_keeps_a_foot_down_though_the_captured_floor_slopes_and_large_feet_hop(name, speed):
    model, clips = with_capture(name)
    walks = [clip for clip in clips if "B3_Walk" in clip.name]
    entity, _, _ = matcher(model, matching(match_state(walks)), skinning="palette")
    nodes = [model.humanoid[side + part] for side in ("left", "right") for part in ("Foot", "Toes")]
    at_rest = [gambol.Animator(model).node_matrix(node)[3].y for node in nodes]
    heights = travel([entity], [np.tile((0, speed, 0), (20, 1))], 60, nodes).joints[:, 0, :, 1] - at_rest
    assert np.percentile(heights.min(axis=1), 90) < 0.01


def test_after_a_run_it_steps_into_its_stance_and_stands_calmly():
    courses = [np.array([(0, RUN, 0)] * (4 + n) + [(0, 0, 0)] * (26 - n)) for n in range(8)]
    joints = trace(crowd_of(8), courses, "leftFoot", "rightFoot", "leftUpperArm", "rightUpperArm")[-360:]
    stance, shoulders = joints[:, :, 0] - joints[:, :, 1], joints[:, :, 2] - joints[:, :, 3]
    assert np.sum(stance * shoulders, axis=2).min() / np.linalg.norm(shoulders, axis=2).max() > 0.1
    assert np.degrees(np.ptp(np.arctan2(shoulders[..., 2], shoulders[..., 0]), axis=0)).max() < 5


def test_with_a_facing_it_walks_sideways_and_backwards():
    courses = [random_course(seed, [WALK], 40) for seed in range(8)]
    journeys = travel(crowd_of(8, Facing="Facing"), courses, 30)
    errors, drifts = journeys.velocity_errors()
    assert errors.max() < 0.25 and drifts.max() < 0.05
    assert np.median(journeys.heading_errors(strafing=True)) < 5


def test_a_hundred_characters_search_in_turns_and_replay_bit_for_bit():
    entities, runtime = crowd_of(100), gambol.install()
    courses = [random_course(seed, [WALK, RUN], 4) for seed in range(100)]
    travel(entities, [course[:3] for course in courses], 60)
    snapshot, runs = runtime.snapshot(), []
    for threads in (1, 2):
        runtime.restore(snapshot)
        runtime.threads = threads
        joints = travel(entities, [course[3:] for course in courses], 60, ["DEF-hand.L", "DEF-toe.R"]).joints
        runs.append((runtime.checksum(), joints.tobytes()))
    assert runs[0] == runs[1]
    ages = [float(re.search(r"([\d.]+) s ago", components(entity)[1].explain())[1]) for entity in entities]
    assert np.histogram(ages, 6, (0, 0.1))[0].max() < 25


def test_the_search_finds_the_frame_that_trying_every_one_finds():
    (entity,) = crowd_of(1)
    animator = components(entity)[1]
    database, state = animator._instance.database_of(0), animator._instance.matcher(0)
    candidates = database.features.array.reshape(-1, FEATURES)[database.candidates.array].astype(np.float64)
    clips = database.clips.array[database.candidates.array]
    ratios = []
    for x, z, _ in random_course(0, [WALK, RUN], 30):
        steer(animator, x, z)
        for _ in range(60):
            clip, pose_share = state.clip, state.pose_share
            tick(1 / 120)
            # Frames near the present one are skipped, and a pose counts for less at rest or astray.
            if state.since_jump <= 1 / 120 and state.clip != clip and pose_share == 1 and (x or z):
                query = animator._world.service(CharacterRegistry).scratch.workspace.query.array[:FEATURES]
                least = ((candidates[clips != clip] - query) ** 2).sum(axis=1).min()
                ratios.append((state.log.pose_cost + state.log.trajectory_cost) / least)
    assert len(ratios) > 15 and ratios == pytest.approx([1] * len(ratios), abs=1e-5)


def test_a_heavier_pose_jumps_less_often():
    def jumps(**weights):
        esper.switch_world(str(weights))
        animator, count = components(crowd_of(1, Weights=weights)[0])[1], 0
        for x, z, _ in random_course(1, [WALK, RUN], 30):
            steer(animator, x, z)
            count += sum(tick(0.1) or "It jumped" in animator.explain() for _ in range(5))
        return count

    assert jumps(Pose=4) < 0.7 * jumps(Trajectory=4)


def test_standing_and_swaying_are_too_little_data():
    model, clips = mannequin()
    with pytest.raises(gambol.AssetError, match="none of its clips travels"):
        matcher(model, matching(match_state([clip for clip in clips if "Sway" in clip.name or "Look" in clip.name])))


@pytest.mark.parametrize("rig", ["KayKitKnight", "KenneyCharacter"])
def test_the_example_takes_a_folder_of_takes_and_a_humanoid(rig, tmp_path, monkeypatch, capsys):
    for name in ("B1_StandToWalk", "C01_StandToRun", "C02_RunToStand", "C03_Run", "C17_RunTurnAround"):
        shutil.copy(shared_file(f"mocap/Male1_{name}.bvh"), tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["motion_matching.py", ".", str(conformance_model(rig))])
    runpy.run_path(CHECKOUT / "examples" / "motion_matching.py", run_name="__main__")
    wanted, reached = np.array(re.findall(r"Wanted ([\d.]+) .* reached ([\d.]+)", capsys.readouterr().out), float).T
    assert len(wanted) == 6 and reached == pytest.approx(wanted, rel=0.25, abs=0.05)
    with Image.open("motion_matching.gif") as film:
        assert film.n_frames > 250
