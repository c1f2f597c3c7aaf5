"""Programs that run with every access of a kernel checked."""

from support.processes import run

LOADS_IN_FADES = """
import esper, gambol
gambol.install()
model = gambol.sample_model()
saved, loaded, struck = (esper.component_for_entity(gambol.spawn(model, clip="Idle"), gambol.Animator) for _ in "abc")
saved.play("Death", fade=1)
struck.play_once("Hit", fade_in=0, fade_out=1)
esper.process(0.1)
loaded.load(saved.save())
saved.root_motion = True
esper.process(0.1)
print(loaded.fading, saved.fading)
"""


def test_a_fade_that_is_loaded_or_carried_over_has_the_memory_that_it_needs(cold_start):
    assert run("-c", LOADS_IN_FADES, **cold_start.variables)[0] == "True True"
