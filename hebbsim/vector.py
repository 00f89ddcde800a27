"""Many copies of one body, stepped by one compiled call."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector.utils import batch_space

from hebbsim.body import Body, BodyEnv, as_action, seed_streams, world_functions
from hebbsim.compiled.kernel import Kernel
from hebbsim.compiled.record import Record, memory_of
from hebbsim.errors import ParameterError, StepError
from hebbsim.parameters import whole_number
from hebbsim.spaces import Array

MAX_ENVS = 2**20
_STEP, _RESET, _WAIT = range(3)


@cache
def _advance_function(body: Body) -> Callable[[Array, Array], None]:
    reset_world, step_world = world_functions(body)

    def advance_worlds(worlds: Array, orders: Array) -> None:
        for index in range(len(worlds)):
            if orders[index] == _STEP:
                step_world(worlds[index])
            elif orders[index] == _RESET:
                reset_world(worlds[index])

    return advance_worlds


class VectorBodyEnv(gym.vector.VectorEnv[Array, Array, Array]):
    """What `gym.make_vec` returns for a body. It gives the same bits as `SyncVectorEnv`.

    An env whose episode ended is reset by the next step, which ignores its action.
    """

    def __init__(
        self,
        body_env: type[BodyEnv],
        num_envs: int = 1,
        max_episode_steps: int | None = -1,
        render_mode: str | None = None,
        **constants: Any,
    ) -> None:
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_ENVS)
        self._time_limit = (
            np.iinfo(np.int64).max
            if max_episode_steps in (None, -1)
            else whole_number("max_episode_steps", max_episode_steps, 1)
        )
        self._single = single = body_env(render_mode=render_mode, **constants)
        self.render_mode = render_mode
        self.metadata = {**single.metadata, "autoreset_mode": gym.vector.AutoresetMode.NEXT_STEP}
        self.single_observation_space = single.observation_space
        self.single_action_space = single.action_space
        self.observation_space = batch_space(single.observation_space, self.num_envs)
        self.action_space = batch_space(single.action_space, self.num_envs)
        self._worlds = np.repeat(memory_of(single.world), self.num_envs)
        self._orders = np.full(self.num_envs, _WAIT, np.uint8)
        self._seeded = np.zeros(self.num_envs, bool)
        self._advance = Kernel(_advance_function(single.body), self._worlds, self._orders)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, dict[str, Any]]:
        count = self.num_envs
        chosen = np.asarray((options or {}).get("reset_mask", np.ones(count, bool)))
        if isinstance(seed, int):
            super().reset(seed=seed)
            seed = range(seed, seed + count)
        seeds = [None] * count if seed is None else seed
        if len(seeds) != count or chosen.shape != (count,) or chosen.dtype != bool:
            raise ParameterError(f"seed and reset_mask need one entry for each of {count} envs")
        states = self._worlds["state"]
        for index in np.flatnonzero(chosen).tolist():
            if seeds[index] is not None or not self._seeded[index]:
                seed_streams(Record(states[index : index + 1]), seeding.np_random(seeds[index])[0])
        self._seeded |= chosen
        waiting = np.where(chosen, _STEP, self._orders)
        self._orders[:] = np.where(chosen, _RESET, _WAIT)
        self._advance.run()
        self._orders[:] = waiting
        return self._report(chosen)

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        if not self._seeded.all():
            raise gym.error.ResetNeeded("call reset() before step()")
        checked = as_action(actions, self._worlds["action"].shape)
        if not np.isfinite(checked).all():
            index = np.flatnonzero(~np.isfinite(checked).all(axis=1))[0]
            raise StepError(f"the action of env {index} must be finite, not {checked[index]}")
        self._worlds["action"] = checked
        self._advance.run()
        states = self._worlds["state"]
        terminated, truncated = states["terminated"].copy(), states["steps"] >= self._time_limit
        self._orders[:] = terminated | truncated  # True is _RESET
        observations, info = self._report(np.ones(self.num_envs, bool))
        return observations, self._worlds["reward"].copy(), terminated, truncated, info

    def render(self) -> tuple[Any, ...] | None:
        """One picture for each env. The `human` mode shows the first env in a window."""
        pictures = []
        for world in self._worlds[: None if self.render_mode == "rgb_array" else 1]:
            memory_of(self._single.world)[0] = world
            pictures.append(self._single.render())
        return tuple(pictures) if self.render_mode == "rgb_array" else None

    def close_extras(self, **kwargs: Any) -> None:
        self._single.close()

    def _report(self, reported: Array) -> tuple[Array, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        info = {}
        for name in self._single.body.info:
            info[name] = self._worlds["state"][name].copy()
            info[f"_{name}"] = reported.copy()
        return self._worlds["observation"].copy(), info
