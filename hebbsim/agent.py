"""What every agent can do, compiled or not. Commands, studies and evaluation rely on this alone."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, NamedTuple, Self

import gymnasium as gym

from hebbsim import storage
from hebbsim.body import step_time
from hebbsim.catalog import Env
from hebbsim.changed import Changed
from hebbsim.changes import Change
from hebbsim.errors import ParameterError
from hebbsim.files import PathLike
from hebbsim.parameters import Listed, whole_number
from hebbsim.probes import Probe
from hebbsim.spaces import Array, Motors, Sensors
from hebbsim.stack import Stack

# What a seed is used for. Each purpose has a stream of its own.
LIFE, PREDICTION, EVALUATION, BIRTH = range(10, 14)


class Tally(NamedTuple):
    """Running totals over a life."""

    steps: int = 0
    episodes: int = 0
    """Those that have ended."""
    returns: float = 0.0
    """The sum of their returns."""
    scored: int = 0
    """The steps that count for tracking: those with `on_target`, after an episode's first 5 s."""
    on_target: int = 0

    @property
    def tracking(self) -> float | None:
        return self.on_target / self.scored if self.scored else None

    @property
    def mean_return(self) -> float | None:
        return self.returns / self.episodes if self.episodes else None

    def since(self, earlier: "Tally") -> "Tally":
        differences: list[Any] = [now - then for now, then in zip(self, earlier, strict=True)]
        return Tally(*differences)


class Agent(ABC):
    """An agent in its env. A subclass takes `(env, seed=0, **settings)`."""

    family: ClassVar[str] = ""
    """The name that checkpoints and the command line know the class by."""
    debug = False

    def __init__(self, env: Env, seed: int = 0) -> None:
        if not isinstance(env, gym.Env):
            raise ParameterError(f"an agent takes one env from gym.make, not {env!r:.80}")
        self.stack = Stack(env)
        self.sensors, self.motors = Sensors(env.observation_space), Motors(env.action_space)
        self.seed = whole_number("seed", seed, most=2**64 - 1)
        self.dt = step_time(env)
        self.settings: dict[str, Any] = {}
        """Every setting, with its default if none was given."""
        self.notes: dict[str, Any] = {}
        """Any JSON data of the user's, which is saved with the agent."""

    @property
    def env(self) -> Env:
        return self.stack.env

    @property
    def name(self) -> str:
        return self.family

    @property
    def steps(self) -> int:
        """The agent's age."""
        return self.tally.steps

    @property
    @abstractmethod
    def tally(self) -> Tally:
        """The totals of the life so far."""

    @abstractmethod
    def learn(
        self,
        steps: int | str,
        probes: Iterable[Probe] | Probe = (),
        stop: Callable[[], bool] | None = None,
    ) -> Self:
        """Live `steps` more steps, or a time such as `"60s"`, carrying on in mid-episode.

        `stop` is called about 20 times a second, and ends the run early by returning True.
        """

    @abstractmethod
    def predict(
        self,
        observation: Any,
        state: tuple[Array, ...] | None = None,
        episode_start: Any = None,
        deterministic: bool = True,
    ) -> tuple[Any, Any]:
        """The action for one observation or a batch, and the state to pass to the next call.

        It never learns, and changes nothing in the agent.
        """

    @abstractmethod
    def run_frozen(self, env: Env, seed: int, episodes: int, step_limit: int) -> Tally:
        """Act in `env` as `predict` does, from `env.reset(seed=seed)`, for `evaluate`."""

    def compile(self) -> Self:
        """Compile now what the first `learn` would."""
        return self

    def change(self, change: Change | str) -> Change:
        """Schedule a change, such as `"swap-sensors@60s"`. With no time, it comes at once.

        If the env is not yet `Changed`, `self.env` becomes so, with the agent's age as its clock.
        """
        if self.stack.changed:
            return self.stack.changed.add(change)
        changed = Changed(self.env)
        changed.set_clock(self.steps)
        added = changed.add(change)
        self.move_into(changed)
        return added

    def move_into(self, wrapper: Env) -> None:
        """Go on in `wrapper`, which is new around the agent's env."""
        self.stack = Stack(wrapper)

    def restart(self, seed: int) -> None:  # noqa: B027
        """Go on from `env.reset(seed=seed)`, and so meet a newborn's episodes, as in a race."""

    def set(self, **settings: Any) -> None:
        """Change settings in mid-life."""
        for name in settings:
            raise ParameterError(f"the {self.family} agent has no setting {name!r}")

    def diagnose(self) -> list[str]:
        """What can be seen to stand in the way of learning, a sentence for each finding."""
        return []

    def save(self, path: PathLike) -> None:
        storage.save(self, path)

    @classmethod
    def load(cls, path: PathLike, env: Env | None = None, **supplied: Any) -> Self:
        """The agent in a checkpoint. With no `env`, the one that it was saved in is made again.

        No code is run that the file names: supply a rule of your own as `rule=`.
        """
        return storage.load(cls, path, env, supplied)

    @abstractmethod
    def stored(self) -> dict[str, Array]:
        """The arrays of a checkpoint. Those of the env's own state start `body.` or `wiring.`."""

    @abstractmethod
    def restore(self, arrays: dict[str, Array], path: PathLike) -> None:
        """Take up what `stored` gave, less any of the env's state that does not apply here."""

    @classmethod
    def settings_to_load(
        cls, stored: dict[str, Any], supplied: dict[str, Any], path: PathLike
    ) -> dict[str, Any]:
        """The settings with which to rebuild a stored agent."""
        return stored | supplied

    @classmethod
    def listing(cls, variant: str | None) -> dict[str, list[Listed]]:
        """Sections for `hebbsim list`. `variant` is what followed a colon in the name asked for."""
        return {}
