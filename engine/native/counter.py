"""How threads in one kernel share out a job: each claims the next few rows until none are left."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types

from .numba_internals import kernel_only, signature
from .structs import Struct, struct


@struct
class Counter(Struct):
    count: int


def _emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
    return builder.atomic_rmw("add", builder.bitcast(args[0], ir.IntType(64).as_pointer()), args[1], "monotonic")


# Adds to a counter atomically, and returns what it held.
claim: Callable[[Counter, int], int] = kernel_only(
    lambda counter, _: signature(types.int64, counter, types.int64), _emit
)
