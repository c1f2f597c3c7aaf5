"""The points at which a tick's feet need to know the ground, and the answers."""

import math

from ..math.geometry import Vec3, clamp
from ..native.compiler import inline, routine
from ..native.structs import Span, Struct, struct

LEVEL = 0  # in place of a ground function's number: the ground is one height
# The points of one foot: under the ankle, where the toe is or soon will be, and four around the ankle for the slope.
ANKLE, TOE, EAST, WEST, NORTH, SOUTH, POINTS_A_FOOT = range(7)
_STEEPEST = 1.2  # rise over run


@struct
class Ground(Struct):
    """What a constraint stands on."""

    function: int  # its number in this process, or LEVEL


@struct
class GroundQueries(Struct):
    serial: int  # differs in every tick of every world, so that old answers are never used
    count: int  # of feet
    has_overflowed: bool  # some feet are still to be added, once there is room
    functions: Span[int]  # for each foot
    normals: Span[float]  # x, y and z for each foot, or zeros where the function gives none
    points: Span[float]  # x, y and z, in the world
    heights: Span[float]  # for each point; not finite where there is no ground


@routine
def add_foot(queries: GroundQueries, function: int, height: float, ankle: Vec3, toe: Vec3, spacing: float) -> None:
    """`height` stands as the answer until a function gives another."""
    foot = queries.count
    queries.count += 1
    queries.functions[foot] = function
    queries.normals[3 * foot + 1] = 0.0
    at = foot * POINTS_A_FOOT
    x, z = ankle.x, ankle.z
    for point in ((x, z), (toe.x, toe.z), (x + spacing, z), (x - spacing, z), (x, z + spacing), (x, z - spacing)):
        queries.points[3 * at] = point[0]
        queries.points[3 * at + 1] = ankle.y
        queries.points[3 * at + 2] = point[1]
        queries.heights[at] = height
        at += 1


@inline
def query_point(queries: GroundQueries, foot: int, which: int) -> Vec3:
    at = 3 * (foot * POINTS_A_FOOT + which)
    return Vec3(queries.points[at], queries.points[at + 1], queries.points[at + 2])


@inline
def height_at(queries: GroundQueries, foot: int, which: int) -> float:
    return queries.heights[foot * POINTS_A_FOOT + which]


@inline
def slope_under(queries: GroundQueries, foot: int) -> Vec3:
    """The ground's rise for each unit of x and of z. Its y is 0."""
    normal = queries.normals.part(3 * foot, 3)
    if normal[1] > 0.0 and abs(normal[0]) + abs(normal[2]) < math.inf:
        x, z = -normal[0] / normal[1], -normal[2] / normal[1]
    else:
        spacing = query_point(queries, foot, EAST).x - query_point(queries, foot, ANKLE).x
        x, z = _rise_across(queries, foot, EAST) / spacing, _rise_across(queries, foot, NORTH) / spacing
    return Vec3(clamp(x, -_STEEPEST, _STEEPEST), 0.0, clamp(z, -_STEEPEST, _STEEPEST))


@inline
def _rise_across(queries: GroundQueries, foot: int, which: int) -> float:
    """The gentler of the rises on the two sides of the ankle, so that the edge of a step is no slope."""
    middle = height_at(queries, foot, ANKLE)
    after = height_at(queries, foot, which) - middle
    before = middle - height_at(queries, foot, which + 1)
    if not after * before > 0.0:
        return 0.0
    return after if abs(after) < abs(before) else before
