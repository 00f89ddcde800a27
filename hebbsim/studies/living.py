"""What a worker does: whole lives, each scored at its checkpoints."""

import random
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter, process_time
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec

from hebbsim import catalog
from hebbsim.agent import Agent, Tally
from hebbsim.errors import DivergenceError
from hebbsim.evaluation import evaluate
from hebbsim.runs.failures import explain
from hebbsim.spaces import Array
from hebbsim.studies.parcel import Parcel

SCORES = ("frozen_tracking", "live_tracking", "frozen_return", "live_return")
TIMES = ("training_seconds", "training_cpu_seconds", "evaluation_seconds")
"""Each is a total since birth, and leaves out compilation."""
COLUMNS = SCORES + TIMES
OK, DIVERGED, CRASHED = "ok", "diverged", "crashed"

# Some agents and envs draw from the global generators, so a process lives one life at a time.
_one_at_a_time = threading.Lock()


class Run(NamedTuple):
    seed: int
    status: str
    error: str
    values: Array
    """A row of `COLUMNS` for each checkpoint that it reached. NaN is a score that has no value."""

    @classmethod
    def of(cls, seed: int, rows: Any, status: str = OK, error: str = "") -> "Run":
        return cls(seed, status, error, np.array(rows, float).reshape(-1, len(COLUMNS)))


@dataclass(frozen=True)
class Blueprint:
    """All that makes a life, but for its seed."""

    env: EnvSpec
    env_kwargs: dict[str, Any]
    agent: type[Agent]
    settings: dict[str, Any]
    changes: Sequence[str] = ()
    checkpoints: Sequence[int] = ()
    episodes: int = 10

    def new_agent(self, seed: int) -> Agent:
        gym.registry[self.env.id] = self.env  # a worker has not seen the user's `gym.register`
        env = catalog.make_env(self.env.id, **self.env_kwargs)
        agent = self.agent(env, seed=seed, **self.settings)
        for change in self.changes:
            agent.change(change)
        return agent


def live_all(parcel: Parcel, seeds: Sequence[int]) -> list[Run]:
    """The runs of the `Blueprint` in a parcel."""
    with _one_at_a_time:
        blueprint = parcel.open()
        return [live(blueprint, seed) for seed in seeds]


def live(blueprint: Blueprint, seed: int) -> Run:
    """One life. If it fails, the run says how, and keeps the scores from before."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    rows: list[list[float | None]] = []
    try:
        agent = blueprint.new_agent(seed)
        with agent.env:
            _score_along(agent.compile(), blueprint, rows)
    except DivergenceError as error:
        return Run.of(seed, rows, DIVERGED, explain(error))
    except (Exception, SystemExit) as error:  # a user's agent or env may raise anything
        return Run.of(seed, rows, CRASHED, explain(error))
    return Run.of(seed, rows)


def _score_along(agent: Agent, blueprint: Blueprint, rows: list[list[float | None]]) -> None:
    before, training, cpu, evaluating = Tally(), 0.0, 0.0, 0.0
    for step in blueprint.checkpoints:
        if step > agent.steps:
            start, cpu_start = perf_counter(), process_time()
            agent.learn(step - agent.steps)
            cpu += process_time() - cpu_start
            training += perf_counter() - start
        start = perf_counter()
        frozen = evaluate(agent, episodes=blueprint.episodes)
        evaluating += perf_counter() - start
        lately, before = agent.tally.since(before), agent.tally
        scores = [frozen.tracking, lately.tracking, frozen.mean_return, lately.mean_return]
        rows.append([*scores, training, cpu, evaluating])
