"""How far a planted foot slides in a synced blend, when the entity moves at the blend's speed."""

import numpy as np
import pytest
from support.characters import animator_of, point, tick
from support.shared import conformance_model

import gambol
from gambol.engine.pose.gait import ground_speed

DT = 1 / 120


def flat_under_the_body(height, ahead):
    """The middle of the backward stroke, within 1 cm of its lowest. Before and after, the foot rolls on heel or toe."""
    middle = (np.diff(ahead) < 0) & (np.abs(ahead[1:] - (ahead.max() + ahead.min()) / 2) < np.ptp(ahead) / 4)
    return middle & (height[1:] < height[1:][middle].min() + 0.01)


def from_landing_to_lifting(height, ahead):
    """The Knight's own walk halves its ankle's speed within a step, so only its net slide can be small."""
    return (np.diff(ahead) < 0) & (height[1:] < height.min() + 0.15 * np.ptp(height))


def slides(source, clips, foot, is_planted, **sync):
    """Shares of the speed, from a stroll at half the walk's to the run's."""
    model = gambol.load_model(conformance_model(source)) if source else gambol.sample_model()
    walk, run = (ground_speed(model.clip(name), model) for name in clips[1:])
    points = [{"Clip": name, "X": x} for name, x in zip(clips, (0, walk, run), strict=True)]
    states = [{"Name": "Move", "Blend": {"X": "Speed", "Clips": points, **sync}}]
    speeds = [0.5 * walk, 0.75 * walk, *np.interp((0, 0.125, 0.25, 0.5, 0.75, 1), (0, 1), (walk, run))]
    crowd = [animator_of(model, controller={"Parameters": {"Speed": speed}, "States": states}) for speed in speeds]
    places = []
    for _ in range(480):
        tick(DT)
        places.append([point(animator, foot) for animator in crowd])
    found = []
    for speed, (_, height, ahead) in zip(speeds, np.transpose(places, (1, 2, 0)), strict=True):
        found.append(abs(np.diff(ahead)[is_planted(height, ahead)].mean() / DT + speed) / speed)
    return found


@pytest.mark.parametrize(
    ("source", "clips", "foot", "is_planted"),
    [
        (None, ("Idle", "Walk", "Run"), "LeftFoot", flat_under_the_body),
        ("QuaterniusUAL", ("Idle_Loop", "Walk_Loop", "Jog_Fwd_Loop"), "DEF-foot.L", flat_under_the_body),
        ("KayKitKnight", ("Idle", "Walking_A", "Running_A"), "foot.l", from_landing_to_lifting),
    ],
    ids=["sample", "mannequin", "knight"],
)
def test_a_planted_foot_slides_at_under_a_tenth_of_the_speed_from_a_stroll_to_a_run(source, clips, foot, is_planted):
    assert max(slides(source, clips, foot, is_planted, Sync="Feet")) < 0.1


def test_blended_by_phase_a_stroll_slides_at_about_half_its_speed():
    assert slides(None, ("Idle", "Walk", "Run"), "LeftFoot", flat_under_the_body)[0] > 0.4
