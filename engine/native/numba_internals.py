"""Every use of numba's private parts. `pyproject.toml` pins numba's minor version because of this file."""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import llvmlite
import numba
from llvmlite import binding as llvm
from numba import types
from numba.core import cgutils, codegen, compiler, config, imputils, typed_passes, untyped_passes
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import PassManager
from numba.core.registry import cpu_target
from numba.core.typing import templates
from numba.core.typing.templates import signature

__all__ = ["cgutils", "global_compiler_lock", "imputils", "signature", "templates"]

_settings: Any = config
BOUNDS_CHECKED = bool(_settings.BOUNDSCHECK)
_target: Any = cpu_target
_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)


class _Pipeline(compiler.CompilerBase):
    """Only the passes that plain functions over numbers need. With no reference counts, no variable needs a `del`."""

    def define_pipelines(self) -> list[Any]:  # pyright: ignore[reportIncompatibleMethodOverride]
        self.state.type_annotation = None
        manager = PassManager("gambol")
        for each in _PASSES:
            manager.add_pass(each)
        manager.finalize()
        return [manager]


class _Library(codegen.JITCodeLibrary):
    """Holds one function's code as it was written. Numba would link and optimise all that it calls, each time anew."""

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True


@contextmanager
def _compiling() -> Iterator[None]:
    """Numba types each use of an operator afresh, and leaves much for the collector to scan. Both take seconds.

    NUMBA_DISABLE_JIT is for the game's own functions: kernels cannot run as Python.
    """
    typing = _target.typing_context
    resolve = typing.resolve_function_type
    resolve_once = cache(lambda function, args: resolve(function, args, {}))
    typing.resolve_function_type = lambda f, args, kws: resolve(f, args, kws) if kws else resolve_once(f, tuple(args))
    was_collecting = gc.isenabled()
    gc.disable()
    was_disabled = _settings.DISABLE_JIT
    _settings.DISABLE_JIT = False
    try:
        yield
    finally:
        _settings.DISABLE_JIT = was_disabled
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


def _compile(function: Callable[..., Any], args: tuple[Any, ...], *, always_inline: bool) -> Any:
    flags: Any = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.no_rewrites = True
    flags.forceinline = always_inline
    flags.error_model = "numpy"
    typing, target = _target.typing_context, _target.target_context
    library = _Library(target.codegen(), function.__qualname__)
    return compiler.compile_extra(typing, target, function, args, None, flags, {}, library, _Pipeline)  # pyright: ignore[reportArgumentType]


def link_into_kernels(function: Callable[..., Any], *, always_inline: bool) -> None:
    """Let kernels call a Python function, compiled once for each list of argument types."""
    compiled = cache(lambda args: _compile(function, args, always_inline=always_inline))

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        result = compiled(sig.args)
        context.add_linking_libs([result.library])
        call = context.call_internal if isinstance(sig.return_type, types.Optional) else partial(_call, context)
        return call(builder, result.fndesc, sig, args)

    primitive(function, lambda *args: signature(compiled(args).signature.return_type, *args), emit)


def _call(context: Any, builder: Any, description: Any, sig: Any, args: Any) -> Any:
    """Numba's `call_internal` in a quarter of the instructions: the callee writes an error where ours would go."""
    callee = context.declare_function(builder.module, description)
    result = cgutils.alloca_once(builder, callee.args[0].type.pointee)
    error = builder.function.args[1]
    status = builder.call(callee, [result, error, *context.get_arg_packer(sig.args).as_arguments(builder, args)])
    with cgutils.if_unlikely(builder, builder.icmp_signed(">", status, status.type(0))):
        builder.ret(status)
    return context.get_returned_value(builder, sig.return_type, builder.load(result))


def emit_call(context: Any, builder: Any, function: Callable[..., Any], arg_types: tuple[Any, ...], args: Any) -> Any:
    """Write a call to a function that kernels can call."""
    typing = context.typing_context
    function_type = typing.resolve_value_type(function)
    return context.get_function(function_type, function_type.get_call_type(typing, arg_types, {}))(builder, args)


def compile_kernel(
    function: Callable[..., Any], args: tuple[Any, ...], write_entry_point: Callable[[Any, Any, Any], None]
) -> llvm.ModuleRef:
    """A kernel and all that it calls, not yet optimised.

    `write_entry_point(context, module, compiled)` adds to `module` a function that calls the kernel.
    """
    context = _target.target_context
    with _compiling():
        context.codegen()._check_llvm_bugs()
        compiled = _compile(function, args, always_inline=False)
        library = _Library(context.codegen(), function.__qualname__)
        library.add_linking_library(compiled.library)
        entry_point = library.create_ir_module("entry point")
        with context.push_code_library(library):
            write_entry_point(context, entry_point, compiled)
        library.add_ir_module(entry_point)
        module, *called = _modules_behind(library)
        for each in called:
            module.link_in(each, preserve=True)
    return module


def _modules_behind(first: _Library) -> list[llvm.ModuleRef]:
    """A function's own, and then those of every function that it calls, however indirectly, each once."""
    ours: list[Any] = [first]
    numbas = {}
    for library in ours:
        for called in library._linking_libraries:
            if not isinstance(called, _Library):
                numbas[called] = called._get_module_for_linking()
            elif called not in ours:
                ours.append(called)
    # Numba's come last, because only what has been called by then is taken from them.
    return [*(library._final_module for library in ours), *numbas.values()]


def host_machine() -> llvm.TargetMachine:
    """This processor, as numba's settings describe it."""
    return _target.target_context.codegen()._tm


def host_optimisation() -> tuple[int, bool, bool]:
    """The level in numba's settings, and whether they vectorise loops and straight code."""
    return int(_settings.OPT), bool(_settings.LOOP_VECTORIZE), bool(_settings.SLP_VECTORIZE)


def host_engine() -> llvm.ExecutionEngine:
    """What loads machine code into this process, and finds the C library's functions for it."""
    return _target.target_context.codegen()._engine._ee


@cache
def toolchain() -> str:
    """What shapes a kernel on any processor, besides its source."""
    return repr((sys.version, numba.__version__, llvmlite.__version__, BOUNDS_CHECKED))


@cache
def host_settings() -> str:
    """What else shapes a kernel that is compiled for this process."""
    return repr((_target.target_context.codegen().magic_tuple(), host_optimisation()))
