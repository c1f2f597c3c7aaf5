"""A small game to freeze. It prints what it saw, and then the compiler's modules that were imported."""

import sys

import esper

import gambol

runtime = gambol.install()
hero = gambol.spawn(gambol.sample_model(), controller=gambol.sample_controller())
animator = esper.component_for_entity(hero, gambol.Animator)
esper.add_component(hero, gambol.IK(gambol.LookAt("Head", (2, 1.6, 2))))
animator.set("Speed", 1.2)
gambol.Tween.to(hero, "position", (0, 0, 2.4), 2)
for _ in range(60):
    esper.process(1 / 60)

body = esper.component_for_entity(hero, gambol.SkinnedMeshRenderer).primitives[0]
print(animator.state, runtime.checksum(), f"{body.positions[:, 1].mean():.3f}")
print(sorted(sys.modules.keys() & {"numba", "llvmlite"}))
