"""A value on its way to a worker, with the user's code that it needs. It is never stored."""

import io
import marshal
import sys
from functools import lru_cache
from types import CodeType
from typing import Any

import cloudpickle

from hebbsim.errors import ParameterError
from hebbsim.studies.code import Code, identity


class Parcel:
    """It is packed at once, so that a later edit to a file changes nothing in it."""

    def __init__(self, value: Any, code: Code) -> None:
        self._value, self._packages, self._packed = value, code.packages, _pack(value, code)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_value": None}

    def open(self) -> Any:
        """The value, if this process has the same packages as the one that packed it."""
        for name, expected in self._packages.items():
            if (found := identity(name)) != expected:
                raise ParameterError(f"the study has {name} {expected}, and a worker has {found}")
        return _unpack(self._packed) if self._value is None else self._value


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        """cloudpickle would drop the file's name, which error messages and numba's cache need."""
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def _pack(value: Any, code: Code) -> bytes:
    packed, modules = io.BytesIO(), [sys.modules[name] for name in code.loose]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        _Pickler(packed).dump(value)
    except Exception as error:  # an object's own reduction may raise anything
        raise ParameterError(f"it cannot be sent to a worker: {error}") from error
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    return packed.getvalue()


@lru_cache(maxsize=64)
def _unpack(packed: bytes) -> Any:
    return cloudpickle.loads(packed)
