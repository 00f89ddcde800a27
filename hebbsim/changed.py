"""The Gymnasium wrapper that carries out changes in mid-life."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box

from hebbsim import wiring
from hebbsim.body import as_action, names_of, step_time
from hebbsim.catalog import Env
from hebbsim.changes import KINDS, Change
from hebbsim.compiled.kernel import Kernel
from hebbsim.compiled.record import Record, make_record
from hebbsim.errors import ParameterError, SpaceError, unknown
from hebbsim.parameters import whole_number
from hebbsim.spaces import MAX_SENSORS, as_reward, finite_bounds


class Changed(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """`env` with changes that come when its own count of steps, `clock`, reaches their time.

    They outlast resets. A second swap or reversal undoes the first; a second delay, weakening
    or silencing replaces it. `silenced` is for the agent to carry out, as ours do.
    """

    def __init__(self, env: Env, changes: Iterable[Change | str] | Change | str = ()) -> None:
        given = [changes] if isinstance(changes, Change | str) else list(changes)
        gym.utils.RecordConstructorArgs.__init__(self, changes=[str(change) for change in given])
        super().__init__(env)
        self.changes: list[Change] = []
        self.silenced: float | None = None
        self._applied = 0
        sensors, motors = env.observation_space, env.action_space
        self._senses = isinstance(sensors, Box) and sensors.low.size <= MAX_SENSORS
        self._drives = isinstance(motors, Box)
        self.wiring = _wiring_for(
            sensors if self._senses else None, motors if self._drives else None
        )
        for change in given:
            self.add(change)

    @property
    def clock(self) -> int:
        return int(self.wiring.past.clock)

    @property
    def in_effect(self) -> list[Change]:
        return [change for change in self.changes if _time(change) <= self.clock]

    def add(self, change: Change | str) -> Change:
        """Schedule one more change. Returns it with its time in steps."""
        change = Change.parse(change).in_steps(step_time(self.env), self.clock)
        if _time(change) < self.clock:
            raise ParameterError(f"{change} lies in the past: {self.clock} steps are over")
        indices = self._indices(change)
        if change.kind == "swap-sensors":
            self._widen_space(indices)
        self.changes.append(change)
        self.changes.sort(key=_time)
        return change

    def set_clock(self, clock: int) -> None:
        """Move the clock, and put in effect just the changes that lie before it."""
        self.wiring.past.clock = clock
        wiring.undo_changes(self.wiring)
        self._applied, self.silenced = 0, None
        self.catch_up()

    def catch_up(self) -> int:
        """Carry out the changes that are due. Returns the steps left until the next."""
        for change in self.changes[self._applied :]:
            if _time(change) > self.clock:
                return _time(change) - self.clock
            self._apply(change)
            self._applied += 1
        return 2**62

    def compile(self) -> None:
        """Compile now what the first reset would."""
        _ = self._kernels["reset"].run

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self.catch_up()
        observation, info = self.env.reset(seed=seed, options=options)
        return self._through(self._kernels["reset"], observation), info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        self.catch_up()
        passing, space = self._passing, self.action_space
        if isinstance(space, Box):
            passing.action = np.clip(as_action(action, space.shape), space.low, space.high).ravel()
            self._kernels["drive"].run()
            driven = passing.action if space.dtype.kind == "f" else np.rint(passing.action)
            action = np.clip(driven.reshape(space.shape), space.low, space.high).astype(space.dtype)
        observation, reward, terminated, truncated, info = self.env.step(action)
        passing.reward, passing.episode_over = as_reward(reward), terminated or truncated
        observation = self._through(self._kernels["step"], observation)
        return observation, float(passing.reward), terminated, truncated, info

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_kernels"}

    @cached_property
    def _passing(self) -> Record:
        return make_record(
            {
                "observation": np.zeros(len(self.wiring.sensor_source)),
                "action": np.zeros(len(self.wiring.motor_source)),
                "reward": 0.0,
                "episode_over": False,
            }
        )

    @cached_property
    def _kernels(self) -> dict[str, Kernel]:
        return {
            "reset": Kernel(wiring.begin_episode, self.wiring, self._passing.observation),
            "drive": Kernel(wiring.drive, self.wiring, self._passing.action),
            "step": Kernel(_after_step, self.wiring, self._passing),
        }

    def _through(self, kernel: Kernel, observation: Any) -> Any:
        space = self.observation_space
        # A misshapen observation passes unchanged, for the agent to refuse with its step.
        readable = self._senses and np.shape(observation) == space.shape
        if readable:
            self._passing.observation = np.ravel(observation)
        kernel.run()
        if not readable:
            return observation
        return self._passing.observation.reshape(space.shape).astype(np.asarray(observation).dtype)

    def _indices(self, change: Change) -> list[int]:
        role = KINDS[change.kind].targets
        if not role:
            return []
        if not (self._senses if role == "sensor" else self._drives):
            space = self.observation_space if role == "sensor" else self.action_space
            raise SpaceError(
                f"{change.kind} needs a Box of at most {MAX_SENSORS:,} {role}s, not {space!s:.80}"
            )
        count = len(getattr(self.wiring, f"{role}_source"))
        names = names_of(self.env, role, count)
        indices = []
        for target in change.targets or range(2 if change.kind.startswith("swap") else count):
            if isinstance(target, str) and target not in names:
                raise ParameterError(unknown(role, target, names))
            index = names.index(target) if isinstance(target, str) else target
            indices.append(whole_number(f"{change.kind}'s {role}", index, 0, count - 1))
        if len(set(indices)) < len(indices):
            raise ParameterError(f"{change.kind} names one {role} twice")
        return indices

    def _apply(self, change: Change) -> None:
        wires, chosen, amount = self.wiring, self._indices(change), change.amount
        match change.kind:
            case "swap-sensors":
                wires.sensor_source[chosen] = wires.sensor_source[chosen[::-1]]
            case "kill-sensors":
                wires.sensor_dead[chosen] = True
            case "delay-sensors":
                wires.sensor_delay[chosen] = amount
            case "swap-motors":
                wires.motor_source[chosen] = wires.motor_source[chosen[::-1]]
            case "reverse-motors":
                wires.motor_sign[chosen] *= -1
            case "weaken-motors":
                wires.motor_strength[chosen] = amount
            case "delay-reward":
                wires.reward_delay = amount
            case "silence":
                self.silenced = float(amount or 0)

    def _widen_space(self, swapped: list[int]) -> None:
        space: Any = self.observation_space
        low, high = space.low.copy(), space.high.copy()
        low.flat[swapped], high.flat[swapped] = low.flat[swapped].min(), high.flat[swapped].max()
        self.observation_space = Box(low, high, dtype=space.dtype)


def with_changes_now(env: Env, changes: Iterable[Change]) -> Changed:
    """`env` with `changes` in effect from its first step."""
    return Changed(env, [replace(change, at=0) for change in changes])


def _time(change: Change) -> int:
    return int(change.at or 0)


def _after_step(wires: Record, passing: Record) -> None:
    wiring.sense(wires, passing.observation)
    passing.reward = wiring.pay(wires, passing.reward, passing.episode_over)


def _wiring_for(sensors: Any, motors: Any) -> Record:
    wires = wiring.new_wiring(*(1 if box is None else box.low.size for box in (sensors, motors)))
    if sensors is not None:
        wires.dead_reading = np.clip(0.0, sensors.low, sensors.high).ravel()
    if motors is not None:
        low, high, has_low, has_high = finite_bounds(motors)
        ranged = has_low & has_high & (high > low)
        rest = np.clip(0.0, motors.low, motors.high).ravel()
        wires.motor_centre = np.where(ranged, (low + high) / 2, rest)
        wires.motor_span = np.where(ranged, (high - low) / 2, 1.0)
    return wires
