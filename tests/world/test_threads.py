"""Second threads. Each test runs in a process of its own, pinned to one core, where races show."""

from support.processes import run

PRELUDE = """
import os, sys, threading
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
sys.setswitchinterval(1e-5)
import esper, gambol
from support.characters import components
from support.gltf_builder import GltfBuilder, keys

def large_file():
    build = GltfBuilder()
    nodes = build.chain(*(f"bone{number}" for number in range(300)))
    build.node("Head", parent=nodes[-1], mesh=build.mesh())
    build.clip("Run", *(keys(node, "translation", {0: (0, 0, 0), 1: (1, 2, 3)}) for node in nodes[:20]))
    return build.glb()

def beside_a_game(work, rounds):
    '''Do some work on a second thread, while a paused hero ticks and must not change.'''
    hero = gambol.spawn(sample, clip="Run")
    _, animator, renderer = components(hero)
    esper.process(0.1)
    animator.speed = 0
    def pose():
        arrays = renderer.palette, renderer.primitives[0].positions
        return animator.node_matrix("Head", before_ik=True), renderer.bounds, [each.tobytes() for each in arrays]
    right, done = pose(), []
    thread = threading.Thread(target=lambda: done.append([*map(work, range(rounds))]))
    thread.start()
    while thread.is_alive():
        esper.process(0.01)
        assert pose() == right
    assert done, "the second thread failed"
    return done[0]

runtime, sample, data = gambol.install(threads=1), gambol.sample_model(), large_file()
"""


def test_a_loading_thread_and_the_game_do_not_harm_each_other():
    script = """
large = gambol.load_model(data)
def load(number):
    model = gambol.load_model(data) if number % 20 == 0 else large
    if number % 50 == 0:
        gambol.prepare(gambol.load_model(data)), gambol.prepare(sample, controller=gambol.sample_controller())
        gambol.mirror(gambol.retarget(sample.clip("Wave"), sample))
    gambol.Animator(sample, controller=gambol.sample_controller() | {"Triggers": ["Jump", f"T{number % 70}"]})
    gambol.Transform((1, 2, 3)).world_matrix, gambol.Tween("scale", 2, 1), gambol.IK(gambol.LookAt("Head", (1, 1, 1)))
    animator = gambol.Animator(model, clip="Run")
    animator.load(animator.save())
    return animator.node_matrix("Head"), gambol.SkinnedMeshRenderer(model).bounds
assert beside_a_game(load, 150) == [load(1)] * 150
"""
    run("-c", PRELUDE + script)


def test_a_game_may_rewind_while_a_loading_thread_constructs():
    script = """
def load(number):
    place, animator = gambol.Transform((number, 0, 0)), gambol.Animator(sample)
    animator.model = gambol.load_model(data) if number % 20 == 0 else sample
    animator.speed = 2
    return place, animator, gambol.FootPlant(lambda points: points[:, 1], weight=0.5)
made = []
thread = threading.Thread(target=lambda: made.extend(map(load, range(60))))
thread.start()
while thread.is_alive():
    snapshot = runtime.snapshot()
    esper.process(0.01)
    runtime.restore(snapshot)
seen = [(place.position.x, animator.speed, plant.weight) for place, animator, plant in made]
assert seen == [(number, 2, 0.5) for number in range(60)]
"""
    run("-c", PRELUDE + script)


def test_a_loading_thread_does_not_adopt_the_games_entities():
    script = """
tween = gambol.Tween("scale", 2, 1)
esper.create_entity(gambol.Transform(), tween)
thread = threading.Thread(target=lambda: gambol.Transform().world_position)
thread.start(), thread.join()
assert tween.target is None
"""
    run("-c", PRELUDE + script)


def test_other_calls_from_a_second_thread_wait_their_turn():
    script = """
models = sample, gambol.load_model(data)
victim = gambol.spawn(sample, clip="Run")
_, animator, renderer = components(victim)
esper.add_component(victim, ik := gambol.IK())
def meddle(number):
    gambol.spawn(models[number % 2], clip="Run")
    animator.model = gambol.load_model(data) if number % 10 == 0 else models[number % 2]
    renderer.skinning = "palette" if number % 3 else "cpu"
    ik.constraints = [gambol.LookAt("Head", (1, 1, 1))] * (number % 3)
    animator.play("Run", fade=0.1, restart=True)
    animator.node("Head").rotation, animator.state, renderer.bounds, runtime.checksum()
    gambol.Tween.to({"x": 0.0}, "x", 1.0, 0.02), gambol.spring(victim, "position.x", number)
esper.remove_component(victim, gambol.SkinnedMeshRenderer)
beside_a_game(meddle, 100)
assert sum(len(runtime.instances(model).entities) for model in models) == 101
"""
    run("-c", PRELUDE + script)


def test_a_second_thread_may_change_a_component_while_a_tick_adopts_it():
    script = """
for attempt in range(20):
    model, renderer = gambol.load_model(data), gambol.SkinnedMeshRenderer(sample)
    thread = threading.Thread(target=setattr, args=(renderer, "model", model))
    thread.start()
    entity = esper.create_entity(gambol.Transform(), renderer)
    while thread.is_alive():
        esper.process(0.01)
    assert runtime.models == [model] and runtime.instances(model).entities.tolist() == [entity]
    esper.delete_entity(entity, immediate=True)
    assert runtime.models == []
"""
    run("-c", PRELUDE + script)


def test_two_threads_that_tick_at_once_do_no_harm():
    run("-c", PRELUDE + "beside_a_game(lambda _: (gambol.spawn(sample, clip='Walk'), esper.process(0.01)), 100)")


def test_a_script_may_wait_for_a_thread_that_calls_gambol():
    script = """
hero = gambol.spawn(sample, clip="Walk")
class Brain:
    def on_update(self):
        thread = threading.Thread(target=components(hero)[1].play, args=["Run"], daemon=True)
        thread.start(), thread.join(60)
esper.add_component(hero, gambol.Scripts(Brain()))
esper.process(0.1)
assert components(hero)[1].state == "Run"
"""
    run("-c", PRELUDE + script)


def test_a_loop_on_an_ordinary_thread_ticks_on_after_the_main_thread_returns():
    script = """
def loop():
    threading.main_thread().join()
    runtime.threads = 2
    crowd = [gambol.spawn(large, clip="Run", skinning="palette") for _ in range(100)]
    esper.process(0.25)
    print(components(crowd[-1])[1].time)
large = gambol.load_model(data)
threading.Thread(target=loop).start()
"""
    assert run("-c", PRELUDE + script)[0] == "0.25"
