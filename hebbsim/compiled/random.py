"""Random numbers for compiled code. A stream is one uint64 in the state that draws from it."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from hebbsim.compiled.sources import Primitive

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


def new_stream() -> NDArray[np.uint64]:
    return np.zeros(1, np.uint64)


def derive_seed(seed: int, *purpose: int) -> int:
    """A seed for one purpose, independent of `seed` itself and of those for other purposes."""
    return int(np.random.SeedSequence(seed, spawn_key=purpose).generate_state(1, np.uint64)[0])


def bits_at(key: Any, position: Any) -> Any:
    """64 random bits: the SplitMix64 sequence (Steele et al. 2014) of `key`, at `position`."""
    z = key + np.uint64(position) * _GOLDEN_RATIO
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


def uniform(stream: Any, low: float, high: float) -> Any:
    """The next number of `stream`, uniform in [low, high)."""
    stream[0] += _GOLDEN_RATIO
    return low + (high - low) * (np.int64(bits_at(stream[0], 0) >> np.uint64(11)) * 2.0**-53)


def normal_pair(stream: Any) -> tuple[float, float]:
    """Two independent standard normal numbers, by Marsaglia's polar method."""
    while True:
        x = uniform(stream, -1.0, 1.0)
        y = uniform(stream, -1.0, 1.0)
        square = x * x + y * y
        if 0.0 < square < 1.0:
            scale = math.sqrt(-2.0 * math.log(square) / square)
            return x * scale, y * scale


def _multiply_add_python(value: Any, factor: Any, offset: Any) -> Any:
    return np.uint32(value) * np.uint32(factor) + np.uint32(offset)


def _multiply_add_compiled(_: Any, value: Any, factor: Any, offset: Any) -> Any:
    """In 32 bits. numba would widen it to 64, and a vector would hold half as many."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.add(builder.mul(values[0], values[1]), values[2])

    return types.uint32(types.uint32, types.uint32, types.uint32), generate


_multiply_add = Primitive(_multiply_add_python, intrinsic(_multiply_add_compiled))


def jitter(key: Any, index: Any) -> Any:
    """A float32, uniform in [-1, 1), for each `index` under one `key`.

    It is a 32-bit hash with no state, so a loop over neurons that calls it still vectorises.
    """
    z = _multiply_add(index, 0x9E3779B9, key)
    z = _multiply_add(z ^ (z >> np.uint32(16)), 0x85EBCA6B, 0)
    z = np.uint32(z ^ np.uint32(key >> np.uint64(32)))
    z = _multiply_add(z ^ (z >> np.uint32(13)), 0xC2B2AE35, 0)
    return np.float32(np.int32(z ^ (z >> np.uint32(16)))) * np.float32(2.0**-31)
