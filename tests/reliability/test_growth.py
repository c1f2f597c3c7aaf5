"""What must stay shared, or be let go, however much of it a game makes. `benchmarks` has the times."""

import gc
import os
import shutil
import weakref

import esper
import pytest
from support.shared import shared_file

import gambol


def animator(**options):
    return esper.component_for_entity(gambol.spawn(gambol.sample_model(), **options), gambol.Animator)


def machine(number):
    return {"Parameters": {"P": number}, "States": [{"Name": "Only", "Clip": "Walk"}]}


def test_any_number_of_controllers_in_use_are_each_compiled_once():
    first = [animator(controller=machine(number), skinning="palette") for number in range(100)]
    second = [animator(controller=machine(number), skinning="palette") for number in range(100)]
    assert [each._instance.graph for each in first] == [each._instance.graph for each in second]


def test_controllers_that_are_used_in_turn_stop_being_compiled():
    model = gambol.load_model(shared_file("conformance/models/Fox/Fox.glb").read_bytes())

    def graphs():
        gc.collect()
        return [
            weakref.ref(gambol.Animator(model, controller=machine(-number))._instance.graph) for number in range(80)
        ]

    for _ in range(4):
        kept = graphs()
    gc.collect()
    assert all(each() for each in kept)


def test_a_reload_lets_the_last_one_go(tmp_path):
    runtime = gambol.install()
    path = shutil.copy(shared_file("conformance/models/Fox/Fox.glb"), tmp_path)
    gambol.spawn(gambol.load_model(path), clip="Run")
    versions = []
    for export in range(1, 5):
        os.utime(path, (export, export))
        assert runtime.reload().entities
        versions.append(weakref.ref(gambol.load_model(path)))
        esper.process(0.1)
    gc.collect()
    assert [each() is not None for each in versions] == [False, False, False, True]


def test_many_added_events_all_fire_in_order():
    runtime = gambol.install()
    walker = animator(clip="Walk")
    for number in range(50, 0, -1):
        walker.add_event("Walk", number / 100, "step", number)
    esper.process(0.505)
    assert [event.args[0] for event in runtime.events] == list(range(1, 51))


@pytest.mark.parametrize("selector", ["#lamp", "#lampTransform", ".lit", "Identity.lit", "#2", "Transform[scale.x=2]"])
def test_a_player_follows_entities_into_and_out_of_its_selector(selector):
    gambol.install()
    curve = gambol.Curve("rise")
    curve.keyframe(0).value("position.y", 0.0)
    curve.keyframe(10).value("position.y", 10.0)
    esper.create_entity(player := gambol.CurvePlayer(curve, selector=selector))
    player.run()
    esper.process(1)
    lamp = esper.create_entity(transform := gambol.Transform(scale=2), gambol.Identity("lamp", "lit"))
    esper.process(1)
    assert transform.position.y == pytest.approx(2)
    esper.delete_entity(lamp)
    esper.process(1)
    assert transform.position.y == pytest.approx(2)
