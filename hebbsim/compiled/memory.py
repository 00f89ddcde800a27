"""Copying, clearing and borrowing memory in compiled code, which numba does slowly or never."""

import ctypes
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from hebbsim.compiled.record import Record, memory_of
from hebbsim.compiled.sources import Primitive


def copy_values(target: Any, source: Any) -> None:
    """`target[:] = source`, which in numba would allocate in case the two overlap."""
    for index in range(len(target)):
        target[index] = source[index]


def _copy_record_python(target: Record, source: Record) -> None:
    memory_of(target)[:] = memory_of(source)


def _copy_record(_: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        cgutils.raw_memcpy(builder, *values, cgutils.intp_t(target.size), 1)

    return (types.void(target, source), generate) if target == source else None


def _clear_record_python(record: Record) -> None:
    memory_of(record)[:] = 0


def _clear_record(_: Any, record: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        cgutils.memset(builder, values[0], cgutils.intp_t(record.size), 0)

    return types.void(record), generate


def _scratch_like(_: Any, array: Any) -> Any:
    """Zeros on the stack, in the shape of a record's array. They last until the caller returns."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        item = context.get_data_type(array.dtype)
        data = cgutils.alloca_once(builder, item, size=array.nitems)
        data.align = 64
        cgutils.memset(builder, data, cgutils.intp_t(array.nitems * array.size), 0)
        scratch = context.make_array(array)(context, builder, values[0])
        scratch.data = data
        return scratch._getvalue()

    return (array(array), generate) if isinstance(array, types.NestedArray) else None


def _copy_bytes_python(target: int, source: int, size: int) -> None:
    ctypes.memmove(int(target), int(source), int(size))


def _copy_bytes(_: Any, target: Any, source: Any, size: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointers = [builder.inttoptr(address, cgutils.voidptr_t) for address in values[:2]]
        cgutils.raw_memcpy(builder, *pointers, values[2], 1)

    return types.void(types.intp, types.intp, types.intp), generate


copy_record = Primitive(_copy_record_python, intrinsic(_copy_record))
clear_record = Primitive(_clear_record_python, intrinsic(_clear_record))
scratch_like = Primitive(np.zeros_like, intrinsic(_scratch_like))
copy_bytes = Primitive(_copy_bytes_python, intrinsic(_copy_bytes))
