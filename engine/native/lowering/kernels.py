"""From a kernel's Python function to an LLVM module."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from llvmlite import binding as llvm
from numba import types

from .. import callables
from ..numba_internals import compile_kernel, emit_call, link_into_kernels, primitive, signature
from . import memory, vectors  # noqa: F401 (they define intrinsics)
from .entry_point import write_entry_point
from .intrinsics import DEFINERS, Definition, defines
from .rows import argument_types


def lower(function: Callable[..., Any], symbol: str, *, releases_gil: bool) -> llvm.ModuleRef:
    """The kernel, all that it calls, and an entry point named `symbol`."""
    while callables.untaught:
        _teach(callables.untaught.pop())
    entry_point = partial(write_entry_point, symbol=symbol, releases_gil=releases_gil)
    return compile_kernel(function, argument_types(function), entry_point)


def _teach(called: callables.Routine | callables.Intrinsic) -> None:
    if isinstance(called, callables.Routine):
        link_into_kernels(called.function, always_inline=called.always_inline)
    else:
        primitive(called.function, *DEFINERS[called.name](*called.parameters))


@defines("dispatch")
def _dispatch(routines: Mapping[int, Callable[..., None]]) -> Definition:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        done = builder.append_basic_block()
        switch = builder.switch(args[0], done)
        for kind, function in routines.items():
            builder.position_at_end(builder.append_basic_block())
            switch.add_case(kind, builder.block)
            emit_call(context, builder, function, argument_types(function), args[1:])
            builder.branch(done)
        builder.position_at_end(done)
        return context.get_dummy_value()

    return lambda *args: signature(types.none, *args), emit
