"""What a worker process needs can be sent to it."""

import pickle

import pytest
from support.characters import animator_of, event, state, tick
from support.shared import conformance_model, conformance_names

import gambol

pytestmark = pytest.mark.filterwarnings("ignore:Importing PyGLM")  # PyGLM pickles by its old name


def sent(thing):
    return pickle.loads(pickle.dumps(thing))


def assert_play_alike(*animators):
    tick(0.3)
    poses = [[each.node_matrix(node.index) for node in each.model.nodes[:50]] for each in animators]
    assert poses[0] == poses[1]


@pytest.mark.parametrize("name", conformance_names())
def test_every_kind_of_model_pickles_also_once_it_has_played(name):
    model = gambol.load_model(conformance_model(name))
    clip = 0 if model.clips else None
    assert_play_alike(animator_of(model, clip=clip), animator_of(sent(model), clip=clip))


@pytest.mark.parametrize("make", [lambda clip, _: clip, lambda clip, _: gambol.mirror(clip), gambol.retarget])
def test_every_kind_of_clip_pickles(make):
    model = gambol.sample_model()
    clip = make(model.clip("Wave"), model)
    assert_play_alike(animator_of(model, clip=clip), animator_of(model, clip=sent(clip)))


def test_a_controller_pickles_and_stays_read_only():
    model = gambol.sample_model()
    walk = state("Walk", Mirror=True, Events=[event(0.1, "Step", {"foot": ["left"]})])
    layers = [{"Name": "Upper", "Mask": {"Chest": 0.5}, "States": [walk]}]
    original = animator_of(model, controller=gambol.sample_controller() | {"Layers": layers})
    assert_play_alike(original, animator_of(model, controller=(twin := sent(original.controller))))
    with pytest.raises(TypeError):
        twin.parameters["Speed"] = 1
