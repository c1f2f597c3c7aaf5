"""Writes the function through which Python calls a kernel: it unboxes the arguments, and boxes the result.

Numba's own needs numba at run time. `native/entry_points.py` is this one's other half.
"""

import pickle
from typing import Any

from llvmlite import ir
from numba import types

from ..entry_points import FUNCTIONS, OBJECTS, TABLE_SUFFIX
from ..numba_internals import cgutils
from .rows import RowType, SpanType, pack_span

_POINTER, _VOID, _DOUBLE = ir.IntType(8).as_pointer(), ir.VoidType(), ir.DoubleType()
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_WORDS_IN_A_BUFFER = 10  # of a Py_buffer, whose first is its address


def write_entry_point(context: Any, module: Any, compiled: Any, *, symbol: str, releases_gil: bool) -> None:
    """Add `PyObject *symbol(PyObject *self, PyObject **arguments, Py_ssize_t count)` to a module."""
    function = ir.Function(module, ir.FunctionType(_POINTER, [_POINTER, _POINTER.as_pointer(), _INT64]), symbol)
    _, arguments, count = function.args
    python = _Python(context, function)
    builder, signature = python.builder, compiled.signature

    with cgutils.if_unlikely(builder, builder.icmp_signed("!=", count, _INT64(len(signature.args)))):
        error = pickle.dumps((TypeError, (f"this kernel takes {len(signature.args)} arguments",), None))
        python.raise_pickled(context.insert_const_bytes(module, error), _INT64(len(error)))
    boxes = [builder.load(builder.gep(arguments, [_INT64(index)])) for index in range(len(signature.args))]
    values = [python.unbox(kind, box) for kind, box in zip(signature.args, boxes, strict=True)]

    thread = python.call("PyEval_SaveThread", _POINTER) if releases_gil else None
    status, result = context.call_internal_no_propagate(builder, compiled.fndesc, signature, values)
    if thread is not None:
        python.call("PyEval_RestoreThread", _VOID, thread)

    with cgutils.if_unlikely(builder, status.is_error):
        error = builder.load(status.excinfoptr)
        python.raise_pickled(builder.extract_value(error, 0), builder.sext(builder.extract_value(error, 1), _INT64))
    builder.ret(python.box(signature.return_type, result))


class _Python:
    """Writes calls to the interpreter into an entry point. Where one fails, the entry point returns null."""

    def __init__(self, context: Any, function: Any) -> None:
        self.builder: Any = ir.IRBuilder(function.append_basic_block())
        self._context = context
        self._raise = function.args[0]
        table: Any = ir.GlobalVariable(function.module, _POINTER.as_pointer(), function.name + TABLE_SUFFIX)
        table.initializer = _POINTER.as_pointer()(None)
        self._table = self.builder.load(table)

    def call(self, name: str, returns: Any, *args: Any) -> Any:
        kind = ir.FunctionType(returns, [each.type for each in args])
        return self.builder.call(self.builder.bitcast(self._entry(FUNCTIONS.index(name)), kind.as_pointer()), args)

    def raise_pickled(self, address: Any, size: Any) -> None:
        pickled = self._new("PyBytes_FromStringAndSize", self.builder.bitcast(address, _POINTER), size)
        self.call("PyObject_CallOneArg", _POINTER, self._raise, pickled)
        self._release(pickled)
        self.builder.ret(_POINTER(None))

    def unbox(self, kind: Any, box: Any) -> Any:
        if isinstance(kind, RowType):
            return self._address_of_row(box)
        if isinstance(kind, SpanType):
            address, length = (self._integer_attribute(box, name) for name in ("address", "length"))
            return pack_span(self.builder, self.builder.inttoptr(address, _POINTER), length)
        if isinstance(kind, types.BaseTuple):
            members = [self._unbox_item(member, box, index) for index, member in enumerate(kind.types)]  # pyright: ignore[reportAttributeAccessIssue]
            return self._context.make_tuple(self.builder, kind, members)
        if isinstance(kind, types.Boolean):
            value, read_as = self.call("PyObject_IsTrue", _INT32, box), types.int32
        elif isinstance(kind, types.Integer):
            value, read_as = self._take_integer(self._new("PyNumber_Long", box)), types.int64
        else:
            value, read_as = self.call("PyFloat_AsDouble", _DOUBLE, box), types.float64
        self._fail_on_error()
        return self._context.cast(self.builder, value, read_as, kind)

    def box(self, kind: Any, value: Any) -> Any:
        if kind == types.none:
            self.call("Py_IncRef", _VOID, none := self._object(None))
            return none
        if isinstance(kind, types.Boolean):
            return self._new("PyBool_FromLong", self.builder.zext(value, _INT64))
        if isinstance(kind, types.Integer):
            return self._new("PyLong_FromLongLong", self._context.cast(self.builder, value, kind, types.int64))
        if isinstance(kind, types.Float):
            return self._new("PyFloat_FromDouble", self._context.cast(self.builder, value, kind, types.float64))
        if not isinstance(kind, types.Tuple | types.UniTuple):
            raise TypeError(f"a kernel returns None, a number or a plain tuple of numbers, not {kind}")
        boxed = self._new("PyTuple_New", _INT64(len(kind)))
        for index, member in enumerate(kind.types):
            item = self.box(member, self.builder.extract_value(value, index))
            self.call("PyTuple_SetItem", _INT32, boxed, _INT64(index), item)
        return boxed

    def _address_of_row(self, row: Any) -> Any:
        buffer = cgutils.alloca_once(self.builder, _POINTER, _WORDS_IN_A_BUFFER)
        self._fail_if(
            cgutils.is_not_null(self.builder, self.call("PyObject_GetBuffer", _INT32, row, buffer, _INT32(0)))
        )
        address = self.builder.load(buffer)
        self.call("PyBuffer_Release", _VOID, buffer)  # the caller holds the row, and rows never move
        return address

    def _integer_attribute(self, owner: Any, name: str) -> Any:
        value = self._take_integer(self._new("PyObject_GetAttr", owner, self._object(name)))
        self._fail_on_error()
        return value

    def _unbox_item(self, kind: Any, sequence: Any, index: int) -> Any:
        item = self._new("PySequence_GetItem", sequence, _INT64(index))
        value = self.unbox(kind, item)
        self._release(item)
        return value

    def _take_integer(self, box: Any) -> Any:
        value = self.call("PyLong_AsLongLong", _INT64, box)
        self._release(box)
        return value

    def _new(self, name: str, *args: Any) -> Any:
        """Call a function that returns a new reference."""
        box = self.call(name, _POINTER, *args)
        self._fail_if(cgutils.is_null(self.builder, box))
        return box

    def _release(self, box: Any) -> None:
        self.call("Py_DecRef", _VOID, box)

    def _fail_on_error(self) -> None:
        self._fail_if(cgutils.is_not_null(self.builder, self.call("PyErr_Occurred", _POINTER)))

    def _fail_if(self, condition: Any) -> None:
        with cgutils.if_unlikely(self.builder, condition):
            self.builder.ret(_POINTER(None))

    def _object(self, value: str | None) -> Any:
        return self._entry(len(FUNCTIONS) + OBJECTS.index(value))

    def _entry(self, index: int) -> Any:
        return self.builder.load(self.builder.gep(self._table, [_INT64(index)]))
