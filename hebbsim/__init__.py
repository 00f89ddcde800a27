"""A simulation engine for embodied Hebbian agents. Importing it registers its Gymnasium ids."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hebbsim import catalog
from hebbsim.errors import HebbsimError

if TYPE_CHECKING:
    from hebbsim.agent import Agent
    from hebbsim.changed import Changed
    from hebbsim.changes import Change
    from hebbsim.evaluation import evaluate
    from hebbsim.probes import Probe

__version__ = "0.1.0"
__all__ = ["Agent", "Change", "Changed", "HebbsimError", "Probe", "evaluate"]

# In a checkout, envs/ and agents/ lie beside this folder; in a wheel, inside it.
_here = Path(__file__).resolve().parent
if not (_here / "envs").is_dir():
    __path__.append(str(_here.parent))

catalog.register_bodies()

# Loaded on first use, so that importing hebbsim does not import numba.
_HOMES = {
    "Agent": "agent",
    "Change": "changes",
    "Changed": "changed",
    "Probe": "probes",
    "evaluate": "evaluation",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hebbsim' has no attribute {name!r}")
    return getattr(import_module(f"hebbsim.{_HOMES[name]}"), name)
