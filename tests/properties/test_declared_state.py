"""A field added to an animation or to one of its rows is rewound and hashed with no further code."""

import ctypes
from types import SimpleNamespace

import esper
import pytest

import gambol
from gambol import Keyframe
from gambol.engine.tracks.mixing import MixState
from gambol.engine.tracks.playhead import TrackClock
from gambol.engine.tracks.sampler import SamplerState

FRAMES = [Keyframe(0, {"x": 0}), Keyframe(1, {"x": 1}, events={"End": ()})]


def tween(thing):
    return gambol.Tween.to(thing, "x", 1, 1).then(2, 1)


def spring(thing):
    return gambol.spring(thing, "x", 1)


def timeline(thing):
    made = gambol.animate(thing, FRAMES)
    made.play()
    return made


def player(thing):
    curve = gambol.Curve()
    curve.keyframe(0).value("x", 0).keyframe(1).value("x", 1)
    esper.create_entity(made := gambol.CurvePlayer(curve, target=thing))
    made.run()
    return made


def curve_playback(thing):
    return player(thing)._playback


def started(make):
    made = make(SimpleNamespace(x=0.0))
    esper.process(0.1)
    return made


every_kind = pytest.mark.parametrize("make", [tween, spring, timeline, player, curve_playback])


@every_kind
@pytest.mark.parametrize(("before", "after"), [(1, 2), (0.5, None), (False, True), ("a", "b"), ((1, (2,)), (1, (3,)))])
def test_a_new_attribute_is_rewound_and_counts_in_the_checksum(runtime, make, before, after):
    animation = started(make)
    animation._added_later = before
    snapshot, checksum = runtime.snapshot(), runtime.checksum()
    animation._added_later = after
    assert runtime.checksum() != checksum
    runtime.restore(snapshot)
    assert (animation._added_later, runtime.checksum()) == (before, checksum)


@every_kind
def test_a_new_attribute_that_is_an_object_is_rewound(runtime, make):
    animation = started(make)
    animation._added_later = before = object()
    snapshot = runtime.snapshot()
    animation._added_later = object()
    runtime.restore(snapshot)
    assert animation._added_later is before


def test_a_new_number_of_a_stopped_timeline_is_rewound(runtime):
    stopped = gambol.animate(SimpleNamespace(x=0.0), FRAMES)
    stopped._added_later = 1
    snapshot = runtime.snapshot()
    stopped._added_later = 2
    runtime.restore(snapshot)
    assert stopped._added_later == 1


@every_kind
def test_no_attribute_is_a_container_whose_changes_a_shallow_copy_would_miss(make):
    constant_or_cache = {"curve_tracks", "by_name", "_key_times", "_by_codec"}
    containers = {name for name, value in vars(started(make)).items() if isinstance(value, list | dict | set)}
    assert containers <= constant_or_cache


def flipping_each_field(row):
    for name, offset in row.offsets.items():
        ctypes.c_uint8.from_address(row.address + offset).value ^= 1
        yield name


@pytest.mark.parametrize(
    ("make", "kind"),
    [(tween, TrackClock), (tween, SamplerState), (timeline, SamplerState), (curve_playback, TrackClock)],
)
def test_every_field_of_a_declared_row_is_rewound_and_counts_in_the_checksum(runtime, make, kind):
    (row,) = (each for each in started(make)._rows() if isinstance(each, kind))
    snapshot, checksum, before = runtime.snapshot(), runtime.checksum(), bytes(row)
    for name in flipping_each_field(row):
        assert runtime.checksum() != checksum, name
        runtime.restore(snapshot)
        assert (bytes(row), runtime.checksum()) == (before, checksum), name


def test_every_field_of_a_mix_is_rewound(runtime):
    (mix,) = started(player)._mixer.mixes.rows
    assert isinstance(mix.state, MixState)
    snapshot, before = runtime.snapshot(), bytes(mix.state)
    for name in flipping_each_field(mix.state):
        runtime.restore(snapshot)
        assert bytes(mix.state) == before, name
