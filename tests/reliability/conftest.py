from typing import NamedTuple

import pytest
from support.processes import run

_EVERY_FEATURE = """
import esper, gambol
from numba.core.event import install_recorder
from support.random_game import play_through

with install_recorder("numba:run_pass") as installing:
    runtime = gambol.install()
with install_recorder("numba:run_pass") as playing:
    play_through(0, 300)
    model = gambol.sample_model()
    hero = gambol.spawn(model, controller=gambol.sample_controller(), skinning="palette")
    gambol.spawn(model, clip=gambol.retarget(model.clip("Walk"), onto=model))
    runtime.set_parameter([hero], "Speed", [1.0])
    esper.process(0.1)
    esper.component_for_entity(hero, gambol.Animator).explain()
    esper.component_for_entity(hero, gambol.SkinnedMeshRenderer).bounds
    gambol.Track([0, 1], [0, 1]).sample([0.5])
    mixer = gambol.Mixer(gambol.bind(hero, "position"))
    mixer.accumulate((1, 2, 3), 0.5), mixer.apply()
    runtime.reload()
print(len(installing.buffer), len(playing.buffer))
"""


class ColdStart(NamedTuple):
    variables: dict  # that give another process the cache which it left
    errors: str
    passes_to_install: int  # of the compiler
    passes_to_play: int


@pytest.fixture(scope="session")
def cold_start(tmp_path_factory):
    """The suite's one start on an empty kernel cache. It checks bounds, for the tests that go on from its cache."""
    variables = {"GAMBOL_CACHE_DIR": tmp_path_factory.mktemp("kernels"), "NUMBA_BOUNDSCHECK": 1}
    out, err = run("-c", _EVERY_FEATURE, **variables)
    return ColdStart(variables, err, *map(int, out.split()))
