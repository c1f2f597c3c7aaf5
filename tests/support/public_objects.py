"""An example of every public class, and a valid call of everything public that takes a number."""

from functools import partial, wraps

import esper
import numpy as np

import gambol
from support.characters import components
from support.props import box, placed, playing, ramp


def live_examples():
    """By class, all in use in the current world."""
    runtime, model = gambol.install(), gambol.sample_model()
    hero = gambol.spawn(model, controller=gambol.sample_controller())
    transform, animator, renderer = components(hero)
    animator.root_motion = True
    animator.add_event("Idle", 0.05, "Breathe")
    ik = gambol.IK(
        gambol.LookAt("Head", (1, 1, 1), max_angle=60),
        gambol.TwoBone("LeftUpperArm", "LeftLowerArm", "LeftHand", (1, 1, 0), pole=(0, 0, -1)),
        gambol.Chain("RightUpperArm", "RightHand", (-1, 1, 0)),
        gambol.FootPlant(0.0),
    )
    springs = gambol.SpringBones(gambol.SpringChain("LeftLowerArm"), colliders=[gambol.SpringCollider("Hips", 0.1)])
    others = [ik, springs, gambol.Identity("hero"), gambol.Scripts(), gambol.Properties(mood=1.0)]
    for component in others:
        esper.add_component(hero, component)
    placed(attachment := gambol.Attachment(hero, "Head"))
    values, target = gambol.Values(charge=0.0), box(a=0.0, b=0.0, c=0.0, d=0.0, e=0.0)
    values.derive("percent", lambda charge: 100 * charge)
    curve, keyframe = ramp("a", (0, 0.0), (9, 1.0)), gambol.Keyframe(9, {"b": 1.0})
    timeline = gambol.animate(target, [gambol.Keyframe(0, {"b": 0.0}), keyframe])
    timeline.play()
    binding = gambol.bind(target, "c")
    found = [transform, animator, renderer, *others, *ik.constraints, attachment, runtime, values, curve, keyframe]
    found += [timeline, binding, gambol.Mixer(binding), playing(curve, target=target), gambol.Group(hero, target)]
    found += [gambol.Tween.to(target, "d", 1.0, 9), gambol.spring(target, "e", 1.0, period=9), gambol.Spring()]
    found += [clock := gambol.Clock(), gambol.Tween.to(box(x=0.0), "x", 1.0, 9, clock=clock)]
    found += [gambol.Sequence().to(box(x=0.0), "x", 1.0, 9).wait(1).to(box(x=0.0), "x", 1.0, 9)]
    found += [animator.play_once("Wave", mask=["Chest"])]
    esper.process(0.1)
    found += [runtime.events[0], runtime.state_changes[0], runtime.instances(model), runtime.reload()]
    found += [runtime.crowd([hero]), *springs.chains, *springs.colliders]
    found += [snapshot := runtime.snapshot(), runtime.restore(snapshot), renderer.bounds, renderer.primitives[0]]
    found += [animator.layer(0), animator.node("Head"), animator.on("Step", print), animator.root_delta]
    found += [model, model.clips[0], model.nodes[0], model.skeletons[0], model.meshes[0], model.materials[0]]
    found += [
        gambol.retarget(model.clip("Wave"), model),
        animator.controller,
        curve.keyframes[0],
        gambol.Track((0, 1), (0.0, 1.0)),
    ]
    found += [flipbook := gambol.Flipbook("abc"), gambol.SpriteSheet({"Idle": flipbook})]
    found += [gambol.Color("#102030"), gambol.parse_path("Hips.position")]
    found += [gambol.GambolError("a"), gambol.AssetError("b"), gambol.ArgumentError("c"), gambol.UnknownNameError("d")]
    return {type(each): each for each in found}


@wraps(gambol.wait)
def wait(seconds):
    gambol.wait(seconds).close()


def numeric_calls(examples):
    """Numbers, vectors and arrays that have no default are given by keyword, so that a test can replace each."""
    animator, curve, model = examples[gambol.Animator], gambol.Curve(), examples[gambol.Model]
    target, point = box(x=0.0), (1.0, 1.0, 1.0)
    (hero,) = gambol.select("#hero")
    return [
        partial(gambol.Animator, model),
        partial(gambol.Chain, "a", "b", target=point),
        partial(gambol.Color, 1, g=2.0, b=3.0, a=4.0),
        partial(gambol.CurvePlayer, curve),
        partial(gambol.Flipbook, "ab", durations=(0.1, 0.2)),
        partial(gambol.FootPlant, ground=0.0),
        partial(gambol.Keyframe, time=1.0),
        partial(gambol.LookAt, "Head", target=point, forward=point),
        partial(gambol.Sequence),
        partial(gambol.Spring),
        partial(gambol.SpringChain, "Head"),
        partial(gambol.SpringCollider, "Head", radius=1.0, offset=point, tail=point),
        partial(gambol.Track, times=(0.0, 1.0), values=(0.0, 1.0)),
        partial(gambol.Transform, position=point, rotation=point, scale=point),
        partial(gambol.Tween, "x", 1.0, duration=1.0),
        partial(gambol.Tween.to, target, "x", goal=1.0, duration=1.0),
        partial(gambol.Tween.call, abs, start=0.0, goal=1.0, duration=1.0),
        partial(gambol.Tween.through, target, "x", points=(1.0, 2.0), duration=1.0, start=0.0),
        partial(gambol.TwoBone, "a", "b", "c", target=point, pole=point, rotation=point),
        partial(gambol.animate, target, [gambol.Keyframe(1, {"x": 1.0})]),
        partial(gambol.shake, target, "x", strength=1.0, duration=1.0),
        partial(gambol.spawn, model, position=point, rotation=point, scale=point),
        partial(gambol.spring, target, "x", goal=1.0),
        partial(wait, seconds=1.0),
        partial(animator.add_event, "Idle", name="Step", time=0.1),
        partial(animator.play, "Jump"),
        partial(animator.play_once, "Wave"),
        partial(animator.release_pose),
        partial(animator.set_pose, ["Head"], matrices=np.eye(4)[None]),
        partial(animator.seek, seconds=0.1),
        partial(animator.set, "Speed", value=1.0),
        partial(animator.trigger, "Jump"),
        partial(animator.warp_to, position=point),
        partial(curve.keyframe, time=1.0),
        partial(curve.keyframe(0).value, "x", value=1.0),
        partial(examples[gambol.AnimatorLayer].seek, seconds=0.1),
        partial(examples[gambol.Crowd].set, "Speed", values=1.0),
        partial(examples[gambol.Crowd].set_headings, degrees=1.0),
        partial(examples[gambol.Crowd].set_pose_intervals, values=1),
        partial(examples[gambol.Crowd].set_positions, values=point),
        partial(examples[gambol.Crowd].set_rotations, xyzw=(0.0, 0.0, 0.0, 1.0)),
        partial(examples[gambol.CurveKeyframe].keyframe, time=1.0),
        partial(examples[gambol.Mixer].accumulate, value=1.0),
        partial(examples[gambol.NodeHandle].release),
        partial(examples[gambol.Runtime].set_parameter, [hero], "Speed", values=1.0),
        partial(gambol.Sequence().also, box(x=0.0), "x", goal=1.0, duration=1.0),
        partial(gambol.Sequence().to, target, "x", goal=1.0, duration=1.0, start=0.0),
        partial(gambol.Sequence().wait, seconds=1.0),
        partial(examples[gambol.Timeline].add_clip, hero, "Wave", start=1.0),
        partial(examples[gambol.Timeline].jump, time=1.0),
        partial(examples[gambol.Track].sample, time=1.0),
        partial(examples[gambol.Tween].then, goal=1.0, duration=1.0),
    ]
