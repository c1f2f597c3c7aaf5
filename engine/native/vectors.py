"""Explicit vectors of float32, for kernels alone. LLVM lowers them to whatever the processor has.

Numba does not vectorise quaternion or skinning arithmetic by itself. `Lanes` take `+ - * /` with each other and
with numbers, so that a kernel reads like the maths for one joint or vertex and runs on `WIDTH` of them.
"""

from collections.abc import Callable, Sequence

from .callables import intrinsic
from .structs import Float32, Span

Lanes = float  # to the type checker, because one routine serves for numbers and for vectors
WIDTH = 8

load: Callable[[Span[Float32], int], Lanes] = intrinsic("load", WIDTH)
load4: Callable[[Span[Float32], int], Lanes] = intrinsic("load", 4)
store: Callable[[Span[Float32], int, Lanes], None] = intrinsic("store")
splat: Callable[[float], Lanes] = intrinsic("splat")
sqrt: Callable[[Lanes], Lanes] = intrinsic("lanewise", "sqrt")
absolute: Callable[[Lanes], Lanes] = intrinsic("lanewise", "fabs")
copysign: Callable[[Lanes, Lanes], Lanes] = intrinsic("lanewise", "copysign")
# if_above(a, b, then, otherwise) is `then` in the lanes where a > b. NaN is above nothing.
if_above: Callable[[Lanes, Lanes, Lanes, Lanes], Lanes] = intrinsic("if_above")
# A bit for each lane in which the first is above the second.
lanes_above: Callable[[Lanes, Lanes], int] = intrinsic("lanes_above")


def shuffle(indices: Sequence[int]) -> Callable[..., Lanes]:
    """Make a function that picks lanes of one vector, or of two laid end to end."""
    return intrinsic("shuffle", indices)
