"""What lets one learning rate suit a reward of any scale."""

from typing import Any

from hebbsim.parameters import parameter

from .parts import Part, shared

_LIMIT = 5.0


class Scaled(Part):
    scale_memory: int = parameter(1000, "steps over which the usual size is kept", least=1)
    scale: float = shared(lasting=True)
    seen: float = shared(lasting=True)


def to_scale(part: Any, signal: float, floor: float = 0.0) -> Any:
    """`signal` over its usual size, so that a rate means the same for a reward of any scale."""
    part.seen += 1.0
    part.scale += (abs(signal) - part.scale) / min(part.seen, part.scale_memory)
    return min(max(signal / max(part.scale + floor, 1e-300), -_LIMIT), _LIMIT)
