"""A replay never differs: a restore undoes everything, order depends on entities alone, and checksums see all."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import esper
import pytest
from support.characters import animator_of, components, sliders, state, tick, way

import gambol
from gambol import Keyframe, Tween

MODEL = sliders(A=0, B=10, Go={0: 0, 1: 1})


def ramp(last, name="position[x]"):
    curve = gambol.Curve()
    curve.keyframe(0).value(name, 0).keyframe(1).value(name, last)
    return curve


def replayed(play, undo=lambda: None):
    """What `play` gives and the checksum after it, which must be the same after a restore."""
    runtime, results = gambol.install(), []
    snapshot = runtime.snapshot()
    for _ in range(3):
        results.append((play(), runtime.checksum()))
        undo()
        runtime.restore(snapshot)
    assert results[1:] == results[:-1]
    return results[0][0]


@pytest.mark.parametrize("is_component", [False, True])
def test_a_restore_undoes_what_was_done_to_a_finished_tween(is_component):
    gambol.install()
    entity = esper.create_entity(place := gambol.Transform())
    tween = Tween("position[x]", 1, 1) if is_component else Tween.to(entity, "position[x]", 1, 1)
    if is_component:
        esper.add_component(entity, tween)
    tick(2)

    def play():
        before = tween.done, tween.cancelled, tween.paused, tween.speed
        tween.speed *= 2
        tween.then(5, 1)
        tick(0.25)
        tween.pause()
        return before, place.position.x

    assert replayed(play) == ((True, False, False, 1), 3)


def test_a_restore_undoes_what_was_done_to_components_that_were_on_no_entity():
    gambol.install()
    slot, anchor = esper.create_entity(gambol.Identity()), gambol.spawn(MODEL)
    place, animator = gambol.Transform((1, 0, 0)), gambol.Animator(MODEL, clip="Go")
    look, rise = gambol.LookAt("Box", (0, 0, 1)), Tween("position[y]", 4, 1)
    player, attachment = gambol.CurvePlayer(ramp(8)), gambol.Attachment(anchor, "Box")
    player.run()
    parts = [place, animator, gambol.IK(look), rise, player, attachment]

    def play():
        place.position.x += 1
        look.weight /= 2
        attachment.inherit_scale = not attachment.inherit_scale
        rise.then(0, 1)
        for part in parts:
            esper.add_component(slot, part)
        tick(0.25)
        seen = tuple(place.position), animator.time, look.weight, player.time, attachment.inherit_scale
        animator.play("B")
        animator.root_motion = True
        return seen

    def undo():
        for part in parts:
            esper.remove_component(slot, type(part))

    assert replayed(play, undo) == ((2, 1, 0), 0.25, 0.5, 0.25, False)


def on_a_loading_thread(make):
    with ThreadPoolExecutor(1) as loader:
        return loader.submit(make).result()


def in_another_world(make):
    name = esper.current_world
    esper.switch_world("other")
    made = make()
    esper.switch_world(name)
    return made


@pytest.mark.parametrize("stays_on", [False, True])
@pytest.mark.parametrize("elsewhere", [on_a_loading_thread, in_another_world])
def test_a_pool_that_was_made_elsewhere_rewinds_once_it_has_been_used(elsewhere, stays_on):
    def make():
        return gambol.Transform(), gambol.Animator(MODEL, clip="Go"), gambol.IK(gambol.LookAt("Box", (0, 0, 1)))

    runtime, slot = gambol.install(), esper.create_entity()
    (place, animator, ik), (unused, *_) = elsewhere(make), elsewhere(make)
    snapshot = runtime.snapshot()
    place.position.x = unused.position.x = ik.constraints[0].weight = 0.5
    for part in place, animator, ik:
        esper.add_component(slot, part)
    tick(0.25)
    if not stays_on:
        esper.delete_entity(slot, immediate=True)
    runtime.restore(snapshot)
    assert (place.position.x, animator.time, ik.constraints[0].weight, unused.position.x) == (0, 0, 1, 0.5)


def test_a_restore_leaves_the_spare_components_of_another_world_alone():
    runtime, name = gambol.install(), esper.current_world
    moved = gambol.Transform()
    esper.switch_world("other")
    spare = gambol.Transform()
    esper.switch_world(name)
    snapshot = runtime.snapshot()
    esper.switch_world("other")
    esper.create_entity(moved)
    gambol.install(), tick(0)
    spare.position = moved.position = (1, 1, 1)
    esper.switch_world(name)
    runtime.restore(snapshot)
    assert spare.position.x == moved.position.x == 1


def test_a_snapshot_keeps_no_spare_component_alive():
    spares = [gambol.Transform(), gambol.Animator(MODEL), gambol.LookAt("Box", (0, 0, 1))]
    references = [*map(weakref.ref, spares)]
    snapshot = gambol.install().snapshot()
    spares.clear()
    gc.collect()
    assert [each() for each in references] == [None] * 3
    gambol.install().restore(snapshot)


def test_snapshots_do_not_hand_a_deleted_worlds_spares_on_to_each_other():
    class Level:
        def __init__(self):
            self.plant = gambol.FootPlant(self.height_at)

        def height_at(self, points):
            return points[:, 0]

    runtime, level = gambol.install(), in_another_world(Level)
    reference, snapshot = weakref.ref(level), runtime.snapshot()
    esper.delete_world("other")
    del level
    snapshot = runtime.snapshot()
    gc.collect()
    assert reference() is None
    runtime.restore(snapshot)


class Brain:
    def __init__(self, heard):
        self.heard = heard

    def on_start(self, entity):
        self.entity = entity
        self.heard.append(f"start {entity}")

    def on_update(self, dt):
        self.heard.append(self.entity)


def test_undoing_a_death_neither_starts_scripts_again_nor_changes_their_order():
    gambol.install()
    heard = []
    first, _ = (esper.create_entity(gambol.Identity(), gambol.Scripts(Brain(heard))) for _ in range(2))
    scripts = esper.component_for_entity(first, gambol.Scripts)
    tick(0.1)

    def play():
        heard.clear()
        tick(0.1)
        esper.remove_component(first, gambol.Scripts)
        tick(0.1)
        return heard.copy()

    assert replayed(play, partial(esper.add_component, first, scripts)) == [1, 2, 2]


def test_a_restore_to_before_a_scripts_start_starts_it_again():
    gambol.install()
    esper.create_entity(gambol.Scripts(Brain(heard := [])))
    assert replayed(lambda: (heard.clear(), tick(0.1), heard.copy())[-1]) == ["start 1", 1]


@pytest.mark.parametrize("between", [lambda: None, lambda: gambol.select(".any")], ids=["unread", "read"])
def test_scripts_callbacks_and_ties_do_not_depend_on_when_components_were_adopted(between):
    gambol.install()
    heard, target = [], esper.create_entity(label := gambol.Properties(text=""))
    for entity in reversed([esper.create_entity(gambol.Transform()) for _ in range(2)]):
        curve = gambol.Curve()
        curve.keyframe(0).value("text", f"from {entity}").keyframe(1).value("text", "")
        (player := gambol.CurvePlayer(curve, target=target)).run()
        tween = Tween("scale", 2, 0.1, on_complete=partial(heard.append, f"done {entity}"))
        for part in gambol.Scripts(Brain(heard)), tween, player:
            esper.add_component(entity, part)
        between()
    tick(0.1)
    assert (heard, label["text"]) == (["start 2", "start 3", 2, 3, "done 2", "done 3"], "from 2")


def test_scripts_that_come_later_take_their_entitys_place_in_the_order():
    gambol.install()
    heard, first = [], esper.create_entity(gambol.Identity())
    esper.create_entity(gambol.Scripts(Brain(heard)))
    tick(0.1)
    esper.add_component(first, gambol.Scripts(Brain(heard)))
    tick(0.1)
    assert heard[2:] == ["start 1", 1, 2]


def late_hero(ticks):
    tick(0, ticks)
    animator_of(MODEL, clip="Go").pose_interval = 4


def two_props():
    return [esper.create_entity(gambol.Transform()) for _ in range(2)]


def holding(node):
    esper.create_entity(gambol.Transform(), gambol.Attachment(gambol.spawn(gambol.sample_model()), node))


def looking(node):
    esper.add_component(gambol.spawn(gambol.sample_model()), gambol.IK(gambol.LookAt(node, (1, 1, 1))))


def swinging(chain, *colliders):
    esper.add_component(hero(), gambol.SpringBones(chain, colliders=colliders))


def timeline(last=1, easing="Linear", cue=1):
    frames = [Keyframe(0, {"scale": 1}), Keyframe(1, {"scale": 1}), Keyframe(2, {"scale": last}, easing)]
    gambol.animate(
        two_props()[0], [*frames, Keyframe(0.25, events={"First": ()}), Keyframe(cue, events={"Cue": ()})]
    ).play()


def player(curve, time=0, runs=True, target=0):
    esper.create_entity(made := gambol.CurvePlayer(curve, target=two_props()[target]))
    made.time = time
    if runs:
        made.run()


def controlled(fade):
    animator_of(MODEL, controller={"States": [state("A"), state("B")], "Transitions": [way("A", "B", Fade=fade)]})


def hero():
    return gambol.spawn(gambol.sample_model())


def place_of(entity):
    return esper.component_for_entity(entity, gambol.Transform)


def clock(paused):
    made = gambol.Clock()
    made.paused = paused
    return made


def on_one_of_two_clocks(which):
    clocks = [gambol.Clock(), gambol.Clock()]
    for each in clocks:
        esper.create_entity(each)
    Tween.to(two_props()[0], "scale", 2, 1, clock=clocks[which])


def hit(damage):
    return [{"Time": 0.5, "Function": "Hit", "Args": [damage, [1, 2]]}]


DIFFERENCES = {
    "which clock": (on_one_of_two_clocks, 0, 1),
    "an event's arguments": (lambda x: animator_of(MODEL, controller={"States": [state("Go", Events=hit(x))]}), 1, 2),
    "a one-shot's arguments": (lambda x: animator_of(MODEL).play_once("Go", events=hit(x)), "left", "right"),
    "a planted foot": (
        lambda foot: esper.add_component(hero(), gambol.IK(gambol.FootPlant(0, feet=[foot]))), "LeftFoot", "RightFoot"
    ),
    "an idle clock": (lambda paused: esper.create_entity(clock(paused)), False, True),
    "a later step's clock": (
        lambda paused: gambol.Sequence().wait(1).to(two_props()[0], "scale", 2, 1, clock=clock(paused)), False, True
    ),
    "ticks under a pose interval": (late_hero, 0, 1),
    "an attachment's node": (holding, "LeftHand", "RightHand"),
    "a constraint's node": (looking, "Head", "Neck"),
    "a spring chain's stiffness": (lambda x: swinging(gambol.SpringChain("Head", stiffness=x)), 1, 5),
    "a spring collider": (lambda x: swinging(gambol.SpringChain("Head"), gambol.SpringCollider("Chest", x)), 0.1, 0.2),
    "a tween's entity": (lambda n: Tween.to(place_of(two_props()[n]), "scale", 2, 1), 0, 1),
    "a tween's members": (lambda n: Tween.to([two_props()[n]], "scale", 2, 1), 0, 1),
    "a later goal": (lambda x: Tween.to(two_props()[0], "scale", 2, 1).then([x, 1, 1], 1), 1, 2),
    "a later spring": (lambda x: Tween.to(two_props()[0], "scale", 2, 1).then(3, 1, gambol.Spring(x)), 1, 2),
    "a spring's axis": (lambda axis: gambol.spring(two_props()[0], f"position.{axis}", 2), "x", "y"),
    "a spring's joint": (lambda node: gambol.spring(hero(), f"{node}.scale", 2), "Head", "Neck"),
    "a later keyframe": (lambda last: timeline(last=last), 2, 3),
    "a later easing": (lambda easing: timeline(easing=easing), "Step", "Smooth"),
    "a later event": (lambda cue: timeline(cue=cue), 1, 1.5),
    "a curve's keys": (lambda last: player(ramp(last)), 1, 2),
    "a curve's target": (lambda target: player(ramp(1), target=target), 0, 1),
    "a stopped player's time": (lambda time: player(ramp(1), time, runs=False), 0, 0.5),
    "a controller's transitions": (controlled, 0.1, 0.2),
    "the root node": (lambda node: setattr(components(hero())[1], "root_motion", node), "Root", "Hips"),
    "a clip from memory": (lambda clip: animator_of(MODEL, clip=clip), "Go", gambol.retarget(MODEL.clip("Go"), MODEL)),
}  # fmt: skip


@pytest.mark.parametrize(("build", "one", "other"), DIFFERENCES.values(), ids=DIFFERENCES)
def test_worlds_that_will_behave_differently_have_different_checksums(build, one, other):
    checksums = []
    for number, choice in enumerate([one, other, one]):
        esper.switch_world(str(number))
        runtime = gambol.install()
        build(choice)
        checksums.append(runtime.checksum())
    assert checksums[0] == checksums[2] != checksums[1]


def test_callbacks_do_not_count_in_the_checksum():
    checksums = set()
    for number, callback in enumerate([None, print]):
        esper.switch_world(str(number))
        Tween.to(components(gambol.spawn(MODEL))[0], "scale", 2, 1, on_complete=callback)
        checksums.add(gambol.install().checksum())
    assert len(checksums) == 1


def test_a_one_shot_whose_character_has_died_for_good_ends_after_a_restore():
    heard = []
    shot = animator_of(MODEL).play_once("Go", on_end=heard.append)
    snapshot = gambol.install().snapshot()
    esper.delete_entity(1, immediate=True)
    gambol.install().restore(snapshot)
    tick(0)
    assert shot.cancelled and heard == [shot]


@pytest.mark.parametrize("ticks_first", [False, True])
def test_a_curve_that_was_waiting_to_bind_a_component_still_waits_after_a_restore(ticks_first):
    runtime = gambol.install()
    entity = esper.create_entity(transform := gambol.Transform(), SimpleNamespace())
    esper.create_entity(player := gambol.CurvePlayer(ramp(0), target=entity, weight=0.5))
    player.run()
    esper.remove_component(entity, gambol.Transform)
    tick(0.1)
    esper.add_component(entity, transform)
    snapshot, checksum = runtime.snapshot(), runtime.checksum()
    if ticks_first:
        tick(0.1)
    runtime.restore(snapshot)
    assert runtime.checksum() == checksum
    transform.position.x = 8
    tick(0.1)
    assert transform.position.x == 4


def test_a_shake_whose_owner_is_about_to_die_ends_on_the_tick_whatever_else_starts():
    runtime = gambol.install()
    owner = esper.create_entity(SimpleNamespace())
    camera = esper.create_entity(place := gambol.Transform())
    gambol.shake(camera, "position", 1, 5, owner=owner)
    tick(0.1)
    shaken = tuple(place.position)
    esper.delete_entity(owner)
    esper.create_entity(player := gambol.CurvePlayer(ramp(1), selector=".none"))  # the first looks at every entity
    player.run()
    esper.create_entity(gambol.Transform())
    runtime.checksum()
    assert tuple(place.position) == shaken != (0, 0, 0)
    tick(0.1)
    assert tuple(place.position) == (0, 0, 0)


@pytest.mark.parametrize("has_driven_joint", [False, True])
def test_a_curve_waits_for_a_parameter_that_went_with_its_controller(has_driven_joint):
    gambol.install()
    hero = gambol.spawn(gambol.sample_model(), controller=gambol.sample_controller())
    animator = components(hero)[1]
    if has_driven_joint:
        animator.node("Head").euler = (0, 10, 0)
    esper.create_entity(player := gambol.CurvePlayer(ramp(1, "parameters[Speed]"), target=hero))
    player.run()
    tick(0.25)
    animator.controller = None
    tick(0.25)
    animator.controller = gambol.sample_controller()
    tick(0.25)
    assert (player.running, animator.get("Speed")) == (True, 0.75)


def test_props_that_are_dropped_together_land_on_the_same_bits_every_time():
    """The second is the child of the first, and the bearer's scale shears both."""
    landings = set()
    for attempt in range(20):
        esper.switch_world(f"attempt {attempt}")
        runtime = gambol.install()
        bearer = gambol.spawn(gambol.sample_model(), clip="Run", scale=(1, 2, 3))
        first = esper.create_entity(gambol.Transform(), gambol.Attachment(bearer, "LeftHand"))
        esper.create_entity(gambol.Transform(parent=first), gambol.Attachment(bearer, "RightFoot"))
        tick(0.2)
        esper.delete_entity(bearer, immediate=True)
        landings.add(runtime.checksum())
    assert len(landings) == 1


def test_a_restore_takes_a_clip_off_a_timeline_that_stood_still():
    gambol.install()
    show = gambol.animate(actor := gambol.spawn(MODEL), [Keyframe(0, {"scale": 1}), Keyframe(1, {"scale": 2})])

    def play():
        before = show.duration
        show.add_clip(actor, "Go", before)
        show.play()
        tick(1.5)
        return before, show.duration

    assert replayed(play) == (1, 2)


def test_a_renderer_that_comes_back_shows_the_pose_that_it_missed():
    gambol.install()
    entity = gambol.spawn(gambol.sample_model(), clip="Run")
    renderer = esper.remove_component(entity, gambol.SkinnedMeshRenderer)
    tick(0.2)
    esper.component_for_entity(entity, gambol.Animator).pose_interval = 0
    esper.add_component(entity, renderer)
    twin = gambol.spawn(gambol.sample_model(), clip="Run")
    tick(0.2)
    assert (renderer.palette == components(twin)[2].palette).all()


def test_undoing_a_change_of_graph_leaves_the_order_of_calls_as_it_was():
    runtime, calls = gambol.install(), []
    animator = animator_of(MODEL, clip="A")
    esper.add_component(animator._entity, gambol.Scripts(SimpleNamespace(on_window_close=calls.append)))
    shot = animator.play_once("Go", windows=[{"Name": "Open", "Phase": [0, 1]}], on_end=lambda _: calls.append("end"))
    tick(0.2)
    snapshot = runtime.snapshot()
    for _ in range(2):
        shot.cancel()
        tick(0)
        animator.play_once("Go", mask="Box")
        runtime.restore(snapshot)
    assert calls == ["end", "Open"] * 2
