"""Compiles a kernel to object files, and loads one into this process. Importing this imports numba."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from llvmlite import binding as llvm

from . import numba_internals
from .entry_points import TABLE_SUFFIX, python_function
from .numba_internals import global_compiler_lock
from .targets import HOST, Target

_LIBRARY_OPTIMISATION = 3, True, False  # numba's defaults: a library is the same whatever its builder's settings


def cache_key(source_digest: str, target: Target) -> str:
    """A digest of everything that shapes a kernel's machine code."""
    processor = numba_internals.host_settings() if target == HOST else repr(target)
    return hashlib.sha256((source_digest + numba_internals.toolchain() + processor).encode()).hexdigest()[:32]


def compile_objects(
    function: Callable[..., Any], symbol: str, targets: Sequence[Target], *, releases_gil: bool
) -> list[bytes]:
    """An object file for each target, which exports only the kernel's entry point and its table."""
    from .lowering.kernels import lower  # slow to import, and a full cache needs none of it

    with global_compiler_lock:
        module = lower(function, symbol, releases_gil=releases_gil)
        exported = symbol, symbol + TABLE_SUFFIX
        for value in (*module.functions, *module.global_variables):
            if not value.is_declaration and value.name not in exported:
                value.linkage = "internal"
        copies = [module, *(module.clone() for _ in targets[1:])]
        return [_emit(copy, target, exported) for copy, target in zip(copies, targets, strict=True)]


def _emit(module: llvm.ModuleRef, target: Target, exported: Sequence[str]) -> bytes:
    if target == HOST:
        machine = numba_internals.host_machine()
        level, vectorises_loops, vectorises_lines = numba_internals.host_optimisation()
    else:
        machine = _machine(target)
        level, vectorises_loops, vectorises_lines = _LIBRARY_OPTIMISATION
        module.triple = target.triple
    module.data_layout = str(machine.target_data)
    if "windows" in target.triple:
        for value in (*module.functions, *module.global_variables):
            if value.name in exported:
                value.storage_class = "dllexport"
    tuning = llvm.create_pipeline_tuning_options(level)
    tuning.loop_vectorization = vectorises_loops
    tuning.slp_vectorization = vectorises_lines
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    module.verify()
    return machine.emit_object(module)


@cache
def _machine(target: Target) -> llvm.TargetMachine:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    family = llvm.Target.from_triple(target.triple)
    return family.create_target_machine(target.cpu, target.features, opt=3, reloc="pic", codemodel="default")


def load(kernel: str, symbol: str, code: bytes) -> Callable[..., Any]:
    """The entry point of an object file for `HOST`."""
    with global_compiler_lock:
        engine = numba_internals.host_engine()
        engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        engine.finalize_object()
        return python_function(kernel, symbol, engine.get_global_value_address)
