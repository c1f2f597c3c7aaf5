"""What a spring joint costs, beside a crossfade."""

from collections.abc import Iterator

import esper
from harness.figures import Figure
from harness.shared import standard_model
from harness.timing import race
from harness.worlds import crossfading

import gambol

COUNT = 500


def spring_joints() -> Iterator[Figure]:
    """Two limbs of a crossfading character swing, against two colliders. The cost is what that adds."""
    nodes = standard_model().nodes
    roots = [node.index for node in nodes if node.name in ("Joint2", "Joint9")]
    swinging = roots.copy()
    for index in swinging:
        swinging += nodes[index].children
    chains = [gambol.SpringChain(root, gravity=0.5, radius=0.02) for root in roots]
    colliders = [gambol.SpringCollider("Joint0", 0.1), gambol.SpringCollider("Joint1", 0.1, tail=(0, 0.1, 0))]
    with crossfading(COUNT) as plain, crossfading(COUNT) as sprung:
        for entity, _ in list(esper.get_component(gambol.Animator)):
            esper.add_component(entity, gambol.SpringBones(*chains, colliders=colliders))
        ours, theirs = race(sprung.seconds, plain.seconds, rounds=15)
        sprung.enter()
        swung = sprung.palettes()
        for entity, _ in list(esper.get_component(gambol.SpringBones)):
            esper.remove_component(entity, gambol.SpringBones)
        esper.process(0.0)
        assert (sprung.palettes() != swung).any(axis=(1, 2, 3)).all(), "a character's springs do nothing"
    joints = COUNT * len(swinging)
    yield Figure(
        f"Spring joint, each of {joints:,}", (ours - theirs) / joints, "a crossfade", theirs / COUNT, target=0.25
    )
