import importlib.util
import json
import multiprocessing

import esper
from support.processes import run
from support.random_game import play_through
from support.shared import CHECKOUT, missing

import gambol
from gambol.testing import fresh_world

CROWD = 900  # enough for both poses and skinning to be shared among threads
GAMES = f"""
import json, threading
from gambol.testing import fresh_world
from support.random_game import play_through

def games(threads):
    with fresh_world():
        small = play_through(1, 300, threads=threads)
    with fresh_world():
        crowded = play_through(2, 30, threads=threads, crowd={CROWD})
    return json.loads(json.dumps([small, crowded])), threading.active_count()
"""
WORKERS = f"""
import multiprocessing, sys, threading
import esper, gambol

def finish_game():
    esper.process(0.25)
    return gambol.install().checksum(), threading.active_count() > 1

def begin_game():
    gambol.install(threads=3)
    for number in range({CROWD}):
        gambol.spawn(gambol.sample_model(), clip=number % 5, skinning="palette")
    esper.process(0.25)

if __name__ == "__main__":
    begin_game()
    assert threading.active_count() > 1
    for method in sys.argv[1:]:
        with multiprocessing.get_context(method).Pool(1, None if method == "fork" else begin_game) as pool:
            print(*pool.apply_async(finish_game).get(300))
    print(*finish_game())
"""


def test_checksums_poses_and_events_agree_under_another_hash_seed_and_thread_count():
    script = GAMES + "import sys\nprint(json.dumps(games(int(sys.argv[1]))))"
    (alone, one), (shared, several) = (json.loads(run("-c", script, n, PYTHONHASHSEED=n)[0]) for n in (1, 3))
    assert alone == shared and one == 1 < several
    assert [list(step) for step in play_through(1, 300)] == alone[0]
    assert len({checksum for checksum, _ in alone[0]}) > 150


def test_forked_and_spawned_workers_play_on_after_threads_have_run_in_the_parent(tmp_path):
    methods = [method for method in ("fork", "spawn") if method in multiprocessing.get_all_start_methods()]
    (script := tmp_path / "workers.py").write_text(WORKERS)
    *workers, parent = run(script, *methods)[0].splitlines()
    assert workers == [parent] * len(methods) and parent.endswith("True")


def test_saved_state_resumes_in_another_process():
    resume = """
import esper, gambol, json, sys
gambol.install()
esper.create_entity(animator := gambol.Animator(gambol.sample_model(), controller=gambol.sample_controller()))
animator.load(json.loads(sys.argv[1]))
esper.process(0.125)
print(json.dumps([animator.save(), animator.node_matrix("LeftHand").to_list()]))
"""
    with fresh_world():
        esper.create_entity(animator := gambol.Animator(gambol.sample_model(), controller=gambol.sample_controller()))
        animator.play("Walk", fade=1), animator.set("Speed", 3, damping=0.5), esper.process(0.25)
        animator.trigger("Jump"), esper.process(0.05)
        saved = json.dumps(animator.save())
        esper.process(0.125)
        assert json.loads(run("-c", resume, saved)[0]) == [animator.save(), animator.node_matrix("LeftHand").to_list()]


def test_worlds_on_a_dask_cluster_have_the_checksums_of_one_process():
    if not importlib.util.find_spec("distributed"):
        missing('Dask is not installed: it is in the "dev" extra')
    assert run(CHECKOUT / "examples" / "dask_simulation.py")[0].startswith("8 worlds have the checksums")
