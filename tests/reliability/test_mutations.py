"""A short run of mutate.py, which says how to make a long one."""

import re
import sys

import pytest
from support.importing import need_decoders
from support.processes import TESTS, run

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the cases run in forked processes")
SCRIPT = TESTS / "reliability" / "mutate.py"

REACHES = """
import numpy as np
from gambol.engine.native.compiler import kernel
from gambol.engine.native.vectors import load, load4, splat, store
from gambol.engine.native.structs import Float32, Span

@kernel
def reach(span: Span[Float32], roomy: Span[Float32], how: int, at: int) -> None:
    if how == 0:
        roomy[0] = span[at]
    elif how == 1:
        span[at] = 1.0
    elif how == 2:
        store(roomy, 0, load(span, at))
    elif how == 3:
        store(span, at, splat(1.0))
    elif how == 4:
        store(roomy, 0, load4(span, at))
    else:
        roomy[0] = len(span.part(at, 2))

memory = np.zeros(64, np.float32)
for how in range(6):
    allowed = []
    for at in range(-9, 20):
        try:
            reach(Span(memory[16:32]), Span(memory[48:]), how, at)
            allowed.append(at)
        except IndexError:
            pass
    print(min(allowed), max(allowed), len(allowed))
"""

PLANTED = f"""
import os, sys, numpy as np
sys.path.insert(0, {str(SCRIPT.parent)!r})
import mutate

def spins(random):
    while True:
        pass

mutate.SECONDS_A_CASE = 0.5
mutate.cases.READERS = [
    lambda random: os.abort(), spins, lambda random: {{}}[0], lambda random: np.float32(3e38) * np.float32(2),
    lambda random: bytearray(2 * mutate.MEMORY_CAP), lambda random: None,
]
sys.exit(mutate.main())
"""


def test_bounds_checks_cover_elements_parts_and_vector_loads_and_stores(tmp_path):
    (script := tmp_path / "reaches.py").write_text(REACHES)
    out, _ = run(script, NUMBA_BOUNDSCHECK=1, GAMBOL_CACHE_DIR=tmp_path)
    assert out.splitlines() == [f"0 {16 - width} {17 - width}" for width in (1, 1, 8, 8, 4, 2)]


def test_every_damaged_input_plays_or_gets_our_own_error(cold_start):
    need_decoders()
    out, _ = run(SCRIPT, "--cases", 2000, **cold_start.variables)
    counts = re.findall(r"(\w+): (\d+) played, (\d+) refused, 0 faults", out)
    assert len(counts) == 11 and all(int(played) >= 5 and int(refused) >= 5 for _, played, refused in counts), out


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_the_run_notices_a_crash_a_hang_a_foreign_error_a_warning_and_greed():
    out, _ = run("-c", PLANTED, "--cases", 6, status=1)
    found = re.findall(r"^case (\d), \S+: (\w+)", out, re.MULTILINE)
    assert found == list(zip("01234", ["crash", "hang", "KeyError", "RuntimeWarning", "MemoryError"], strict=True))
