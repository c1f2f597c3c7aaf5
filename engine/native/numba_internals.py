"""Every use of numba's private parts. `pyproject.toml` pins numba's minor version because of this file."""

import gc
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import llvmlite
import numba
from numba import types
from numba.core import cgutils, codegen, compiler, config, imputils, serialize, typed_passes, untyped_passes
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import PassManager
from numba.core.registry import cpu_target
from numba.core.typing import templates
from numba.core.typing.templates import signature

__all__ = ["cgutils", "global_compiler_lock", "imputils", "signature", "templates"]

BOUNDS_CHECKED = bool(getattr(config, "BOUNDSCHECK", False))
_target: Any = cpu_target
_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.IRLegalization,
    typed_passes.AnnotateTypes,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)


class _Pipeline(compiler.CompilerBase):
    """Only the passes that plain functions over numbers need."""

    def define_pipelines(self) -> list[Any]:  # pyright: ignore[reportIncompatibleMethodOverride]
        manager = PassManager("gambol")
        for each in _PASSES:
            manager.add_pass(each)
        manager.finalize()
        return [manager]


class _KernelLibrary(codegen.JITCodeLibrary):
    """Optimises once, as a whole. Numba's earlier rounds serve reference counts, and kernels have none."""

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        manager, builder = self._codegen._module_pass_manager()
        manager.run(self._final_module, builder)


class _RoutineLibrary(_KernelLibrary):
    """Holds a routine's code for kernels to link, and to optimise."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@contextmanager
def _quick_compiling() -> Iterator[None]:
    """Numba types each use of an operator afresh, and leaves much for the collector to scan. Both take seconds."""
    typing = _target.typing_context
    resolve = typing.resolve_function_type
    resolve_once = cache(lambda function, args: resolve(function, args, {}))
    typing.resolve_function_type = lambda f, args, kws: resolve(f, args, kws) if kws else resolve_once(f, tuple(args))
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        del typing.resolve_function_type
        if was_collecting:
            gc.enable()


def primitive(function: Any, typer: Callable[..., Any], emit: Callable[..., Any], *matches: Any) -> None:
    """Let kernels call `function`. `typer` maps argument types to a signature or None; `emit` writes the code."""

    class Template(templates.AbstractTemplate):
        key = staticmethod(function)

        def generic(self, args: Any, kws: Any) -> Any:
            return None if kws else typer(*map(types.unliteral, args))

    templates.infer_global(function, types.Function(Template))
    imputils.lower_builtin(function, *(matches or [types.VarArg(types.Any)]))(emit)


def kernel_only(typer: Callable[..., Any], emit: Callable[..., Any]) -> Any:
    """A new primitive, which Python cannot call."""

    def function(*_: Any) -> Any:
        raise TypeError("only kernels can call this")

    primitive(function, typer, emit)
    return function


def _compile(function: Callable[..., Any], args: tuple[Any, ...], library: Any, **options: bool) -> Any:
    flags = compiler.Flags()
    options |= {"no_cfunc_wrapper": True, "no_rewrites": True}
    for name, value in options.items():
        setattr(flags, name, value)
    flags.error_model = "numpy"  # pyright: ignore[reportAttributeAccessIssue]
    typing, target = _target.typing_context, _target.target_context
    return compiler.compile_extra(typing, target, function, args, None, flags, {}, library, _Pipeline)  # pyright: ignore[reportArgumentType]


def link_into_kernels(function: Callable[..., Any], *, always_inline: bool) -> None:
    """Let kernels call a Python function, compiled once for each list of argument types."""

    @cache
    def compiled(args: tuple[Any, ...]) -> Any:
        library = _RoutineLibrary(_target.target_context.codegen(), function.__qualname__)
        return _compile(function, args, library, no_compile=True, no_cpython_wrapper=True, forceinline=always_inline)

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        result = compiled(sig.args)
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, sig, args)

    primitive(function, lambda *args: signature(compiled(args).signature.return_type, *args), emit)


def emit_call(context: Any, builder: Any, function: Callable[..., Any], arg_types: tuple[Any, ...], args: Any) -> Any:
    """Write a call to a function that kernels can call."""
    typing = context.typing_context
    function_type = typing.resolve_value_type(function)
    return context.get_function(function_type, function_type.get_call_type(typing, arg_types, {}))(builder, args)


def compile_kernel(function: Callable[..., Any], args: tuple[Any, ...], *, releases_gil: bool) -> tuple[Any, bytes]:
    """The entry point, and the bytes from which `load_kernel` makes it again."""
    library = _KernelLibrary(_target.target_context.codegen(), function.__qualname__)
    library.enable_object_caching()
    with _quick_compiling():
        result = _compile(function, args, library, release_gil=releases_gil)
    return result.entry_point, serialize.dumps(result._reduce())


def load_kernel(stored: bytes) -> Any:
    return compiler.CompileResult._rebuild(_target.target_context, *pickle.loads(stored)).entry_point


@cache
def toolchain() -> str:
    """Everything besides its source that shapes a kernel's machine code."""
    processor = _target.target_context.codegen().magic_tuple()
    return repr((sys.version, numba.__version__, llvmlite.__version__, processor, BOUNDS_CHECKED))
