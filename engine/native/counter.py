"""How threads in one kernel share out a job: each claims the next few rows until none are left."""

from collections.abc import Callable

from .callables import intrinsic
from .structs import Struct, struct


@struct
class Counter(Struct):
    count: int


# Adds to a counter atomically, and returns what it held.
claim: Callable[[Counter, int], int] = intrinsic("atomic_add")
