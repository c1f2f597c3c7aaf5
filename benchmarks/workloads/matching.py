"""Motion matching on captured locomotion, against a crossfade of the same model."""

from collections.abc import Iterator

import esper
import numpy as np
from harness.figures import Figure
from harness.shared import shared_file
from harness.timing import once, race
from harness.worlds import DT, World

import gambol
from workloads.real_models import UAL, crossfading_crowd

COUNT = 100
_QUIET = {"ToSpine": None}  # the same result, without a warning for each take
_TICKS = 60  # in one measurement, so that it holds its share of searches
_SPEEDS = (0, 1.3, 1.3, 4.5)
_SECONDS_A_CHANGE = 3  # on average, for each character


def motion_matching() -> Iterator[Figure]:
    model = gambol.load_model(shared_file(UAL))
    takes = [gambol.load_model(path).clips[0] for path in sorted(shared_file("mocap").glob("*.bvh"))]
    clips = [gambol.retarget(take, onto=model, mapping=_QUIET) for take in takes]
    match = {"Clips": clips, "Velocity": ["VX", "VZ"], "Mirror": True}
    controller = {"Parameters": {"VX": 0, "VZ": 0}, "States": [{"Name": "Move", "Match": match}]}
    build = once(lambda: gambol.prepare(model, controller=controller))
    random = np.random.default_rng(1)

    with crossfading_crowd(model, COUNT, "palette") as plain, World() as matched:
        entities = [gambol.spawn(model, controller=controller, skinning="palette") for _ in range(COUNT)]
        feet = gambol.FootPlant(0)
        for entity, animator in zip(entities, matched.every(gambol.Animator), strict=True):
            animator.root_motion = True
            esper.add_component(entity, gambol.IK(feet))
        crowd = matched.runtime.crowd(entities)
        wanted = np.zeros(COUNT, complex)

        def steered_tick() -> float:
            """The mean of a second of ticks, in which some characters change course at each."""
            matched.enter()
            total = 0.0
            for _ in range(_TICKS):
                changes = random.random(COUNT) < DT / _SECONDS_A_CHANGE
                wanted[changes] = (random.choice(_SPEEDS, COUNT) * np.exp(2j * np.pi * random.random(COUNT)))[changes]
                crowd.set("VX", np.real(wanted))
                crowd.set("VZ", np.imag(wanted))
                total += once(lambda: esper.process(DT))
            return total / _TICKS

        for _ in range(2 * _SECONDS_A_CHANGE):
            steered_tick()
        ours, theirs = race(steered_tick, plain.seconds, rounds=15)
        note = f"{sum(clip.duration for clip in clips):.0f} s of capture and its mirror image, built in {build:.1f} s"
        matched.assert_moving()
        assert np.median(np.linalg.norm(crowd.positions(), axis=1)) > 3, "the characters have not gone anywhere"
    workload = f"Motion matching with FootPlant, each of {COUNT:,}"
    yield Figure(workload, ours / COUNT, "a crossfade", theirs / COUNT, target=10, note=note)
