"""From a study to its cells, each checked by building its agent, before any run starts."""

import hashlib
import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, load_env_creator

from hebbsim import catalog
from hebbsim.agent import Agent
from hebbsim.changes import Change
from hebbsim.durations import to_steps
from hebbsim.errors import HebbsimError, ParameterError
from hebbsim.life import SETTLING_TIME
from hebbsim.runs.failures import explain
from hebbsim.runs.schedule import evaluation_steps
from hebbsim.studies.cell import Cell
from hebbsim.studies.code import Code, is_loose, plain
from hebbsim.studies.documents import as_list, at, split
from hebbsim.studies.living import Blueprint
from hebbsim.studies.parcel import Parcel
from hebbsim.studies.presets import over_presets
from hebbsim.studies.study import Entry, Study

MAX_CHECKPOINTS = 1000
_REGISTERED = ("id", "entry_point", "kwargs", "max_episode_steps", "additional_wrappers")


@dataclass(frozen=True)
class Job:
    """A cell, and what a worker needs in order to run it."""

    cell: Cell
    parcel: Parcel


def plan(study: Study) -> list[Job]:
    """Check the whole study. Its agents are compiled too, so that no worker has to."""
    jobs: list[Job] = []
    with at(study.file):
        pairs, conditions = study.pairs(), study.conditions()
        built = []
        for env, agent in pairs:  # quick, so that a wrong name is not reported after compiling
            with _checking(env, agent):
                built.append(_Built(env, agent, study.first_seed))
        for each in built:
            with _checking(each.env, each.agent):
                jobs += [each.job(study, *condition) for condition in conditions.items()]
        for each in built:
            with _checking(each.env, each.agent):
                each.compile()
        _require_comparable([job.cell for job in jobs])
    return jobs


def settings_of(env: Entry, agent: Entry) -> tuple[dict[str, Any], dict[str, Any]]:
    """The agent's settings and the env's arguments: presets, overlaid by what the study says."""
    own, for_env = split(agent.settings)
    for key in own.keys() & {"seed", "seeds", "steps"}:
        raise ParameterError(f"{key} is a key of the study, not a setting")
    given = {key.removeprefix("env."): value for key, value in env.settings.items()}
    name = agent.name if isinstance(agent.name, str) else ""
    settings, kwargs = over_presets(name, env.name, own, given | for_env)
    return catalog.agent_settings(name, settings), kwargs


class _Built:
    """One agent in one env. A user's files are read here, and never again."""

    def __init__(self, env: Entry, agent: Entry, seed: int) -> None:
        self.env, self.agent, self._seed = env, agent, seed
        settings, kwargs = settings_of(env, agent)
        if isinstance(rule := settings.get("rule"), str) and ".py:" in rule:
            settings["rule"] = catalog.load_from_file(rule)
        with catalog.make_env(env.name, **kwargs) as made:
            spec, creator = _portable_spec(made)
        kind = (
            catalog.agent_class(agent.name)
            if isinstance(agent.name, str)
            else resolve_name("hebbsim.agents.own:as_agent")(agent.name)
        )
        self._blueprint = Blueprint(spec, kwargs, kind, settings)
        self._code = Code.behind([kind, creator, *settings.values(), *kwargs.values()])
        self._sample()

    def _sample(self, changes: Sequence[str] = ()) -> Agent:
        agent = replace(self._blueprint, changes=changes).new_agent(self._seed)
        agent.env.close()
        return agent

    def compile(self) -> None:
        agent = self._blueprint.new_agent(self._seed)
        with agent.env:
            agent.compile()

    def job(self, study: Study, condition: str, changes: Sequence[Change]) -> Job:
        sample, spec = self._sample([str(change) for change in changes]), self._blueprint.env
        body, dt = sample.stack.body, sample.dt
        life = self.env.options.get("steps", study.steps)
        steps = to_steps("steps", sample.stack.default_life if life is None else life, dt, least=1)
        timed = sorted((change.in_steps(dt, 0) for change in changes), key=lambda c: int(c.at or 0))
        times = [int(change.at or 0) for change in timed]
        if times and times[-1] >= steps:
            raise ParameterError(f"{timed[-1]} comes too late: the life has {steps:,} steps")
        blueprint = replace(
            self._blueprint,
            changes=[str(change) for change in timed],
            checkpoints=_checkpoints(study.checkpoints, steps, times, dt),
            episodes=study.episodes,
        )
        tracked = _has_tracking(sample, blueprint)
        made_of = {
            "env": {key: getattr(spec, key) for key in _REGISTERED},
            "env_settings": blueprint.env_kwargs,
            "constants": vars(body.params) if body else {},
            "agent": blueprint.agent,
            "settings": sample.settings | blueprint.settings,
            "changes": blueprint.changes,
            "checkpoints": blueprint.checkpoints,
            "episodes": blueprint.episodes,
            "packages": self._code.packages,
            "files": self._code.files,
        }
        made_of = _as_json(made_of)
        cell = Cell(
            env=self.env.label,
            changes=condition,
            agent=self.agent.label,
            grid=_as_json({f"env.{k}": v for k, v in self.env.point.items()} | self.agent.point),
            key=hashlib.sha256(json.dumps(made_of, sort_keys=True).encode()).hexdigest()[:20],
            dt=dt,
            tracked=tracked,
            competent=self.env.options.get("competent", None if tracked else spec.reward_threshold),
            made_of=made_of,
        )
        return Job(cell, Parcel(blueprint, self._code))


@contextmanager
def _checking(env: Entry, agent: Entry) -> Iterator[None]:
    with at(f"{agent.place} on {env.label}"):
        try:
            yield
        except HebbsimError:
            raise
        except Exception as error:  # a user's agent or env may raise anything
            raise ParameterError(explain(error)) from error


def _portable_spec(env: catalog.Env) -> tuple[EnvSpec, Any]:
    """The env's registration and its class, which the first holds if a worker cannot import it."""
    assert env.unwrapped.spec
    spec = gym.registry[env.unwrapped.spec.id]
    if not isinstance(spec.entry_point, str):
        return spec, spec.entry_point
    creator: Any = load_env_creator(spec.entry_point)
    loose = is_loose(sys.modules[spec.entry_point.partition(":")[0]])
    return replace(spec, entry_point=creator) if loose else spec, creator


def _has_tracking(sample: Agent, blueprint: Blueprint) -> bool:
    """Whether the env has a target, and lets an episode outlast the time that is not scored."""
    stack, unscored = sample.stack, round(SETTLING_TIME / sample.dt)
    if (limit := stack.max_episode_steps) and limit <= unscored:
        return False
    if stack.body:
        return "on_target" in stack.body.body.info
    with catalog.make_env(blueprint.env.id, **blueprint.env_kwargs) as env:
        env.reset(seed=0)
        env.action_space.seed(0)
        _, _, _, _, info = env.step(env.action_space.sample())
    return "on_target" in info


def _checkpoints(given: Any, steps: int, changes: Sequence[int], dt: float) -> list[int]:
    if given is None:
        return evaluation_steps(steps, changes)
    if len(listed := as_list(given)) > MAX_CHECKPOINTS:
        raise ParameterError(f"a study may have at most {MAX_CHECKPOINTS:,} checkpoints")
    asked = (to_steps("a checkpoint", each, dt) for each in listed)
    around = (step for time in changes if time for step in (time - 1, time))
    return sorted({0, steps, *around, *(step for step in asked if step < steps)})


def _as_json(value: Mapping[str, Any]) -> dict[str, Any]:
    converted: dict[str, Any] = json.loads(json.dumps(value, default=plain))
    return converted


def _require_comparable(cells: Sequence[Cell]) -> None:
    first: dict[tuple[str, str], Cell] = {}
    for cell in cells:
        other = first.setdefault(cell.panel, cell)
        pair = f"{other.agent} and {cell.agent} on {cell.env}"
        if (cell.dt, cell.steps, cell.tracked) != (other.dt, other.steps, other.tracked):
            raise ParameterError(f"{pair} would not meet the same checkpoints; set dt on the env")
        if not cell.tracked and cell.made_of["env_settings"] != other.made_of["env_settings"]:
            raise ParameterError(
                f"{pair} are scored by return, which cannot be compared under different "
                "settings of the env; give those to the env, not to an agent"
            )
