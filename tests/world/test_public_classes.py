"""Rules that every public class keeps. A new class or call joins them through `support/public_objects.py`."""

import copy
import dataclasses
import inspect
import math
import pickle
import re
from numbers import Real

import esper
import numpy as np
import pytest
from pyglm import glm
from support.public_objects import live_examples, numeric_calls

import gambol
import gambol.testing

pytestmark = pytest.mark.filterwarnings("ignore:Importing PyGLM")  # PyGLM pickles by its old name
PUBLIC = [getattr(gambol, name) for name in gambol.__all__]
CLASSES = [each for each in PUBLIC if isinstance(each, type)]
# No kernel points into these, and nothing is lost when one is given new contents.
REINITIALISABLE = {"AnimatorLayer", "Connection", "CurveKeyframe", "Instances", "Keyframe", "Spring"}
# A copy of a handle stands for the same thing.
HANDLES = {"Binding", "Connection"}
NOT_FINITE = math.nan, math.inf, -math.inf
# Where infinity has a meaning: for ever, and the end.
MAY_BE_INFINITE = {"repeat", "Timeline.jump.time", "Timeline.time"}


def next_checksum():
    esper.process(0.1)
    return gambol.install().checksum()


@pytest.fixture(scope="module")
def undisturbed():
    with gambol.testing.fresh_world():
        live_examples()
        return next_checksum()


def test_every_public_class_has_an_example():
    assert not set(CLASSES) - set(live_examples())


def test_init_cannot_run_again(undisturbed):
    for kind, thing in live_examples().items():
        is_ours = inspect.isfunction(kind.__init__) and not issubclass(kind, Exception)
        if is_ours and kind.__name__ not in REINITIALISABLE:
            parameters = inspect.signature(thing.__init__).parameters.values()
            needed = [each for each in parameters if each.default is each.empty and each.kind is not each.VAR_KEYWORD]
            with pytest.raises(gambol.ArgumentError, match=f"{kind.__name__} is constructed already"):
                thing.__init__(**{each.name: None for each in needed if each.kind is not each.VAR_POSITIONAL})
    assert next_checksum() == undisturbed


def parts_of(thing):
    slots = [name for base in type(thing).__mro__ for name in vars(base).get("__slots__", ()) if name[:2] != "__"]
    return [getattr(thing, name, None) for name in [*slots, *getattr(thing, "__dict__", ())]]


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))])
def test_a_copy_shares_nothing_that_can_change_or_else_is_refused(duplicate, undisturbed):
    for kind, thing in live_examples().items():
        try:
            twin = duplicate(thing)
        except (TypeError, AttributeError, pickle.PicklingError):  # the last two for the test's own lambdas
            assert not dataclasses.is_dataclass(kind), kind
            continue
        assert type(twin) is kind
        is_frozen = dataclasses.is_dataclass(kind) or issubclass(kind, frozenset)
        if twin is not thing and not is_frozen and kind.__name__ not in HANDLES:
            shared = [each for each in parts_of(thing) if any(each is other for other in parts_of(twin))]
            assert all(isinstance(each, Real | str | tuple | None) for each in shared), kind
    assert next_checksum() == undisturbed


def test_copies_of_plain_objects_lead_their_own_lives():
    examples = live_examples()
    values, curve, group = (examples[kind] for kind in (gambol.Values, gambol.Curve, gambol.Group))
    for duplicate in copy.copy, copy.deepcopy:
        twin = duplicate(values)
        twin.charge = 0.5
        duplicate(curve).keyframe(20)
        duplicate(group).add({})
        assert (twin.percent, values.percent, curve.duration, len(group)) == (50, 0, 9, 2)


def spoiled(value, bad):
    """A value of the same shape with one bad number, or None if it holds no numbers."""
    if isinstance(value, glm.quat):
        return glm.quat(bad, 0, 0, 0)
    if isinstance(value, Real):
        return None if isinstance(value, bool) else bad
    if isinstance(value, glm.vec3 | np.ndarray) or (type(value) is tuple and value and isinstance(value[0], float)):
        array = np.array(value, float)
        array.flat[-1] = bad
        return array
    return None


def is_refused(action, *args, **kwargs):
    try:
        action(*args, **kwargs)
    except gambol.GambolError:
        return True
    return False


def test_no_property_takes_a_number_that_is_not_finite():
    accepted = []
    for kind, thing in live_examples().items():
        for name, member in inspect.getmembers(kind, lambda member: isinstance(member, property) and member.fset):
            is_number = re.search(r"\bfloat\b", str(member.fset.__annotations__)) and getattr(thing, name) is None
            for bad in NOT_FINITE:
                value = bad if is_number else spoiled(getattr(thing, name), bad)
                place = f"{kind.__name__}.{name}"
                if value is not None and not (bad == math.inf and place in MAY_BE_INFINITE):
                    accepted += [] if is_refused(setattr, thing, name, value) else [f"{place} = {bad}"]
    assert not accepted
    esper.process(0.1)


def floats_of(function):
    parameters = inspect.signature(function).parameters.values()
    return [each.name for each in parameters if re.fullmatch(r"(<class ')?float\b.*", str(each.annotation))]


def test_no_call_takes_a_number_that_is_not_finite():
    accepted = []
    for call in numeric_calls(live_examples()):
        call()
        for bad in NOT_FINITE:
            arguments = {name: spoiled(value, bad) for name, value in call.keywords.items()}
            for name, value in (arguments | dict.fromkeys(floats_of(call.func), bad)).items():
                place = f"{call.func.__qualname__}.{name}"
                if value is not None and not (bad == math.inf and {name, place} & MAY_BE_INFINITE):
                    accepted += [] if is_refused(call, **{name: value}) else [f"{place} = {bad}"]
    assert not accepted
    esper.process(0.1)


def test_every_public_call_that_takes_a_float_is_tried():
    records = gambol.Event, gambol.StateChange, gambol.RootDelta  # that only Gambol makes
    made_by_others = gambol.Clip, gambol.RetargetedClip, gambol.CurveKeyframe
    functions = [each for each in PUBLIC if inspect.isfunction(each)]
    functions += [
        kind for kind in CLASSES if inspect.isfunction(kind.__init__) and kind not in records + made_by_others
    ]
    for kind in CLASSES:
        members = [getattr(kind, name) for name in dir(kind) if not name.startswith("_")]
        functions += [each for each in members if inspect.isfunction(each) or inspect.ismethod(each)]
    tried = {call.func.__qualname__ for call in numeric_calls(live_examples())}
    untried = {each.__qualname__ for each in functions if floats_of(each)} - tried
    assert not untried
