"""The vector envs of our bodies, each under its body's name: `hebbsim.vector_entries:moth`.

Gymnasium writes a spec as JSON only if its entry points are text.
"""

from functools import partial
from typing import Any

from hebbsim import catalog


def __getattr__(name: str) -> Any:
    if name not in catalog.BODIES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return partial(catalog.make_vector, catalog.BODIES[name][1])
