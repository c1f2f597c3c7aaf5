"""How values cross between Python and a kernel."""

import sys

import numpy as np
import pytest

from gambol.engine.math.geometry import Vec3
from gambol.engine.native.compiler import kernel, routine
from gambol.engine.native.structs import Float32, Int32, Span, Struct, struct


@struct
class Row(Struct):
    number: int


@routine
def _steps(stride: int) -> int:
    return len(range(0, 10, stride))


def _echo(row: Row, span: Span[float], whole: int, small: Int32, single: Float32, flag: bool, point: Vec3) -> tuple:
    return row.number, span[len(span) - 1], whole, small, single, not flag, point.z, _steps(small)


@pytest.fixture(scope="module")
def echo(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GAMBOL_CACHE_DIR", str(tmp_path_factory.mktemp("kernels")))
        patch.setattr("gambol.engine.native.compiler._kernels", [])
        return kernel(_echo).load()


def arguments(**changes):
    usual = {"row": Row(number=7), "span": Span(np.arange(3.0)), "whole": -(2**62), "small": np.int16(5)}
    return [*(usual | {"single": 1, "flag": "yes", "point": (1, 2, 3.5)} | changes).values()]


def test_every_kind_of_value_goes_in_and_comes_out(echo):
    result = echo(*arguments())
    assert result == (7, 2.0, -(2**62), 5, 1.0, False, 3.5, 2)
    assert [*map(type, result)] == [int, float, int, int, float, bool, float, int]


def test_a_call_keeps_no_reference(echo):
    values = arguments(single=float("1.5"), point=(1, 2, float("3.5")))
    watched = [*values[:3], values[1].address, values[4], values[6][2]]
    before = [*map(sys.getrefcount, watched)]
    echo(*values)
    assert [*map(sys.getrefcount, watched)] == before


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"row": None}, TypeError),
        ({"span": None}, AttributeError),
        ({"whole": 2**64}, OverflowError),
        ({"single": "one"}, TypeError),
        ({"flag": np.ones(2)}, ValueError),
        ({"point": (1, 2)}, IndexError),
        ({"one_too_many": 0}, TypeError),
        ({"small": 0}, ValueError),  # which `range` raises, inside a routine
    ],
)
def test_a_failure_is_an_exception(echo, change, error):
    with pytest.raises(error):
        echo(*arguments(**change))
