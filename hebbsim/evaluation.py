"""Frozen evaluation: fresh episodes with learning and exploration off, beside the agent's life."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from hebbsim.agent import EVALUATION, Agent
from hebbsim.catalog import EPISODE_STEPS, Env
from hebbsim.changed import with_changes_now
from hebbsim.compiled.random import derive_seed
from hebbsim.errors import ParameterError, SpaceError
from hebbsim.loops import NEVER
from hebbsim.parameters import whole_number
from hebbsim.spaces import Motors, Sensors
from hebbsim.stack import Stack

COMPETENT = 0.8
ENDLESS_STEPS = 10_000
"""Where an episode is cut in an env that has no time limit and is not a body."""


@dataclass(frozen=True)
class Score:
    tracking: float | None
    """The share of steps on target, after each episode's first 5 s. None if none was scored."""
    mean_return: float
    episodes: int
    steps: int

    @property
    def competent(self) -> bool | None:
        return None if self.tracking is None else self.tracking >= COMPETENT


def evaluate(
    agent: Any,
    make_env: Callable[[], Env] | None = None,
    episodes: int = 10,
    seed: int | None = None,
    max_steps: int | None = None,
) -> Score:
    """Score `agent` as `predict` acts. It changes nothing in the agent or in its env.

    `make_env` defaults to a copy of the agent's env, with the changes now in effect. `seed`
    picks the episodes, and defaults to the agent's, though never to those that it learned on.
    With a `make_env`, `agent` may be any model that has Stable-Baselines3's `predict`.
    """
    if not isinstance(agent, Agent):
        agent = _as_agent(agent, make_env)
    episodes = whole_number("episodes", episodes, 1)
    seed = derive_seed(agent.seed if seed is None else whole_number("seed", seed), EVALUATION)
    if make_env is not None and not callable(make_env):
        raise ParameterError("make_env must be a function that returns a new env")
    env = make_env() if make_env else copy_of_env(agent)
    if env.unwrapped is agent.env.unwrapped:
        raise ParameterError("make_env must return a new env, not the agent's own")
    try:
        _check_spaces(agent, env)
        tally = agent.run_frozen(env, seed, episodes, _step_limit(Stack(env), max_steps))
    finally:
        env.close()
    return Score(tally.tracking, tally.returns / episodes, episodes, tally.steps)


def copy_of_env(agent: Agent) -> Env:
    """A new env like the agent's, with the changes now in effect."""
    stack = agent.stack
    if recipe := stack.recipe:
        env = recipe.make(disable_env_checker=True)
    else:
        why = f"is wrapped in {', '.join(stack.foreign)}" if stack.foreign else "has no id"
        raise ParameterError(f"the agent's env {why}, so it cannot be copied; pass make_env")
    in_effect = stack.changed.in_effect if stack.changed else []
    return with_changes_now(env, in_effect) if in_effect else env


def _as_agent(model: Any, make_env: Callable[[], Env] | None) -> Any:
    if not (hasattr(model, "predict") and callable(make_env)):
        raise ParameterError(
            f"to score a {type(model).__name__}, it needs a method predict, and make_env must be "
            "a function that returns a new env"
        )
    with closing(make_env()) as env:
        return resolve_name("hebbsim.agents.own:around")(model, env)


def _check_spaces(agent: Agent, env: Env) -> None:
    sensors, motors = Sensors(env.observation_space), Motors(env.action_space)
    for layout, expected in ((sensors, agent.sensors), (motors, agent.motors)):
        if layout.summary != expected.summary:
            raise SpaceError(
                f"the agent's {layout.role} space is {expected.summary}, "
                f"and this env has {layout.summary}"
            )


def _step_limit(stack: Stack, max_steps: int | None) -> int:
    if max_steps is not None:
        return whole_number("max_steps", max_steps, 1)
    if stack.time_limit:
        return NEVER
    return EPISODE_STEPS if stack.body else ENDLESS_STEPS
