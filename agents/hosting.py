"""The env as a learner with its own training loop sees it: checked, scored and rationed."""

import math
from collections.abc import Callable
from time import perf_counter
from typing import Any

import gymnasium as gym
import numpy as np

from hebbsim.agent import Tally
from hebbsim.body import step_time
from hebbsim.catalog import Env
from hebbsim.compiled.record import arrays_of, make_record
from hebbsim.errors import StepError
from hebbsim.life import SETTLING_TIME, UNSCORED
from hebbsim.probes import NO_TAPS, take_samples
from hebbsim.spaces import Motors, Sensors, as_reward

Outcome = tuple[Any, float, bool, bool, dict[str, Any]]


class Scored(gym.Env[Any, Any]):
    """Keeps the tally of `env`, and refuses what is not finite. `seed` is for the next reset.

    The learner's own seeds are ignored, so that it meets the episodes that any agent would.
    """

    def __init__(self, env: Env, seed: int) -> None:
        self.env, self.next_seed = env, seed
        self.observation_space, self.action_space = env.observation_space, env.action_space
        self.tally = Tally()
        self.sensors = Sensors(env.observation_space)
        self.readings = np.zeros(self.sensors.size)
        """The last observation, as a flat row."""
        self.episode_steps, self._episode_return = 0, 0.0
        self._seeded = False
        self._settling_steps = round(SETTLING_TIME / step_time(env))

    def restart(self, seed: int) -> None:
        self.next_seed, self._seeded = seed, False

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=None if self._seeded else self.next_seed)
        self._seeded, self.episode_steps, self._episode_return = True, 0, 0.0
        self._read(observation)
        return observation, info

    def step(self, action: Any) -> Outcome:
        try:
            observation, given, terminated, truncated, info = self.env.step(action)
            if not math.isfinite(reward := as_reward(given)):
                raise StepError(f"the reward is {reward}")
            self._read(observation)
        except StepError as error:
            raise StepError(f"step {self.tally.steps + 1}: {error}") from error
        self.episode_steps += 1
        self._episode_return += reward
        scored = "on_target" in info and self.episode_steps > self._settling_steps
        steps, episodes, returns, counted, hits = self.tally
        hits += bool(scored and info["on_target"])
        self.tally = Tally(steps + 1, episodes, returns, counted + scored, hits)
        if terminated or truncated:
            self.end_episode()
        return observation, reward, bool(terminated), bool(truncated), info

    def end_episode(self) -> None:
        episodes, returns = self.tally.episodes + 1, self.tally.returns + self._episode_return
        self.tally = self.tally._replace(episodes=episodes, returns=returns)

    def _read(self, observation: Any) -> None:
        self.sensors.read(observation, self.readings)
        if not np.isfinite(self.readings).all():
            raise StepError(self.sensors.not_finite(self.readings))


class Rationed(Scored):
    """Calls `pause` before the step that would pass `last_step` or `deadline`.

    By then the learner has learned all that it will from the steps before.
    """

    pause: Callable[[], None]

    def __init__(self, env: Env, seed: int) -> None:
        super().__init__(env, seed)
        self.last_step, self.deadline, self.taps = 0, math.inf, NO_TAPS
        self.running = False
        self._last = make_record(
            dict.fromkeys(("observation", "next_observation"), self.readings)
            | {"command": np.zeros(Motors(env.action_space).size, np.float32), "reward": 0.0}
            | {"on_target": UNSCORED, "terminated": False, "truncated": False, "episode_steps": 0}
        )
        self.variables = arrays_of(self._last)

    def step(self, action: Any) -> Outcome:
        if not self.running:
            raise StepError("the agent stepped its env outside `learn`")
        if self.tally.steps >= self.last_step or perf_counter() > self.deadline:
            self.pause()
        last = self._last
        last.observation = self.readings
        _, last.reward, last.terminated, last.truncated, info = outcome = super().step(action)
        last.next_observation, last.episode_steps = self.readings, self.episode_steps
        last.command = gym.spaces.flatten(self.action_space, action)
        last.on_target = info.get("on_target", UNSCORED)
        if len(self.taps):
            take_samples(self.taps, self.tally.steps)
        return outcome
