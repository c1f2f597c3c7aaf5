import numpy as np
import pytest
from pyglm import glm
from support.rigs import make_channel, make_nodes

from gambol.engine.data.sampling import model_matrices, sample_channel
from gambol.engine.math import quaternions


def test_keys_are_held_outside_and_the_later_key_wins_a_cut():
    times, values = [1.5, 2.5, 2.5, 3], [[1], [2], [7], [8]]
    at = [0, 2, 2.5, 2.75, 9]
    assert sample_channel(make_channel(0, "weights", times, values), at).ravel().tolist() == [1, 1.5, 7, 7.5, 8]
    assert sample_channel(make_channel(0, "weights", times, values, "STEP"), at).ravel().tolist() == [1, 1, 7, 7, 8]


def test_cubic_keys_use_the_tangents_that_face_each_other():
    channel = make_channel(0, "weights", [0, 2], [[[9], [0], [4]], [[0], [1], [9]]], "CUBICSPLINE")
    assert sample_channel(channel, [-1, 1, 5]).ravel().tolist() == [0, 1.5, 1]


def test_rotations_turn_the_short_way_at_a_constant_rate():
    half = np.radians(80)
    channel = make_channel(0, "rotation", [0, 1], [(0, 0, 0, 3), (0, -np.sin(half), 0, -np.cos(half))])
    assert sample_channel(channel, [0.25])[0] == pytest.approx([0, np.sin(half / 4), 0, np.cos(half / 4)], abs=1e-7)


def test_quaternion_helpers_agree_with_matrices():
    a, b = quaternions.normalize(np.random.default_rng(1).normal(size=(2, 200, 4)))
    a[:4] = np.eye(4)
    ma, mb = quaternions.to_matrices(a), quaternions.to_matrices(b)
    assert quaternions.to_matrices(quaternions.multiply(a, b)) == pytest.approx(ma @ mb)
    assert quaternions.rotate(a, (1, 2, 3)) == pytest.approx(ma @ (1, 2, 3))
    assert np.abs((quaternions.from_matrices(ma * (-2, 3, 0.01)) * a).sum(-1)) == pytest.approx(1)
    for end in (mb[:, 0], -ma[:, 0]):
        assert quaternions.rotate(quaternions.between(ma[:, 0], end), ma[:, 0]) == pytest.approx(end, abs=1e-7)


def test_model_matrices_compose_parents_that_come_later_in_the_file():
    turn = glm.angleAxis(0.7, glm.normalize(glm.vec3(1, 2, 3)))
    nodes = make_nodes(("Tip", 1, (1, 0, 0), turn), ("Root", None, (0, 1, 0), turn, (1, 2, 3)))
    channels = [make_channel(1, "translation", [0, 1], [(0, 0, 0), (0, 0, 4)])]
    root = glm.translate(glm.vec3(0, 0, 2)) * glm.mat4_cast(turn) * glm.scale(glm.vec3(1, 2, 3))
    expected = root * glm.translate(glm.vec3(1, 0, 0)) * glm.mat4_cast(turn)
    assert model_matrices(nodes, channels, [0.5], [0])[0, 0] == pytest.approx(np.array(expected.to_list()).T, abs=1e-6)


def test_a_deep_chain_needs_no_recursion():
    nodes = make_nodes(*((f"N{n}", n - 1 if n else None, (0, 1, 0)) for n in range(1500)))
    assert model_matrices(nodes, [], [0], [1499])[0, 0, 1, 3] == 1500
