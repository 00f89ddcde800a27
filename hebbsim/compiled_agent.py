"""An agent whose steps are compiled. A subclass supplies a `Brain`, and gets all the rest."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

from hebbsim import checkpoint
from hebbsim.agent import LIFE, PREDICTION, Agent, Tally
from hebbsim.catalog import Env
from hebbsim.changes import Change
from hebbsim.compiled.random import derive_seed
from hebbsim.compiled.record import Record, arrays_of, clone
from hebbsim.durations import to_steps
from hebbsim.errors import StepError
from hebbsim.files import PathLike
from hebbsim.life import DONE, Brain, new_life
from hebbsim.parameters import Parameter
from hebbsim.prediction import Predictor
from hebbsim.probes import Probe
from hebbsim.runner import Runner
from hebbsim.spaces import Array, Motors
from hebbsim.stack import Stack
from hebbsim.stepper import Stepper


class CompiledAgent(Agent):
    """One seed gives one life, bit for bit, however that life is cut into calls."""

    looks_ahead = True
    """Whether it values the reward to come, and so can learn from an episode's length."""

    def __init__(self, env: Env, seed: int = 0, **settings: Any) -> None:
        super().__init__(env, seed)
        sizes = self.sensors.size, self.motors.size
        brain = self.build(env, *sizes, settings)
        self.life = new_life(brain, *sizes, derive_seed(self.seed, LIFE), self.dt)
        self.stepper = Stepper(brain, self.life, self.sensors, self.motors)
        self.runner = Runner(self.stepper, self.stack, self.seed)
        self.runner.catch_up()

    @abstractmethod
    def build(self, env: Env, sensors: int, motors: int, settings: dict[str, Any]) -> Brain:
        """Check `settings`, fill in `self.settings`, and return a newborn brain."""

    @property
    def steps(self) -> int:
        return int(self.life.steps)

    @property
    def tally(self) -> Tally:
        return _tally(self.life)

    @property
    def learning(self) -> bool:
        """Set it to False to freeze all that the agent has learned. It still explores."""
        return bool(self.life.learning)

    @learning.setter
    def learning(self, on: bool) -> None:
        self.life.learning = Parameter(True).check("learning", on)

    @property
    def debug(self) -> bool:
        """Set it to True to learn in plain Python, where a debugger can step through the rule."""
        return self.stepper.in_python

    @debug.setter
    def debug(self, on: bool) -> None:
        self.stepper.in_python = on

    @property
    def variables(self) -> dict[str, Array]:
        """Live arrays by name, as of the last step. A `Probe` can sample any of them."""
        step, body = arrays_of(self.life.step), self.stack.body
        shown = ("observation", "command", "reward", "next_observation", "on_target")
        return (
            {name: step[name] for name in (*shown, "terminated", "truncated")}
            | {"episode_steps": self.stepper.state["life.episode_steps"]}
            | arrays_of(self.life.tally, "tally.")
            | (arrays_of(body.state, "body.") if body else {})
        )

    def learn(
        self,
        steps: int | str,
        probes: Iterable[Probe] | Probe = (),
        stop: Callable[[], bool] | None = None,
    ) -> Self:
        count = to_steps("steps", steps, self.dt)
        probes = [probes] if isinstance(probes, Probe) else list(probes)
        self.runner.run(count, probes=probes, variables=self.variables if probes else {}, stop=stop)
        return self

    def act(self, observation: Any) -> Any:
        """The next action, exploration included. Follow it with `observe` to learn from it."""
        self.runner.catch_up()
        self.stepper.perceive(observation)
        return self.stepper.act()

    def observe(
        self,
        reward: Any,
        next_observation: Any,
        terminated: bool = False,
        truncated: bool = False,
        info: Mapping[str, Any] | None = None,
    ) -> None:
        """Learn from what the last action led to. `info` only feeds the tally of tracking."""
        if self.life.step.stage == DONE:
            raise StepError("observe() must follow act()")
        self.stepper.observe(reward, next_observation, terminated, truncated, info)
        self.runner.tether.hand_over()

    def predict(
        self,
        observation: Any,
        state: tuple[Array, ...] | None = None,
        episode_start: Any = None,
        deterministic: bool = True,
    ) -> tuple[Any, tuple[Array, ...]]:
        return self._predictor(observation, state, episode_start, not deterministic)

    def run_frozen(self, env: Env, seed: int, episodes: int, step_limit: int) -> Tally:
        brain = replace(self.stepper.brain, policy=clone(self.stepper.brain.policy))
        life = new_life(brain, self.sensors.size, self.motors.size, seed, self.dt)
        life.learning = life.exploring = False
        twin = Stepper(brain, life, self.sensors, Motors(env.action_space))
        twin.in_python = self.debug
        Runner(twin, Stack(env), seed, step_limit).run(last_episode=episodes)
        return _tally(life)

    def compile(self) -> Self:
        self.runner.loop.compile()
        if self.stack.changed:
            self.stack.changed.compile()
        return self

    def change(self, change: Change | str) -> Change:
        added = super().change(change)
        self.runner.catch_up()
        return added

    def move_into(self, wrapper: Env) -> None:
        seed = self.runner.tether.take_up()
        super().move_into(wrapper)
        self.runner = Runner(self.stepper, self.stack, self.seed)
        if seed is None:
            self.runner.tether.leave()
        else:
            self.restart(seed)

    def restart(self, seed: int) -> None:
        self.runner.tether.lose(seed)

    def diagnose(self) -> list[str]:
        life = self.life
        if life.steps > 1 and life.lowest_reward == life.highest_reward:
            constant = f"The reward was constant: {life.lowest_reward:g} at every step."
            if not (life.ever_terminated and life.lowest_reward):
                return [f"{constant} There was nothing to learn from."]
            if not self.looks_ahead:
                return [f"{constant} Only a rule with a critic can learn from when episodes end."]
        return []

    def stored(self) -> dict[str, Array]:
        return self.stepper.state | self.runner.tether.place()

    def index_ranges(self) -> dict[str, tuple[Any, Any]]:
        """The least and most of each stored array that compiled code indexes with, unchecked."""
        return {}

    def restore(self, arrays: dict[str, Array], path: PathLike) -> None:
        tether, own = self.runner.tether, self.stepper.state
        kept = {name.partition(".")[0] for name in arrays}
        place = {n: live for n, live in tether.live_state().items() if n.partition(".")[0] in kept}
        checkpoint.check_fit(path, arrays, own | place)
        checkpoint.check_ranges(path, arrays, self.index_ranges())
        for name, live in own.items():
            live[...] = arrays[name]
        self.set()  # constants follow the settings and the time step, which may be new
        if "body" in kept:
            tether.put_back(arrays)
        self.runner.catch_up()

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self.stepper, derive_seed(self.seed, PREDICTION))


def _tally(life: Record) -> Tally:
    totals = {name: total.item() for name, total in arrays_of(life.tally).items()}
    return Tally(int(life.steps), **totals)
