"""The random game's own half of loading a saved game: it spawns the same things, all in their first state."""

from dataclasses import replace

import esper
from pyglm import glm

import gambol
from gambol.components.shake import Shake
from support.random_game import Brain, Game, Lamp, made_clips


def resumed(old, components, state):
    """A game in the current world that goes on from `old`, whose entities had these components."""
    game = Game(equipped=0)
    while game.newest < old.newest:
        game.newest = esper.create_entity(Lamp())
    game.entities = [entity for entity in range(1, game.newest + 1) if entity != game.sprite]
    game._delete([entity for entity in game.entities if entity not in components])
    game.values.charge = old.values.charge
    game.era = old.era
    for entity, had in components.items():
        _respawn(game, entity, {type(each): each for each in had})
    game._process(0)
    for entity, had in components.items():
        for player in (each for each in had if isinstance(each, gambol.CurvePlayer)):
            esper.add_component(entity, new := gambol.CurvePlayer(player.curve))
            game._remember(new, *old.recipes[player][:2])
    timelines = {each: _timeline_like(game, each, old) for each in old.handles if isinstance(each, gambol.Timeline)}
    loaded = [each for each in game.runtime.load(state, clips=made_clips()) if not isinstance(each, gambol.OneShot)]
    game.was_saved = True
    # A property has one tween or spring at a time, which its goal tells. Sequences and shakes may have twins.
    by_goal = {_goal_of(each): each for each in loaded}
    in_order = ([each for each in handles if _may_have_twins(each)] for handles in (old.handles, loaded))
    paired = timelines | dict(zip(*in_order, strict=True))
    game.handles = [paired.get(each) or by_goal[_goal_of(each)] for each in old.handles]
    for before, handle in zip(old.handles, game.handles, strict=True):
        assert handle in loaded
        target, name, _, keys = old.recipes[before]
        game._remember(handle, target, name, keys)
    return game


def _may_have_twins(handle):
    return isinstance(handle, gambol.Sequence | Shake)


def _goal_of(handle):
    return handle.target, repr(handle).partition("done=")[0]


def _timeline_like(game, before, old):
    timeline = gambol.animate(before.target, old.recipes[before].keys)
    for _, _, entity, cue, duration in (each for each in old.cues if each[0] is before):
        timeline.add_clip(entity, *cue, duration=duration)
        game.cues.append((timeline, esper.component_for_entity(entity, gambol.Animator), entity, cue, duration))
    game._follow_cues(timeline)
    return timeline


def _respawn(game, entity, had):
    parts = [replace(had[Lamp], spot=glm.vec3(had[Lamp].spot))]
    if gambol.Properties in had:
        parts.append(gambol.Properties(had[gambol.Properties]))
    if gambol.Transform in had:
        parts += [gambol.Transform(), gambol.Identity(classes=had[gambol.Identity].classes)]
    if gambol.Animator in had:
        animator = gambol.Animator(gambol.sample_model(), controller=had[gambol.Animator].controller)
        animator.add_event("Walk", 0.3, "OnStep")
        renderer = gambol.SkinnedMeshRenderer(gambol.sample_model(), skinning=had[gambol.SkinnedMeshRenderer].skinning)
        parts += [animator, renderer, gambol.Scripts(Brain(game, entity, animator))]
        parts.append(gambol.IK(*map(_constraint_like, had[gambol.IK].constraints)))
        parts.append(gambol.SpringBones(gambol.SpringChain("LeftLowerArm", gravity=0.5)))
    for part in parts:
        esper.add_component(entity, part)


def _constraint_like(constraint):
    if hasattr(constraint, "ground"):
        return type(constraint)(constraint.ground if callable(constraint.ground) else 0)
    return type(constraint)(*constraint.nodes, (0, 0, 0))
