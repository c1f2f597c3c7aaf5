"""Digests of modules by their bytecode, for programs that ship no source."""

import hashlib
import sys
from functools import cache
from types import CodeType
from typing import Any


def code_digest(code: CodeType) -> str:
    """It leaves out the file's name and the line numbers, which packagers change."""
    return hashlib.sha256(repr(_plain(code)).encode()).hexdigest()[:16]


def _plain(constant: Any) -> Any:
    if isinstance(constant, CodeType):
        return constant.co_code, constant.co_names, constant.co_varnames, [*map(_plain, constant.co_consts)]
    return sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant


@cache
def module_digest(module_name: str) -> str:
    """Of an imported module. It is empty if the module has no bytecode."""
    spec = getattr(sys.modules[module_name], "__spec__", None)
    get_code = getattr(spec and spec.loader, "get_code", None)
    code = get_code and get_code(module_name)
    return code_digest(code) if code else ""


def imported_digest(module_name: str) -> str:
    """Of a module and of all that have been imported from its top package, which takes in all that it imports."""
    top = module_name.partition(".")[0]
    names = sorted(name for name in list(sys.modules) if name.partition(".")[0] == top)
    return hashlib.sha256(" ".join(map(module_digest, names)).encode()).hexdigest()
