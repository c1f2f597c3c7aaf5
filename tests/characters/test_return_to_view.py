import esper
import pytest
from support.characters import components, sliders, tick, x_of

import gambol


def dead_unseen(interval):
    """Its clip has changed from x = 0 to x = 5 since it was last posed, and its turn is many ticks away."""
    gambol.install()
    hero = gambol.spawn(sliders(Stand=0, Lie=5), clip="Stand")
    _, animator, renderer = components(hero)
    animator.pose_interval = interval
    tick(0.1)
    animator.play("Lie")
    tick(0.1)
    assert x_of(animator) == 0
    return hero, animator, renderer


def test_the_tick_after_the_interval_leaves_zero_poses_the_character_and_later_ones_wait_their_turn():
    _, animator, renderer = dead_unseen(0)
    animator.pose_interval = 50
    tick(0)
    assert x_of(animator) == renderer.bounds.minimum.x == 5
    animator.play("Stand")
    animator.pose_interval = 50
    tick(0.1, 3)
    assert x_of(animator) == 5


@pytest.mark.parametrize("interval", [0, 50])
@pytest.mark.parametrize("is_outfit", [False, True])
def test_the_tick_after_a_renderer_is_enabled_again_poses_the_character(interval, is_outfit):
    hero, animator, renderer = dead_unseen(interval)
    if is_outfit:
        renderer = esper.component_for_entity(gambol.spawn(animator.model, follow=hero), gambol.SkinnedMeshRenderer)
    renderer.enabled = True
    tick(0.1)
    assert x_of(animator) == 0
    renderer.enabled = False
    renderer.enabled = True
    tick(0.1)
    assert renderer.bounds.minimum.x == 5


def test_the_pose_that_is_owed_rewinds():
    _, animator, _ = dead_unseen(0)
    animator.pose_interval = 50
    snapshot = gambol.install().snapshot()
    tick(0.1)
    gambol.install().restore(snapshot)
    assert x_of(animator) == 0
    tick(0.1)
    assert x_of(animator) == 5


def test_a_save_keeps_the_pose_that_is_owed():
    runtime = gambol.install()
    _, animator, _ = dead_unseen(0)
    animator.pose_interval = 50
    runtime.load(runtime.save())
    assert x_of(animator) == 0
    tick(0)
    assert x_of(animator) == 5
