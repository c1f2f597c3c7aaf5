"""Spring bones, by VRMC_springBone's algorithm: the tail of each bone is a Verlet particle, stepped at 60 Hz.

A step that falls inside a tick sees the animation as it was at that moment, between the last pose and this one.
"""

from ..math.affine import relative_to
from ..math.geometry import (
    Affine,
    Quat,
    Vec3,
    add,
    clamp,
    combine,
    dot,
    length,
    lerp,
    map_point,
    map_vector,
    multiply,
    scaled,
    subtract,
)
from ..math.rotations import direction, no_rotation, rotate, shortest_arc, unmap_vector
from ..native.compiler import inline, routine
from ..native.state import State, Weight, state
from ..native.structs import Span, Struct, struct
from ..pose.local_to_model import matrix_at
from ..transform import read_matrix
from .base import ModifierContext, ModifierData, NoState, modifier_kind
from .joints import joint_position, move_joints

CAPSULE, INSIDE, PLANE = range(3)
_RATE = 60.0  # steps a second
_MOST_STEPS = 60.0  # in one tick
_SLACK = 1e-4  # of a step, so that a tick of 1/60 s takes one however it was rounded
_LARGEST_FIRST_MOVE = 0.05  # in metres and radians; any more before the first tick is placement, not motion


@state
class SpringClock(State):
    is_started: bool = False
    remainder: Weight = 0.0  # the part of a step that has passed since the last one
    start: Affine  # where the character stood when its springs were put at rest


@state
class Particle(State):
    """One bone's tail, in the world or in the space of its chain's center."""

    tail: Vec3
    previous_tail: Vec3
    direction: Vec3  # of the bone, at the last step
    previous_direction: Vec3
    posed_head: Vec3  # where the last pose had the bone, before springs
    posed_tail: Vec3


@struct
class Bone(Struct):
    parent: int  # the nearest bone above it in its chain, or -1
    tail_joint: int
    tail_offset: Vec3  # in that joint's space
    stiffness: float
    drag: float
    gravity: Vec3
    radius: float


@struct
class ColliderData(Struct):
    joint: int
    shape: int
    start: Vec3
    end: Vec3
    radius: float


@struct
class ChainData(Struct):
    first: int  # its bones, parents first
    stop: int
    center: int  # a joint, or -1
    colliders: Span[ColliderData]


@struct
class BoneScratch(Struct):
    posed_head: Vec3  # in this pose
    posed_tail: Vec3
    animated_head: Vec3  # at this step
    head: Vec3  # the same, after the bones above it have swung
    turn: Quat  # from the animation, by this bone and those above it


@struct
class PlacedCollider(Struct):
    start: Vec3
    axis: Vec3
    radius: float
    shape: int


@struct
class SpringData(NoState):
    chains: Span[ChainData]  # those higher in the hierarchy first
    bones: Span[Bone]
    particles: Span[Particle]  # declared state, one for each bone
    scratch: Span[BoneScratch]
    placed: Span[PlacedCollider]


@inline
def _point(context: ModifierContext, joint: int, offset: Vec3) -> Vec3:
    return map_point(read_matrix(matrix_at(context.model_pose, joint)), offset)


@inline
def _moved(point: Vec3, way: Vec3, distance: float) -> Vec3:
    return add(point, scaled(way, distance))


@inline
def _push(collider: PlacedCollider, point: Vec3, radius: float) -> Vec3:
    """The shortest move that takes a ball to where the collider allows it."""
    offset = subtract(point, collider.start)
    axis = collider.axis
    along = dot(offset, axis)
    if collider.shape == PLANE:
        size = length(axis)
        return scaled(axis, max(radius - along / size, 0.0) / size)
    if along > 0.0:
        offset = _moved(offset, axis, -min(along / dot(axis, axis), 1.0))
    keeps_in = collider.shape == INSIDE
    limit = max(collider.radius - radius, 0.0) if keeps_in else collider.radius + radius
    if (dot(offset, offset) < limit * limit) == keeps_in:
        return Vec3(0.0, 0.0, 0.0)
    return scaled(offset, limit / length(offset) - 1.0)


@routine
def _step(springs: SpringData, chain: ChainData, moment: float, unit: float, to_space: Affine) -> None:
    """`moment` runs from 0 at the last pose to 1 at this one. `to_space` takes a force from the world."""
    for index in range(chain.first, chain.stop):
        bone = springs.bones[index]
        particle = springs.particles[index]
        own = springs.scratch[index]
        head = own.animated_head = lerp(particle.posed_head, own.posed_head, moment)
        rest = subtract(lerp(particle.posed_tail, own.posed_tail, moment), head)
        lag = subtract(own.posed_head, head)  # colliders are placed for the end of the tick
        turn = no_rotation()
        if bone.parent >= 0:
            above = springs.scratch[bone.parent]
            turn = above.turn
            head = add(above.head, rotate(turn, subtract(head, above.animated_head)))
            rest = rotate(turn, rest)
        size = length(rest)

        tail = _moved(particle.tail, subtract(particle.tail, particle.previous_tail), 1.0 - bone.drag)
        tail = _moved(tail, rest, bone.stiffness * unit / (_RATE * size))
        tail = _moved(tail, map_vector(to_space, bone.gravity), 1.0 / _RATE)
        way = direction(subtract(tail, head))
        tail = _moved(head, way, size)
        for number in range(len(chain.colliders)):
            push = _push(springs.placed[number], add(tail, lag), bone.radius * unit)
            if dot(push, push) > 0.0:
                way = direction(_moved(push, way, size))
                tail = _moved(head, way, size)

        particle.previous_tail = particle.tail
        particle.tail = tail
        particle.previous_direction = particle.direction
        particle.direction = way
        own.head = head
        if index + 1 < chain.stop:  # nothing hangs from the last
            own.turn = multiply(shortest_arc(rest, way, rest), turn)


@routine
def _simulate(
    springs: SpringData,
    chain: ChainData,
    clock: SpringClock,
    modifier: ModifierData,
    context: ModifierContext,
    space: Affine,
    elapsed: float,
) -> None:
    """Take the steps that fall in this tick, which is `elapsed` steps long. `space` is from model space."""
    world = context.world
    unit = length(space.x)
    start = space
    first_move = length(subtract(clock.start.origin, world.origin)) + length(subtract(clock.start.x, world.x))
    if chain.center < 0 and first_move + length(subtract(clock.start.y, world.y)) < _LARGEST_FIRST_MOVE * unit:
        start = clock.start
    for index in range(chain.first, chain.stop):
        bone = springs.bones[index]
        head = joint_position(modifier.subtrees[index], context)
        tail = _point(context, bone.tail_joint, bone.tail_offset)
        springs.scratch[index].posed_head = map_point(space, head)
        springs.scratch[index].posed_tail = map_point(space, tail)
        if not clock.is_started:
            particle = springs.particles[index]
            particle.posed_head = map_point(start, head)
            particle.tail = particle.previous_tail = particle.posed_tail = map_point(start, tail)
            particle.direction = particle.previous_direction = direction(subtract(particle.tail, particle.posed_head))
    for number, collider in enumerate(chain.colliders):
        placed = springs.placed[number]
        placed.start = map_point(space, _point(context, collider.joint, collider.start))
        placed.axis = subtract(map_point(space, _point(context, collider.joint, collider.end)), placed.start)
        placed.radius = collider.radius * unit
        placed.shape = collider.shape

    scale = length(world.x)  # forces grow with the character, so that it swings alike at any size
    forces = Affine(Vec3(scale, 0.0, 0.0), Vec3(0.0, scale, 0.0), Vec3(0.0, 0.0, scale), world.origin)
    if chain.center >= 0:
        forces = relative_to(combine(world, _center(chain, context)), forces)
    for step in range(int(clock.remainder + elapsed + _SLACK)):
        _step(springs, chain, clamp((step + 1 - clock.remainder) / elapsed, 0.0, 1.0), unit, forces)
    for index in range(chain.first, chain.stop):
        springs.particles[index].posed_head = springs.scratch[index].posed_head
        springs.particles[index].posed_tail = springs.scratch[index].posed_tail


@routine
def _center(chain: ChainData, context: ModifierContext) -> Affine:
    return read_matrix(matrix_at(context.model_pose, chain.center))


@routine
def _solve(springs: SpringData, clock: SpringClock, modifier: ModifierData, context: ModifierContext) -> None:
    if not (context.in_tick or clock.is_started):
        return
    elapsed = clamp(context.dt * _RATE, 0.0, _MOST_STEPS)
    remainder = clock.remainder
    if context.in_tick:
        remainder = clamp(remainder + elapsed - int(remainder + elapsed + _SLACK), 0.0, 1.0)
    for chain in springs.chains:
        space = context.world
        if chain.center >= 0:
            space = relative_to(_center(chain, context), read_matrix(context.skeleton.identity_matrix))
        if context.in_tick:
            _simulate(springs, chain, clock, modifier, context, space, elapsed)
        for index in range(chain.first, chain.stop):
            bone = springs.bones[index]
            particle = springs.particles[index]
            subtree = modifier.subtrees[index]
            head = joint_position(subtree, context)
            rest = subtract(_point(context, bone.tail_joint, bone.tail_offset), head)
            # Between two steps it swings on as it did, so that a faster tick or slow motion stays smooth.
            way = lerp(particle.previous_direction, particle.direction, 1.0 + remainder)
            move_joints(subtree, shortest_arc(rest, unmap_vector(space, way), rest), head, context)
    if context.in_tick:
        clock.remainder = remainder
        clock.is_started = True


KIND = modifier_kind(_solve, NoState, SpringClock)
