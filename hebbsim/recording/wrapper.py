"""Recording from the env's side, which works whatever the agent is."""

import weakref
from time import monotonic
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from hebbsim.body import BodyEnv, step_time
from hebbsim.catalog import Env
from hebbsim.compiled.record import arrays_of
from hebbsim.errors import ParameterError
from hebbsim.files import PathLike
from hebbsim.life import SETTLING_TIME, UNSCORED
from hebbsim.parameters import whole_number
from hebbsim.recording.blocks import Rows
from hebbsim.recording.frame import TOTALS, TOTALS_EVERY, Sink, Subject, one_row, sliced
from hebbsim.recording.writer import FLUSH_SECONDS, Writer
from hebbsim.spaces import Array, Sensors, as_reward, finite_bounds

_BATCH_STEPS = 256


def body_state(env: Env) -> dict[str, Array]:
    """A body's live state under the names that a recording has for it. Other envs have none."""
    inner = env.unwrapped
    state = arrays_of(inner.state, "body.") if isinstance(inner, BodyEnv) else {}
    return {name: live for name, live in state.items() if not name.endswith("stream")}


def has_scene(env: Env) -> bool:
    return isinstance(env.unwrapped, BodyEnv) and env.unwrapped.body.scene is not None


def photograph(env: Env, step: int) -> Rows:
    """A row of the `pictures` track, if the env draws itself and has no scene to draw it."""
    if env.render_mode != "rgb_array" or has_scene(env):
        return {}
    try:
        picture = np.asarray(env.render())
    except Exception as error:  # such as a missing graphics library
        raise ParameterError(
            f"the env cannot draw itself: {error}; to go without, set env.render_mode=None"
        ) from error
    if picture.ndim != 3 or picture.shape[2] < 3 or not picture.size:
        raise ParameterError(f"render() must give an RGB picture, not shape {picture.shape}")
    return one_row(step, picture=picture[..., :3].astype(np.uint8))


class Batch:
    """Gathers single steps, and gives `sink` the `steps` and `totals` tracks in columns."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._rows: list[dict[str, Any]] = []
        self._delivered = monotonic()

    def add(self, row: dict[str, Any]) -> None:
        self._rows.append(row)
        if len(self._rows) >= _BATCH_STEPS or monotonic() - self._delivered > FLUSH_SECONDS:
            self.deliver()

    def deliver(self) -> None:
        rows, self._rows, self._delivered = self._rows, [], monotonic()
        if not rows:
            return
        columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
        totals = {"step": columns["step"]} | {name: columns.pop(f"tally.{name}") for name in TOTALS}
        self._sink("steps", columns)
        if (due := totals["step"] % TOTALS_EVERY == 0).any():
            self._sink("totals", sliced(totals, due))


class StepLog(gym.Wrapper[Any, Any, Any, Any]):
    """Passes every step on unchanged, and notes it for `sink`."""

    def __init__(self, env: Env, sink: Sink, age: int = 0) -> None:
        super().__init__(env)
        self.batch, self.age = Batch(sink), age
        self._sensors, self._commands = Sensors(env.observation_space), Sensors(env.action_space)
        self._state = body_state(env)
        self._settling = round(SETTLING_TIME / step_time(env))
        self._seen = np.zeros(self._sensors.size)
        self._episode_steps, self._episode_return = 0, 0.0
        self._totals = {"scored": 0, "on_target": 0, "episodes": 0, "returns": 0.0}
        self._centre, self._span = _command_scale(self._commands)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._seen = _flat(self._sensors, observation)
        self._episode_steps, self._episode_return = 0, 0.0
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        space = self.action_space
        taken = {} if space.shape is None else {"action": np.array(action, space.dtype)}
        observation, reward, terminated, truncated, info = outcome = self.env.step(action)
        if taken:
            action = taken["action"] = taken["action"].reshape(space.shape or ())
        self.age += 1
        self._episode_steps += 1
        row = taken | {
            "step": self.age,
            "episode_steps": self._episode_steps,
            "observation": self._seen,
            "command": ((_flat(self._commands, action) - self._centre) / self._span).astype("f4"),
            "reward": as_reward(reward),
            "next_observation": _flat(self._sensors, observation),
            "terminated": bool(terminated),
            "truncated": bool(truncated),
            "on_target": int(info.get("on_target", UNSCORED)),
        }
        self._seen = np.asarray(row["next_observation"])
        self.batch.add(row | self._tally(row) | {k: v.copy() for k, v in self._state.items()})
        return outcome

    def _tally(self, row: dict[str, Any]) -> dict[str, Any]:
        totals = self._totals
        self._episode_return += row["reward"]
        if row["on_target"] != UNSCORED and self._episode_steps > self._settling:
            totals["scored"] += 1
            totals["on_target"] += row["on_target"]
        if row["terminated"] or row["truncated"]:
            totals["episodes"] += 1
            totals["returns"] += self._episode_return
        return {f"tally.{name}": total for name, total in totals.items()}


class Recorded(StepLog):
    """`env`, with every step recorded in the file `path`, for any agent from any library.

    `name` is the agent's name in the replay. An env with `render_mode="rgb_array"` and no scene
    has its picture stored after every `picture_every` steps. `close()` ends the recording.
    """

    def __init__(
        self,
        env: Env,
        path: PathLike,
        name: str = "agent",
        picture_every: int = 1,
        overwrite: bool = False,
    ) -> None:
        self._picture_every = whole_number("picture_every", picture_every, 1)
        writer = Writer(path, [Subject.of(env, str(name))], overwrite)
        self._sink = writer.sink(0)
        super().__init__(env, self._sink)
        self._sink("totals", one_row(0, **self._totals))
        self._finish = weakref.finalize(self, _finish, self.batch, writer)  # if it is never closed

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        outcome = super().step(action)
        if (self.age - 1) % self._picture_every == 0 and (row := photograph(self.env, self.age)):
            self._sink("pictures", row)
        return outcome

    def close(self) -> None:
        self._finish()
        super().close()


def _finish(batch: Batch, writer: Writer) -> None:
    batch.deliver()
    writer.close()


def _flat(layout: Sensors, value: Any) -> Array:
    row = np.empty(layout.size)
    layout.read(value, row)
    return row


def _command_scale(layout: Sensors) -> tuple[Array, Array]:
    """The centre and half span that put each cell of a flat action in [-1, 1]."""
    centre, span = np.full(layout.size, 0.5), np.full(layout.size, 0.5)
    for _, leaf, cells in layout.leaves:
        if isinstance(leaf, gym.spaces.Box):
            low, high, has_low, has_high = finite_bounds(leaf)
            ranged = has_low & has_high & (high > low)
            centre[cells] = np.where(ranged, (low + high) / 2, 0.0)
            span[cells] = np.where(ranged, (high - low) / 2, 1.0)
    return centre, span
