"""Named state in one block of memory, which Python and compiled code read in the same way."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Arrays start on a vector register's boundary, so that no load straddles two cache lines.
_ALIGNMENT = 64
# numba cannot type a nested record with no field, so an empty one is given this, out of sight.
_FILLER = "_filler"


class Record:
    """Fields read and written as attributes: numbers, fixed-size arrays and nested records.

    Sizes are part of a record's type, so compiled code knows every length, and takes the whole
    state as one pointer. `_memory` is the structured array of one element that it is handed.
    """

    _memory: NDArray[Any]
    _numbers: dict[str, NDArray[Any]]

    def __init__(self, memory: NDArray[Any]) -> None:
        vars(self).update(_memory=memory, _numbers={})
        for name in _names(memory):
            field = memory[name]
            if field.dtype.names is not None:
                vars(self)[name] = Record(field)
            elif field.ndim > 1:
                vars(self)[name] = field[0]
            else:
                self._numbers[name] = field

    def __getattr__(self, name: str) -> Any:
        try:
            return self._numbers[name][0]
        except KeyError:
            raise AttributeError(f"the record has no field {name!r}") from None

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._numbers:
            self._numbers[name][0] = value
        else:
            getattr(self, name)[...] = value

    def __reduce__(self) -> tuple[Any, ...]:
        return Record, (self._memory,)

    def __repr__(self) -> str:
        return f"Record({', '.join(_names(self._memory))})"


def make_record(fields: Mapping[str, Any]) -> Record:
    """A record whose fields have the types and first values of `fields`. Dicts nest."""
    record = Record(_allocate(_layout(_describe(fields))))
    assign(record, fields)
    return record


def assign(record: Record, fields: Mapping[str, Any]) -> None:
    for name, value in fields.items():
        if isinstance(value, dict):
            assign(getattr(record, name), value)
        else:
            setattr(record, name, value)


def clone(record: Record) -> Record:
    memory = _allocate(record._memory.dtype)
    memory.view(np.uint8)[:] = record._memory.view(np.uint8)
    return Record(memory)


def memory_of(record: Record) -> NDArray[Any]:
    """The record as a structured array of one element, sharing its memory."""
    return record._memory


def arrays_of(record: Record, prefix: str = "") -> dict[str, NDArray[Any]]:
    """Every field as a live array under its dotted name. A number is an array of shape ()."""
    arrays: dict[str, NDArray[Any]] = {}
    for name in _names(record._memory):
        field = getattr(record, name)
        if isinstance(field, Record):
            arrays |= arrays_of(field, f"{prefix}{name}.")
        else:
            arrays[prefix + name] = record._memory[name][0, ...]
    return arrays


def _names(memory: NDArray[Any]) -> list[str]:
    return [name for name in memory.dtype.names or () if name != _FILLER]


def _describe(fields: Mapping[str, Any]) -> tuple[tuple[str, np.dtype[Any], tuple[int, ...]], ...]:
    description = []
    for name, value in (fields or {_FILLER: False}).items():
        if isinstance(value, dict):
            description.append((name, _layout(_describe(value)), ()))
        else:
            array = np.asarray(value)
            description.append((name, array.dtype, array.shape))
    return tuple(description)


@cache
def _layout(fields: tuple[tuple[str, np.dtype[Any], tuple[int, ...]], ...]) -> np.dtype[Any]:
    formats, offsets, end = [], [], 0
    for _, dtype, shape in fields:
        formats.append(np.dtype((dtype, shape)))
        offsets.append(_round_up(end, _ALIGNMENT if shape or dtype.names is not None else 8))
        end = offsets[-1] + formats[-1].itemsize
    names = [name for name, _, _ in fields]
    size = _round_up(end, _ALIGNMENT)
    return np.dtype(
        {"names": names, "formats": formats, "offsets": offsets, "itemsize": size}, align=True
    )


def _allocate(dtype: np.dtype[Any]) -> NDArray[Any]:
    spare = np.zeros(dtype.itemsize + _ALIGNMENT, np.uint8)
    start = -spare.ctypes.data % _ALIGNMENT
    return spare[start : start + dtype.itemsize].view(dtype)


def _round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple
