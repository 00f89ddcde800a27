"""A record as one synapse or one neuron sees it, where `self.trace` means `trace[pre, post]`.

`view(record)` reaches the numbers, `view(record, post)` the arrays with one value a neuron too,
and `view(record, pre, post)` those with one a synapse as well. At a neuron or a synapse every
float reads as float32.

A decaying value would end among the denormal numbers, which slow some processors 100-fold, so a
view stores a tiny value as 0. `plain_view` spares that work, where the caller sees to it.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from hebbsim.compiled.record import Record, arrays_of
from hebbsim.compiled.sources import Primitive
from hebbsim.errors import unknown

_FLUSHED_BELOW = 1e-30
_SCOPES = ("step", "neuron", "synapse")


class View:
    """The view in plain Python, as a debugger shows it."""

    _flushed_below = _FLUSHED_BELOW

    def __init__(self, record: Record, *place: int) -> None:
        vars(self).update(_record=record, _place=place)

    def __getattr__(self, name: str) -> Any:
        field = getattr(self._record, name)
        value = field[self._index(name)]
        return np.float32(value) if self._place and field.dtype == np.float64 else value

    def __setattr__(self, name: str, value: Any) -> None:
        if index := self._index(name):
            getattr(self._record, name)[index] = 0 if abs(value) < self._flushed_below else value
        else:
            setattr(self._record, name, value)

    def __repr__(self) -> str:
        fields = arrays_of(self._record)
        seen = [name for name, field in fields.items() if field.ndim <= len(self._place)]
        return f"View({', '.join(f'{name}={getattr(self, name)}' for name in seen)})"

    def _index(self, name: str) -> tuple[int, ...]:
        rank = getattr(self._record, name).ndim
        if rank > len(self._place):
            raise AttributeError(_out_of_reach(name, rank, len(self._place)))
        return tuple(self._place[len(self._place) - rank :])


class _PlainView(View):
    _flushed_below = 0.0


def _out_of_reach(name: str, rank: int, depth: int) -> str:
    return f"{name} has one value a {_SCOPES[rank]}, and this method runs once a {_SCOPES[depth]}"


class _ViewType(types.Type):  # type: ignore[misc]
    def __init__(self, record: Any, depth: int, flushing: bool) -> None:
        self.record, self.depth, self.flushing = record, depth, flushing
        super().__init__(f"{'' if flushing else 'Plain'}View{depth}({record.name})")

    @property
    def mangling_args(self) -> Any:
        return "View", (self.record, self.depth, int(self.flushing))

    def stored(self, name: str) -> tuple[Any, tuple[int, ...]]:
        """The type and shape in which a field is kept."""
        field = self.record.typeof(name)
        return (field.dtype, field.shape) if isinstance(field, types.Array) else (field, ())

    def seen(self, name: str) -> Any:
        """The type as which a field is read and written."""
        if name not in self.record.fields:
            raise TypingError(unknown("parameter or state", name, self.record.fields))
        dtype, shape = self.stored(name)
        if len(shape) > self.depth:
            raise TypingError(_out_of_reach(name, len(shape), self.depth))
        return types.float32 if self.depth and dtype == types.float64 else dtype


class _ViewModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _ViewType) -> None:
        members = [("record", kind.record), ("pre", types.intp), ("post", types.intp)]
        super().__init__(manager, kind, members)


class _ViewAttributes(AttributeTemplate):  # type: ignore[misc]
    key = _ViewType

    def generic_resolve(self, kind: _ViewType, name: str) -> Any:
        return kind.seen(name)


def _make_view(_: Any, record: Any, *place: Any) -> Any:
    return _making(_ViewType(record, len(place), flushing=True))


def _make_plain_view(_: Any, record: Any, *place: Any) -> Any:
    return _making(_ViewType(record, len(place), flushing=False))


def _making(kind: _ViewType) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        made = cgutils.create_struct_proxy(kind)(context, builder)
        indices = [cgutils.intp_t(0)] * 2 + cgutils.unpack_tuple(builder, values[1])
        made.record, made.pre, made.post = values[0], indices[-2], indices[-1]
        return made._getvalue()

    return kind(kind.record, types.StarArgTuple([types.intp] * kind.depth)), generate


def _address(context: Any, builder: Any, kind: _ViewType, value: Any, name: str) -> Any:
    place = cgutils.create_struct_proxy(kind)(context, builder, value)
    dtype, shape = kind.stored(name)
    offset = kind.record.offset(name)
    pointer = cgutils.get_record_member(builder, place.record, offset, context.get_data_type(dtype))
    if len(shape) == 2:
        row = builder.mul(place.pre, cgutils.intp_t(shape[1]))
        pointer = builder.gep(pointer, [row], inbounds=True)
    return builder.gep(pointer, [place.post], inbounds=True) if shape else pointer


def _keep_apart(instruction: Any, builder: Any, name: str) -> Any:
    """Tell LLVM that fields with different names never overlap, so that it can vectorise."""
    metadata, zero = builder.module.add_metadata, ir.IntType(64)(0)
    field = metadata([name, metadata(["record fields"]), zero])
    instruction.set_metadata("tbaa", metadata([field, field, zero]))
    return instruction


def _load(context: Any, builder: Any, kind: _ViewType, value: Any, name: str) -> Any:
    dtype = kind.stored(name)[0]
    data = _keep_apart(builder.load(_address(context, builder, kind, value, name)), builder, name)
    loaded = context.data_model_manager[dtype].from_data(builder, data)
    return context.cast(builder, loaded, dtype, kind.seen(name))


def _store(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    kind, given = signature.args
    dtype, shape = kind.stored(name)
    value = context.cast(builder, values[1], given, dtype)
    if shape and kind.flushing:
        size = context.get_function(abs, dtype(dtype))(builder, [value])
        tiny = builder.fcmp_ordered("<", size, value.type(_FLUSHED_BELOW))
        value = builder.select(tiny, value.type(0), value)
    data = context.data_model_manager[dtype].as_data(builder, value)
    pointer = _address(context, builder, kind, values[0], name)
    _keep_apart(builder.store(data, pointer), builder, name)


register_model(_ViewType)(_ViewModel)
infer_getattr(_ViewAttributes)
lower_getattr_generic(_ViewType)(_load)
lower_setattr_generic(_ViewType)(_store)

view = Primitive(View, intrinsic(_make_view))
plain_view = Primitive(_PlainView, intrinsic(_make_plain_view))
