"""A user's own agent: an `Agent` subclass, or any class with `learn` and `predict`."""

import inspect
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from hebbsim import checkpoint
from hebbsim.agent import Agent
from hebbsim.catalog import Env
from hebbsim.errors import FileError, HebbsimError, ParameterError
from hebbsim.files import PathLike
from hebbsim.parameters import whole_number
from hebbsim.spaces import Array

from . import sb3_state
from .hosted import ENDLESS, HostedAgent
from .hosting import Rationed
from .parts import Rule


def as_agent(kind: Any) -> type[Agent]:
    """`kind` as an `Agent` class, with a family of its own so that no checkpoint is mistaken."""
    if isinstance(kind, type) and issubclass(kind, Rule):
        file = Path(getattr(sys.modules.get(kind.__module__), "__file__", "FILE.py"))
        shown = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
        raise ParameterError(
            f"{kind.__name__} is a rule, not an agent; write hebbian:{shown}:{kind.__name__}"
        )
    if not (isinstance(kind, type) and hasattr(kind, "learn") and hasattr(kind, "predict")):
        raise ParameterError(f"{kind!r:.80} is not a class with the methods learn and predict")
    identity = {"family": kind.__name__, "__doc__": kind.__doc__, "__module__": kind.__module__}
    if not issubclass(kind, Agent):
        return type(kind.__name__, (OwnAgent,), identity | {"learner": kind})
    if inspect.isabstract(kind):
        missing = ", ".join(sorted(kind.__abstractmethods__))
        raise ParameterError(f"the agent {kind.__name__} must define {missing}")
    return kind if vars(kind).get("family") else type(kind.__name__, (kind,), identity)


def around(model: Any, env: Env) -> Agent:
    """An agent that acts as `model` does, which was trained elsewhere."""
    members = {"family": type(model).__name__, "learner": staticmethod(lambda **_: model)}
    agent: Agent = type(type(model).__name__, (OwnAgent,), members)(env)
    return agent


class OwnAgent(HostedAgent):
    """Around `learner(env=env, seed=seed, **settings)`, which has Stable-Baselines3's methods.

    A checkpoint holds the learner if it is one of theirs, or if it has `state_dict` and
    `load_state_dict` for a flat dict of arrays.
    """

    learner: ClassVar[Any]

    def build(self, world: Rationed, seed: int, settings: dict[str, Any]) -> Any:
        self.settings = dict(settings)
        self._horizon = whole_number("total_timesteps", settings.pop("total_timesteps", ENDLESS), 1)
        try:
            return self.learner(env=world, seed=seed, **settings)
        except HebbsimError:
            raise
        except Exception as error:  # a constructor may raise anything at a bad argument
            raise ParameterError(f"cannot make {self.family}: {error}") from error

    def training(self) -> Callable[[], object]:
        if self._is_sb3:
            return partial(sb3_state.train, self.model, self._horizon)
        return partial(self.model.learn, self._horizon)

    def predict(
        self,
        observation: Any,
        state: tuple[Array, ...] | None = None,
        episode_start: Any = None,
        deterministic: bool = True,
    ) -> tuple[Any, Any]:
        try:
            answer = self.model.predict(
                observation, state=state, episode_start=episode_start, deterministic=deterministic
            )
        except Exception as error:
            raise self.explained(error) from error
        if not (isinstance(answer, tuple) and len(answer) == 2):
            raise ParameterError(f"{self.family}.predict must return (action, state)")
        return answer

    def learned(self) -> dict[str, Array]:
        if self._is_sb3:
            return sb3_state.arrays_of(self.model)
        state = self.model.state_dict() if hasattr(self.model, "state_dict") else {}
        arrays = {f"model.{name}": np.asarray(values) for name, values in state.items()}
        for name in (name for name in arrays if arrays[name].dtype.kind not in "biuf"):
            raise ParameterError(f"{self.family}.state_dict must give numbers, and {name} is not")
        return arrays

    def take_up(self, arrays: dict[str, Array], path: PathLike) -> None:
        if self._is_sb3:
            sb3_state.restore(self.model, arrays, path)
        elif hasattr(self.model, "load_state_dict") and arrays:
            try:
                self.model.load_state_dict({n.removeprefix("model."): arrays[n] for n in arrays})
            except Exception as error:
                raise checkpoint.damaged(path, repr(error)) from error
        else:
            raise FileError(
                f"{path} does not hold what {self.family} learned; for that, the class needs the "
                "methods state_dict and load_state_dict"
            )

    @property
    def _is_sb3(self) -> bool:
        base = sys.modules.get("stable_baselines3.common.base_class")
        return base is not None and isinstance(self.model, base.BaseAlgorithm)
