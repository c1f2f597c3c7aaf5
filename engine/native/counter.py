"""How threads in one kernel share out a job: each claims the next few rows until none are left."""

from typing import Any

from llvmlite import ir
from numba.core import types
from numba.core.typing.templates import signature

from .lowering import primitive
from .structs import Struct, struct


@struct
class Counter(Struct):
    count: int


def claim(counter: Counter, amount: int) -> int:
    """Add to a counter atomically, and return what it held. For kernels alone."""
    raise TypeError("only kernels can claim")


def _emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
    return builder.atomic_rmw("add", builder.bitcast(args[0], ir.IntType(64).as_pointer()), args[1], "monotonic")


primitive(claim, lambda counter, _: signature(types.int64, counter, types.int64), _emit)
