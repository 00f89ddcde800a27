"""An agent around a learner that has its own training loop, as those of Stable-Baselines3 do."""

import weakref
from abc import abstractmethod
from collections.abc import Callable, Iterable
from functools import partial
from time import perf_counter
from typing import Any, Self

import numpy as np

from hebbsim import checkpoint
from hebbsim.agent import LIFE, Agent, Tally
from hebbsim.catalog import Env
from hebbsim.changes import Change
from hebbsim.compiled.random import derive_seed
from hebbsim.compiled.record import arrays_of
from hebbsim.durations import to_steps
from hebbsim.errors import HebbsimError, ParameterError, StepError
from hebbsim.files import PathLike
from hebbsim.probes import Probe, Taps
from hebbsim.runner import SLICE
from hebbsim.runs.failures import OLD_STEP, is_old_step
from hebbsim.spaces import Array

from .hosting import Rationed, Scored
from .turns import OwnRandomness, Turns

ENDLESS = 10**9
"""The `total_timesteps` that a learner is told, unless a setting gives another."""


class HostedAgent(Agent):
    """One seed gives one life, however that life is cut into calls.

    After a checkpoint is loaded, or an error, the learner goes on from a fresh episode.
    """

    def __init__(self, env: Env, seed: int = 0, **settings: Any) -> None:
        super().__init__(env, seed)
        if env.render_mode == "human":  # some systems allow windows on the main thread alone
            raise ParameterError(f"{self.family} cannot learn with render_mode='human'")
        for change in self.stack.changed.changes if self.stack.changed else ():
            self._check(change)
        self.world = Rationed(env, self.seed)
        self._turns: Turns | None = None
        self._randomness = OwnRandomness(self._seed_at(0))
        with self._randomness.in_use():
            self.model = self.build(self.world, self._seed_at(0), settings)

    @abstractmethod
    def build(self, world: Rationed, seed: int, settings: dict[str, Any]) -> Any:
        """Check `settings`, fill in `self.settings`, and return a learner that lives in `world`."""

    @abstractmethod
    def training(self) -> Callable[[], object]:
        """The call that trains the learner from a fresh episode. It must not refer to `self`."""

    @abstractmethod
    def learned(self) -> dict[str, Array]:
        """The learner's arrays, for a checkpoint."""

    @abstractmethod
    def take_up(self, arrays: dict[str, Array], path: PathLike) -> None:
        """Put back what `learned` gave."""

    @property
    def tally(self) -> Tally:
        return self.world.tally

    @property
    def variables(self) -> dict[str, Array]:
        """Live arrays by name, as of the last step. A `Probe` can sample any of them."""
        body = self.stack.body
        return self.world.variables | (arrays_of(body.state, "body.") if body else {})

    def learn(
        self,
        steps: int | str,
        probes: Iterable[Probe] | Probe = (),
        stop: Callable[[], bool] | None = None,
    ) -> Self:
        count, world = to_steps("steps", steps, self.dt), self.world
        taps = Taps([probes] if isinstance(probes, Probe) else list(probes), self.variables, count)
        end = self.steps + count
        while self.steps < end:
            ration = min(end - self.steps, taps.most_steps, 2**15)
            world.last_step, world.taps = self.steps + ration, taps.open(self.steps, ration)
            try:
                self._take_turn()
            finally:
                taps.deliver(self.steps)
            if stop and stop():
                break
        return self

    def run_frozen(self, env: Env, seed: int, episodes: int, step_limit: int) -> Tally:
        world = Scored(env, seed)
        with OwnRandomness(seed % 2**32).in_use():
            for episode in range(episodes):
                observation, state = world.reset()[0], None
                while world.tally.episodes == episode:
                    starting = np.array([world.episode_steps == 0])
                    action, state = self.predict(observation, state, starting)
                    observation = world.step(action)[0]
                    if world.episode_steps >= step_limit and world.tally.episodes == episode:
                        world.end_episode()
        return world.tally

    def change(self, change: Change | str) -> Change:
        self._check(Change.parse(change))
        return super().change(change)

    def move_into(self, wrapper: Env) -> None:
        super().move_into(wrapper)
        self.world.env = wrapper

    def restart(self, seed: int) -> None:
        if self._turns:
            self._turns.abandon()
        self.world.restart(seed)
        self._turns = Turns(partial(_train_for_ever, self.training(), self.world))
        self.world.pause = self._turns.pause
        weakref.finalize(self, self._turns.abandon)

    def stored(self) -> dict[str, Array]:
        return self._tally_arrays() | self.learned()

    def restore(self, arrays: dict[str, Array], path: PathLike) -> None:
        totals = {name: arrays[name] for name in arrays if name.startswith("tally.")}
        checkpoint.check_fit(path, totals, self._tally_arrays())
        self.take_up({name: arrays[name] for name in arrays if name not in totals}, path)
        self.world.tally = Tally(*(totals[f"tally.{name}"].item() for name in Tally._fields))
        self._randomness.reseed(self._seed_at(self.steps))

    def _take_turn(self) -> None:
        world = self.world
        if self._turns is None or self._turns.failed:
            self.restart(self._seed_at(self.steps) if self.steps else self.seed)
        assert self._turns
        world.running, world.deadline = True, perf_counter() + SLICE
        try:
            with self._randomness.in_use():
                self._turns.resume()
        except HebbsimError:
            raise
        except Exception as error:
            raise (StepError(OLD_STEP) if is_old_step(error) else self.explained(error)) from error
        finally:
            world.running = False

    def explained(self, error: Exception) -> HebbsimError:
        """What the learner raised, in one line."""
        cause = str(error).partition("\n")[0][:300]
        kind = type(error).__name__
        return HebbsimError(f"{self.family} failed after step {self.steps}: {kind}: {cause}")

    def _check(self, change: Change) -> None:
        if change.kind == "silence":
            raise ParameterError(f"the neurons of {self.family} cannot be silenced")

    def _seed_at(self, age: int) -> int:
        return derive_seed(self.seed, LIFE, age) % 2**32  # the most that numpy's global one takes

    def _tally_arrays(self) -> dict[str, Array]:
        return {f"tally.{name}": np.array(total) for name, total in self.tally._asdict().items()}


def _train_for_ever(train: Callable[[], object], world: Rationed) -> None:
    while True:
        age = world.tally.steps
        train()
        if world.tally.steps == age:
            raise StepError("the agent's `learn` returned without stepping the env it was given")
