"""Makes a Python function of a kernel's machine code, whether that comes from the cache or from a library.

A kernel's entry point is a function of Python's C API. It reaches the interpreter through a table, so a library links
to no Python and a call costs what a built-in function's does.
"""

import ctypes
import sys
from collections.abc import Callable
from typing import Any, NoReturn

# The table: the addresses of these functions, and then of these objects.
FUNCTIONS = (
    "PyBool_FromLong",
    "PyBuffer_Release",
    "PyBytes_FromStringAndSize",
    "PyErr_Occurred",
    "PyEval_RestoreThread",
    "PyEval_SaveThread",
    "PyFloat_AsDouble",
    "PyFloat_FromDouble",
    "PyLong_AsLongLong",
    "PyLong_FromLongLong",
    "PyNumber_Long",
    "PyObject_CallOneArg",
    "PyObject_GetAttr",
    "PyObject_GetBuffer",
    "PyObject_IsTrue",
    "PySequence_GetItem",
    "PyTuple_New",
    "PyTuple_SetItem",
    "Py_DecRef",
    "Py_IncRef",
)
OBJECTS = (None, sys.intern("address"), sys.intern("length"))
TABLE_SUFFIX = "_python"  # after an entry point's symbol, for the variable that points at the table

_METH_FASTCALL = 0x80


class _MethodDef(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("address", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


_addresses = [*(ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value for name in FUNCTIONS), *map(id, OBJECTS)]
_table = (ctypes.c_void_p * len(_addresses))(*_addresses)
_new_function = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)(
    ("PyCFunction_NewEx", ctypes.pythonapi)
)
_never_free = ctypes.PYFUNCTYPE(None, ctypes.py_object)(("Py_IncRef", ctypes.pythonapi))
_never_free(_table)  # a finaliser may call a kernel while the interpreter clears this module


def symbol_of(kernel: str, source_digest: str) -> str:
    """The name of a kernel's entry point. Code from another source has none of that name."""
    return f"{kernel.replace('.', '_')}_{source_digest[:16]}"


def python_function(kernel: str, symbol: str, address_of: Callable[[str], int]) -> Callable[..., Any]:
    """`address_of` finds a symbol in the loaded code."""
    ctypes.c_void_p.from_address(address_of(symbol + TABLE_SUFFIX)).value = ctypes.addressof(_table)
    method = _MethodDef(kernel.encode(), address_of(symbol), _METH_FASTCALL, None)
    _never_free(method)
    return _new_function(ctypes.addressof(method), _raise, None)


def _raise(pickled: bytes) -> NoReturn:
    """An entry point's `self`, which it calls with the error of a failed kernel, in numba's format."""
    import pickle

    kind, arguments, _ = pickle.loads(pickled)
    raise kind(*arguments)
