"""The arena game plays itself, and these tests watch what its characters do on every step."""

import ast
import json
import runpy
import sys
from itertools import groupby
from types import SimpleNamespace

import esper
import numpy as np
import pytest
from support.shared import CHECKOUT

import gambol
from gambol.testing import fresh_world

EXAMPLES = CHECKOUT / "examples"
FEET = ["LeftFoot", "RightFoot"]


@pytest.fixture(scope="module")
def arena():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(EXAMPLES)
        import arena.game

        yield arena


def observe(game, controls):
    animator = game.hero.animator
    cape = esper.component_for_entity(game.hero.cape, gambol.Animator)
    return {
        "presses": " ".join(controls.presses),
        "time": game.runtime.time,
        "state": animator.state,
        "phase": animator.phase,
        "speed": animator.get("Speed"),
        "gaits": sum(weight > 0.05 for weight in animator.layer("Base").clip_weights.values()),
        "blade": "Blade" in animator.windows,
        "cancel": "Cancel" in animator.windows,
        "frozen": animator.speed == 0,
        "health": game.hero.health,
        "position": tuple(game.hero.transform.position),
        "feet": [animator.node_world_matrix(foot)[3].xyz for foot in FEET],
        "clip_feet": [animator.node_matrix(foot, before_ik=True)[3].xyz for foot in FEET],
        "hem": tuple(cape.node_matrix("Middle5")[3].xyz),
        "collar": tuple(cape.node_world_matrix("Root")[3].xyz - animator.node_world_matrix("Chest")[3].xyz),
        "goblins": game.enemies.crowd.positions(),
        "goblin_health": game.enemies.crowd.get("Health"),
        "goblin_heads": game.enemies.crowd.node_positions(["Head"])[:, 0],
        "paused": game.menu.is_open,
        "menu": game.menu.shown,
        "message": game.menu.message,
    }


@pytest.fixture(scope="module")
def played(arena, tmp_path_factory):
    """An array for each thing observed, with a row for each step of `third_person.py --autoplay`."""
    rows = []
    save_file = tmp_path_factory.mktemp("arena") / "save.json"
    step = arena.game.Game.step

    def observed_step(game, controls):
        step(game, controls)
        rows.append(observe(game, controls))

    with pytest.MonkeyPatch.context() as patch, fresh_world():
        patch.setattr(arena.game.Game, "step", observed_step)
        patch.setattr(sys, "argv", ["third_person.py", "--autoplay", "--headless", "--save-file", str(save_file)])
        runpy.run_path(EXAMPLES / "third_person.py", run_name="__main__")
    columns = {key: np.array([row[key] for row in rows]) for key in rows[0]}
    first_attack = np.argmax(columns["state"] != "Move")
    return SimpleNamespace(**columns, save_file=save_file, before_the_fight=np.arange(len(rows)) < first_attack)


def runs_of(mask):
    """The start and the end of each run of True."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def test_the_clips_feet_hold_the_ground_from_a_walk_to_a_run(played, arena):
    """Without the lock of the foot planting, which would hide a blend that is out of step."""
    feet = played.clip_feet + played.position[:, None] * (1, 0, 1)
    slides = np.linalg.norm(np.diff(feet[..., ::2], axis=0), axis=2) / arena.game.STEP
    flat = (feet[1:, :, 1] < 0.106) & (played.before_the_fight & (played.speed > 1))[1:, None]
    assert played.speed[played.before_the_fight].max() > 3.4
    assert (played.gaits[played.before_the_fight & (played.speed > 1.5)] == 2).sum() > 10
    assert flat.sum() > 50
    assert np.median((slides / played.speed[1:, None].clip(1))[flat]) < 0.05


def test_planted_feet_stand_on_the_treads_of_the_stairs(played, arena):
    down = (played.clip_feet[..., 1] < 0.106) & played.before_the_fight[:, None]
    soles = played.feet[down][:, 1] - 0.1
    without_ik = (played.clip_feet[..., 1] + played.position[:, 1:2])[down] - 0.1
    treads = np.round(soles / arena.level.RISER)
    assert len(set(treads)) >= 3 and (treads.min(), treads.max()) == (0, arena.level.STEPS)
    on_stairs = (treads > 0) & (treads < arena.level.STEPS)
    assert np.median(np.abs(soles - treads * arena.level.RISER)[on_stairs]) < 0.01
    assert np.abs(without_ik - soles).max() > 0.04
    assert np.abs(treads * arena.level.RISER - arena.level.ground(played.feet[down])).max() < 1.01 * arena.level.RISER


def test_the_combo_goes_on_only_in_cancel_windows(played):
    assert "Move Slash Backhand Spin Move" in " ".join(state for state, _ in groupby(played.state))
    links = np.flatnonzero((played.state[:-1] != played.state[1:]) & np.isin(played.state[1:], ["Backhand", "Spin"]))
    links = links[played.presses[links + 1] != "confirm"]  # a load may enter any state
    assert len(links) >= 4 and played.cancel[links].all()
    assert (played.presses[links + 1] == "").any()  # an earlier press had waited


def test_blows_land_only_in_blade_windows_and_stop_the_hero_for_a_moment(played, arena):
    blows = 1 + np.flatnonzero(np.diff(played.goblin_health.sum(axis=1)) < 0)
    assert {*played.state[blows]} == {"Slash", "Backhand", "Spin"}
    assert played.blade[blows - 1].all()  # scripts run first in a tick
    assert played.frozen[blows[np.diff(blows, prepend=0) > 0.3 / arena.game.STEP]].all()
    stops = [(start, end) for start, end in runs_of(played.frozen) if not played.paused[start:end].any()]
    assert len(stops) >= 6
    for start, end in stops:
        assert np.ptp(played.phase[start:end]) == 0 and played.phase[end + 1] > played.phase[start]
        assert (end - start + 1) * arena.game.STEP >= arena.enemies.HIT_STOP
    assert played.health[-1] < played.health[0]


def test_the_cape_stays_on_and_streams_out_behind_a_run(played):
    assert np.abs(played.collar).max() < 1e-4
    running = played.before_the_fight & (played.speed > 3.3)
    assert np.median(played.hem[running, 2]) < played.hem[0, 2] - 0.3
    assert np.ptp(played.hem[:, 0]) > 0.4  # and swings to the side in a spin
    assert np.abs(played.hem[played.hem[:, 2] > 0, 0]).min(initial=1) > 0.25  # but never through the body


def test_a_hundred_goblins_close_in_keep_apart_climb_the_stairs_and_die(played, arena):
    assert played.goblins.shape[1] == 100
    distances = np.linalg.norm(played.goblins - played.position[:, None], axis=2)
    living = played.goblin_health[-1] > 0
    assert 20 < living.sum() < 80
    assert np.median(distances[-1, living]) < np.median(distances[0]) / 2
    assert (np.linalg.norm(played.goblins - played.goblins[0], axis=2).max(axis=0) > 1).all()
    gaps = np.linalg.norm(played.goblins[-1, living, None] - played.goblins[-1, living], axis=2)
    assert np.sort(gaps, axis=1)[:, 1].min() > 0.3
    assert played.goblins[..., 1].max() == pytest.approx(arena.level.STEPS * arena.level.RISER)


def test_the_menu_slides_in_while_the_game_stands_still(played):
    pauses = runs_of(played.paused)
    assert len(pauses) == 3
    for start, end in pauses:
        assert 0 < played.menu[start] < 0.5 and played.menu[end - 1] == 1
        for column in played.time, played.feet, played.hem, played.goblin_heads:
            assert np.ptp(column[start:end], axis=0).max() < 1e-5


def test_after_a_load_the_same_fight_plays_again(played):
    saved, loaded = (np.argmax(played.message == message) for message in ("Saved", "Loaded"))
    assert played.goblin_health[loaded - 1].sum() < played.goblin_health[saved].sum()
    assert json.loads(played.save_file.read_text())["animation"]["time"] == played.time[saved - 1]
    steps = np.argmax(played.paused[loaded:])
    assert steps > 200
    for name in "time", "state", "frozen", "health", "feet", "hem", "goblin_health", "goblin_heads":
        column = getattr(played, name)
        assert np.array_equal(column[loaded : loaded + steps], column[saved : saved + steps]), name


def test_a_hero_who_stands_still_dies_and_a_restart_brings_everyone_back(arena, tmp_path, caplog):
    game = arena.game.Game(tmp_path / "save.json")

    def press(*presses):
        game.step(arena.game.Controls(presses=list(presses)))

    beginning = game.enemies.crowd.positions()
    press("pause", "down", "down", "confirm")
    assert game.menu.message == "Nothing is saved yet"
    (tmp_path / "save.json").write_text("{")
    press("confirm")
    assert game.menu.message.startswith("Could not load") and game.menu.is_open
    press("up", "confirm")
    while game.hero.animator.state != "Dead":
        assert game.runtime.time < 30
        press()
    press("pause", "up", "up", "confirm")
    assert (game.hero.animator.state, game.hero.health, game.menu.is_open) == ("Move", arena.hero.HEALTH, False)
    assert np.abs(game.enemies.crowd.positions() - beginning).max() < 0.1
    assert not caplog.records


def test_the_game_uses_only_public_names():
    for source in EXAMPLES / "third_person.py", *(EXAMPLES / "arena").glob("*.py"):
        for node in ast.walk(ast.parse(source.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and str(node.module).startswith("gambol"):
                assert node.module == "gambol.tools.gl"
            elif isinstance(node, ast.Attribute):
                owner = ast.unparse(node.value)
                assert node.attr in gambol.__all__ if owner == "gambol" else owner == "self" or node.attr[0] != "_"
