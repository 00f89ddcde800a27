"""What an env's stack of wrappers holds, and whether the env can be fused or made again."""

from dataclasses import dataclass
from typing import Any

import gymnasium as gym
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from hebbsim.body import BodyEnv
from hebbsim.catalog import MADE_WITH, OTHER_LIFE, Env, make_env
from hebbsim.changed import Changed

_ADDED_BY_MAKE = (OrderEnforcing, PassiveEnvChecker, TimeLimit)


@dataclass(frozen=True)
class Recipe:
    """All that `gym.make` needs to make an env again."""

    id: str
    kwargs: dict[str, Any]

    def make(self, **extra: Any) -> Env:
        return make_env(self.id, **self.kwargs | extra)


class Stack:
    """An env, seen through its wrappers."""

    def __init__(self, env: Env) -> None:
        self.env = env
        self.wrappers: list[gym.Wrapper[Any, Any, Any, Any]] = []
        while isinstance(env, gym.Wrapper):
            self.wrappers.append(env)
            env = env.env
        self.inner = env
        self.body = env if isinstance(env, BodyEnv) else None
        self.changed: Changed | None = self._outermost(Changed)
        self.time_limit = self._outermost(TimeLimit)

    @property
    def foreign(self) -> list[str]:
        """The wrappers whose doings we do not know: all but `gym.make`'s and an outer `Changed`."""
        outer_changed = type(self.env) is Changed
        return [
            type(wrapper).__name__
            for wrapper in self.wrappers[outer_changed:]
            if type(wrapper) not in _ADDED_BY_MAKE
            or (type(wrapper) is TimeLimit and wrapper is not self.time_limit)
        ]

    @property
    def fusable(self) -> bool:
        """Whether the compiled loop would do all that `env.step` and `env.reset` do."""
        if self.body is None or self.body.render_mode == "human" or self.foreign:
            return False
        layers = [*self.wrappers, self.body]
        return all(
            getattr(type(self.body), method) is getattr(BodyEnv, method)
            and not any(method in vars(layer) for layer in layers)
            for method in ("step", "reset")
        )

    @property
    def default_life(self) -> str:
        return self.body.body.life if self.body else OTHER_LIFE

    @property
    def max_episode_steps(self) -> int | None:
        return self.time_limit._max_episode_steps if self.time_limit else None

    @property
    def elapsed(self) -> int | None:
        """The steps of this episode, if a time limit is counting them."""
        return self.time_limit._elapsed_steps if self.time_limit else None

    @elapsed.setter
    def elapsed(self, steps: int) -> None:
        if self.time_limit:
            self.time_limit._elapsed_steps = steps

    @property
    def recipe(self) -> Recipe | None:
        """How to make this env again, without its changes, if that is known."""
        spec, unchanged = self.inner.spec, self.env.env if type(self.env) is Changed else self.env
        if spec and not self.foreign:
            given = {**spec.kwargs, "max_episode_steps": self.max_episode_steps or -1}
        elif spec and MADE_WITH in vars(unchanged):
            given = vars(unchanged)[MADE_WITH]
        else:
            return None
        return Recipe(spec.id, {name: given[name] for name in given if name != "render_mode"})

    def _outermost(self, kind: type) -> Any:
        return next((wrapper for wrapper in self.wrappers if isinstance(wrapper, kind)), None)
