"""A compiled body: its description, and the Gymnasium env that runs it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from numbers import Real
from pkgutil import resolve_name
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from hebbsim.compiled.kernel import Kernel
from hebbsim.compiled.random import new_stream
from hebbsim.compiled.record import Record, make_record, memory_of
from hebbsim.errors import ParameterError, StepError, unknown
from hebbsim.parameters import Parameters
from hebbsim.rehearsal import rehearse

DEFAULT_DT = 0.02
RENDER_MODES = ["human", "rgb_array"]
_OWN_STATE = {"stream": new_stream(), "noise_stream": new_stream(), "steps": 0, "terminated": False}


@dataclass(frozen=True, eq=False)
class Body:
    """What makes one body. Its functions are plain Python over numbers, and allocate nothing.

    Beside the fields of `state`, each function's `state` has two random streams (`stream` for
    the task, `noise_stream` for the sensors), `steps`, and `terminated`, which `step` may set.
    """

    parameters: type[Parameters]
    state: Mapping[str, Any]
    """Each field's first value. `distance` and `on_target`, if present, are reported in `info`."""
    sensors: tuple[str, ...]
    motors: tuple[str, ...]
    reset: Callable[[Record, Record], None]
    """`reset(params, state)` draws a start."""
    step: Callable[[Record, Record, Any], float]
    """`step(params, state, action)` moves on by one step, and returns the reward."""
    observe: Callable[[Record, Record, Any], None]
    """`observe(params, state, observation)` writes what the sensors read."""
    sensor_range: tuple[float, float] = (0.0, 1.0)
    reflex: Callable[[Any, Any, Any], None] | None = None
    """`reflex(observation, command, memory)` is a hand-wired controller for the `reflex` agent.

    `memory` has one number for each sensor, and is zero at the start of an episode.
    """
    scene: str | None = None
    """The entry point of the class that draws this body."""
    rule: str | None = None
    """The rule that a Hebbian agent takes on this body when it is given none."""
    life: str = "60s"
    """How long `hebbsim train` trains on it by default."""

    def __post_init__(self) -> None:
        for role, names in (("sensors", self.sensors), ("motors", self.motors)):
            if isinstance(names, str):
                raise ParameterError(f"{role} must be a tuple of names, such as ({names!r},)")
        for name, value in self.state.items():
            if name in _OWN_STATE:
                raise ParameterError(f"every body's state has {name!r} already; rename yours")
            if not isinstance(value, dict) and np.asarray(value).dtype.kind not in "biuf":
                raise ParameterError(f"the state's {name!r} must be numbers, not {value!r:.80}")

    @property
    def info(self) -> list[str]:
        return [name for name in ("distance", "on_target") if name in self.state]


@cache
def world_functions(body: Body) -> tuple[Callable[[Record], None], Callable[[Record], bool]]:
    """Reset and step over a whole world record, for the env, the vector env and the fused loop."""
    reset, step, observe = body.reset, body.step, body.observe

    def reset_world(world: Record) -> None:
        world.ticks += 1
        world.reward = 0.0
        world.state.steps = 0
        world.state.terminated = False
        reset(world.params, world.state)
        observe(world.params, world.state, world.observation)

    def step_world(world: Record) -> bool:
        """Returns False, having done nothing, if the action is not finite."""
        action = world.action
        for motor in range(len(action)):
            if not math.isfinite(action[motor]):
                return False
            action[motor] = min(max(action[motor], -1.0), 1.0)
        world.ticks += 1
        world.state.steps += 1
        world.reward = step(world.params, world.state, action)
        observe(world.params, world.state, world.observation)
        return True

    return reset_world, step_world


def seed_streams(state: Record, generator: np.random.Generator) -> None:
    state.stream, state.noise_stream = generator.integers(2**64, size=2, dtype=np.uint64)


def as_action(action: Any, shape: tuple[int, ...]) -> NDArray[np.float64]:
    try:
        array = np.asarray(action, np.float64)
    except (TypeError, ValueError) as error:
        raise StepError(f"the action must be numbers, not {action!r}") from error
    if array.shape != shape:
        raise StepError(f"the action must have shape {shape}, not {array.shape}")
    return array


class BodyEnv(gym.Env[NDArray[np.float32], NDArray[np.float32]]):
    """The Gymnasium env of a `Body`, which a subclass names as `body`.

    `params` holds the checked keyword arguments, and `state` the live physical state.
    """

    body: ClassVar[Body]
    metadata: dict[str, Any] = {"render_modes": []}  # noqa: RUF012

    def __init_subclass__(cls) -> None:
        if hasattr(cls, "body") and "metadata" not in vars(cls):
            cls.metadata = {"render_modes": RENDER_MODES if cls.body.scene else []}

    def __init__(self, render_mode: str | None = None, **constants: Any) -> None:
        body = self.body
        if render_mode is not None and render_mode not in self.metadata["render_modes"]:
            raise ParameterError(unknown("render_mode", render_mode, self.metadata["render_modes"]))
        self.render_mode = render_mode
        self.params = body.parameters(**constants)
        self.dt: float = getattr(self.params, "dt", DEFAULT_DT)
        self.metadata = {**self.metadata, "render_fps": max(1, round(1 / self.dt))}
        self.observation_space = gym.spaces.Box(*body.sensor_range, (len(body.sensors),))
        self.action_space = gym.spaces.Box(-1.0, 1.0, (len(body.motors),))
        self.world = make_record(
            {
                "params": self.params.as_fields(),
                "state": {**body.state, **_OWN_STATE},
                "action": np.zeros(len(body.motors)),
                "observation": np.zeros(len(body.sensors), np.float32),
                "reward": 0.0,
                "ticks": 0,  # counts steps and resets, so an agent can tell if others used the env
            }
        )
        rehearse(body, self.world)
        self._seeded_from: np.random.Generator | None = None
        self._renderer: Any = None

    @property
    def state(self) -> Record:
        state: Record = self.world.state
        return state

    @cached_property
    def reset_kernel(self) -> Kernel:
        return Kernel(world_functions(self.body)[0], self.world)

    @cached_property
    def step_kernel(self) -> Kernel:
        return Kernel(world_functions(self.body)[1], self.world)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        super().reset(seed=seed)
        if self._seeded_from is not self.np_random:
            self._seeded_from = self.np_random
            seed_streams(self.state, self.np_random)
        self.reset_kernel.run()
        return self._report()

    def step(
        self, action: NDArray[np.float32]
    ) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        if self._seeded_from is None:
            raise gym.error.ResetNeeded("call reset() before step()")
        commands = self.world.action
        commands[...] = as_action(action, commands.shape)
        if not self.step_kernel.run():
            raise StepError(f"the action must be finite, not {action}")
        observation, info = self._report()
        reward, terminated, _ = self._outputs
        return observation, reward.item(), terminated.item(), False, info

    def render(self) -> Any:
        if self.render_mode is None:
            gym.logger.warn("render() draws nothing unless the env is made with a render_mode")
            return None
        if self._renderer is None:  # by name, so that headless code never imports pygame
            self._renderer = resolve_name("hebbsim.viewer.rendering:EnvRenderer")(self)
        return self._renderer.render()

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()
            self._renderer = None

    def __getstate__(self) -> dict[str, Any]:
        kept = {k: v for k, v in vars(self).items() if not isinstance(v, Kernel)}
        kept.pop("_outputs", None)
        return kept | {"_renderer": None}

    @cached_property
    def _outputs(self) -> tuple[Any, Any, list[tuple[str, Any]]]:
        """The reward, `terminated` and the info as live arrays, which are quicker to read."""
        world, state = memory_of(self.world), memory_of(self.state)
        info = [(name, state[name]) for name in self.body.info]
        return world["reward"], state["terminated"], info

    def _report(self) -> tuple[NDArray[np.float32], dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        info = {name: value.item() for name, value in self._outputs[2]}
        return self.world.observation.copy(), info


def step_time(env: gym.Env[Any, Any]) -> float:
    """The seconds that one step stands for: the env's `dt`, if it has one."""
    dt = getattr(env.unwrapped, "dt", None)
    return float(dt) if isinstance(dt, Real) and 0 < float(dt) < math.inf else DEFAULT_DT


def names_of(env: gym.Env[Any, Any], role: str, count: int) -> tuple[str, ...]:
    """The names of an env's `count` sensors or motors. Those with no name go by their index."""
    inner = env.unwrapped
    names = getattr(inner.body, f"{role}s") if isinstance(inner, BodyEnv) else ()
    return names if len(names) == count else tuple(map(str, range(count)))
