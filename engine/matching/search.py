"""The database as kernels see it, and the search in it.

A frame's features are measured in the frame of its root, and scaled so that a cost is a plain squared distance.
"""

from ..native.compiler import inline, routine
from ..native.structs import Float32, Int32, Span, Struct, struct
from ..native.vectors import WIDTH, Lanes, absolute, if_above, lanes_above, load, splat, store

# Where each group of features starts.
FOOT_POSITIONS = 0
HAND_POSITIONS = 6
FOOT_VELOCITIES = 12
HIP_VELOCITY = 18
PATH_POSITIONS = 21  # x and z at each point of the trajectory
PATH_DIRECTIONS = 27
ACTIVITY = 33  # the share of the next few seconds in which the body moves; a query has 0 to stand, and else 1
PENALTY = 34  # 0 in a query; it grows toward a clip's end, and at the most violent moments
FEATURES = 35
POINTS = 3  # of a trajectory
POINT_SECONDS = 1 / 3  # between them
QUERY_SIZE = FEATURES + WIDTH  # a query ends in scratch
BLOCKS_A_BOX = 4  # a block is a vector of candidates
NO_FRAME = -1


@struct
class Database(Struct):
    features: Span[Float32]  # frame by frame, the clips end to end
    scales: Span[float]  # by which each feature was multiplied
    first_frames: Span[Int32]  # of each clip, and then the count of all
    clips: Span[Int32]  # of each frame
    joint_speeds: Span[Float32]  # of the fastest fingertip or toe, in the next few frames from each
    candidates: Span[Int32]  # the frames that playback may jump to, with similar ones together
    blocks: Span[Float32]  # for each block of them, a vector for each feature
    boxes: Span[Float32]  # round each few blocks: for each vector of boxes and each feature, middles and half widths
    front: float  # radians about +Y from +Z to where the model faces
    leg_length: float
    top_speed: float  # of the root, in any clip
    top_joint_speed: float  # but for a few violent moments


@routine
def cost_of(database: Database, query: Span[Float32], frame: int, first: int, end: int) -> float:
    """In the features from `first` up to `end`."""
    total = 0.0
    for feature in range(first, end):
        gap = database.features[frame * FEATURES + feature] - query[feature]
        total += gap * gap
    return total


@inline
def _box_costs(boxes: Span[Float32], query: Span[Float32], first: int, end: int) -> Lanes:
    """The least that any frame in each of a vector of boxes can cost."""
    costs = splat(0.0)
    for feature in range(first, end):
        gap = absolute(load(boxes, 2 * feature * WIDTH) - query[feature]) - load(boxes, (2 * feature + 1) * WIDTH)
        costs += if_above(gap, 0.0, gap * gap, 0.0)
    return costs


@inline
def _block_costs(block: Span[Float32], query: Span[Float32], first: int, end: int) -> Lanes:
    costs = splat(0.0)
    for feature in range(first, end):
        gap = load(block, feature * WIDTH) - query[feature]
        costs += gap * gap
    return costs


@routine
def search(
    database: Database, query: Span[Float32], first: int, pose_share: float, best: float, skip_from: int, skip_to: int
) -> int:
    """The frame of the least cost below `best`, or NO_FRAME, apart from those from `skip_from` to `skip_to`.

    Features before `first` do not count, and the cost of the pose's others is multiplied by `pose_share`.
    """
    found = NO_FRAME
    for group in range(len(database.boxes) // (2 * WIDTH * FEATURES)):
        boxes = database.boxes.part(group * 2 * WIDTH * FEATURES, 2 * WIDTH * FEATURES)
        least = _box_costs(boxes, query, first, PATH_POSITIONS) * pose_share
        least += _box_costs(boxes, query, PATH_POSITIONS, FEATURES)
        for place in range(WIDTH * BLOCKS_A_BOX if lanes_above(best, least) else 0):
            if lanes_above(best, least) >> (place // BLOCKS_A_BOX) & 1:
                block = group * WIDTH * BLOCKS_A_BOX + place
                features = database.blocks.part(block * WIDTH * FEATURES, WIDTH * FEATURES)
                costs = _block_costs(features, query, first, PATH_POSITIONS) * pose_share
                costs += _block_costs(features, query, PATH_POSITIONS, FEATURES)
                store(query, FEATURES, costs)
                for lane in range(WIDTH if lanes_above(best, costs) else 0):
                    frame = database.candidates[block * WIDTH + lane]
                    if query[FEATURES + lane] < best and not skip_from <= frame <= skip_to:
                        best = query[FEATURES + lane] * 1.0
                        found = frame * 1
    return found
