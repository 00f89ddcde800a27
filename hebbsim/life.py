"""One step of an agent's life, as the two compiled halves that every loop calls.

`act` writes only to the scratch record `life.step`. `observe` checks the outcome, and only then
commits the step and learns from it, so a refused step leaves the agent as it was.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from hebbsim.compiled.memory import clear_record, copy_record, copy_values
from hebbsim.compiled.random import bits_at
from hebbsim.compiled.record import Record, make_record

SETTLING_TIME = 5.0
"""Tracking leaves out this many seconds after each reset."""
LARGEST = 1e15
"""A weight past this size has diverged. Its square still fits in a float32."""

FINE, BAD_OBSERVATION, BAD_NEXT_OBSERVATION, BAD_REWARD, BAD_COMMAND, DIVERGED = range(6)
DONE, WAITING, REFUSED = range(3)
UNSCORED = -1


@dataclass(frozen=True)
class Brain:
    """What a kind of agent supplies: its state, and two plain functions over it."""

    policy: Record
    """All that acting reads."""
    learner: Record
    """What only learning needs."""
    activity: Mapping[str, Any]
    """What carries over from step to step. It is all zero at the start of an episode."""
    respond: Callable[..., None]
    """`respond(policy, activity, observation, command, key, exploring)` writes the command."""
    adapt: Callable[..., bool]
    """`adapt(policy, learner, step, fresh)` learns, and returns False if it diverged.

    `fresh` says that the step before was not learned from, so traces must start anew.
    """
    silence: Callable[[Record, float], None] | None = None
    """`silence(policy, share)` stops that share of the neurons, if there are any. It is Python."""


def new_life(brain: Brain, sensors: int, motors: int, key: int, dt: float) -> Record:
    return make_record(
        {
            "key": np.uint64(key),
            "steps": 0,
            "episode_steps": 0,
            "episode_return": 0.0,
            "episode_over": True,
            "settling_steps": round(SETTLING_TIME / dt),
            "learning": True,
            "exploring": True,
            "traces_stale": True,
            "tally": {"episodes": 0, "returns": 0.0, "scored": 0, "on_target": 0},
            "lowest_reward": 0.0,
            "highest_reward": 0.0,
            "ever_terminated": False,
            "observation": np.zeros(sensors),
            "activity": dict(brain.activity),
            "step": {
                "stage": DONE,
                "first": False,
                "observation": np.zeros(sensors),
                "activity": dict(brain.activity),
                "command": np.zeros(motors, np.float32),
                "reward": 0.0,
                "next_observation": np.zeros(sensors),
                "terminated": False,
                "truncated": False,
                "on_target": UNSCORED,
            },
        }
    )


@lru_cache  # the same function again spares taking its fingerprint again
def act_function(respond: Callable[..., None]) -> Callable[[Record, Record], int]:
    def act(policy: Record, life: Record) -> int:
        step = life.step
        if not _all_finite(step.observation):
            step.stage = DONE
            return BAD_OBSERVATION
        if step.stage == WAITING:  # nobody reported the last step's outcome
            _commit(life)
            life.traces_stale = True
            step.first = False
        else:  # an observation that is not the last one seen comes from a reset
            step.first = life.episode_over or not _equal(step.observation, life.observation)
        if step.first:
            clear_record(step.activity)
        else:
            copy_record(step.activity, life.activity)
        key = bits_at(life.key, life.steps)
        respond(policy, step.activity, step.observation, step.command, key, life.exploring)
        sound = _clip_command(step.command)
        step.stage = WAITING if sound else DONE
        return FINE if sound else BAD_COMMAND

    return act


@lru_cache
def observe_function(adapt: Callable[..., bool]) -> Callable[[Record, Record, Record], int]:
    def observe(policy: Record, learner: Record, life: Record) -> int:
        step = life.step
        step.stage = REFUSED
        if not math.isfinite(step.reward):
            return BAD_REWARD
        if not _all_finite(step.next_observation):
            return BAD_NEXT_OBSERVATION
        step.stage = DONE
        _commit(life)
        _keep_score(life)
        copy_values(life.observation, step.next_observation)
        fresh = step.first or life.traces_stale
        life.traces_stale = not life.learning
        if life.learning and not adapt(policy, learner, step, fresh):
            return DIVERGED
        return FINE

    return observe


def predict_function(respond: Callable[..., None]) -> Callable[..., bool]:
    def predict(
        policy: Record, activities: Any, observations: Any, commands: Any, keys: Any, exploring: Any
    ) -> bool:
        sound = True
        for row in range(len(keys)):
            command = commands[row]
            respond(policy, activities[row], observations[row], command, keys[row], exploring[0])
            sound &= _clip_command(command)
        return sound

    return predict


def _commit(life: Record) -> None:
    if life.step.first:
        life.episode_steps = 0
        life.episode_return = 0.0
    life.steps += 1
    life.episode_steps += 1
    life.episode_over = False
    copy_record(life.activity, life.step.activity)


def _keep_score(life: Record) -> None:
    step, tally = life.step, life.tally
    first_ever = life.steps == 1
    life.lowest_reward = step.reward if first_ever else min(life.lowest_reward, step.reward)
    life.highest_reward = step.reward if first_ever else max(life.highest_reward, step.reward)
    life.ever_terminated |= step.terminated
    life.episode_return += step.reward
    if step.on_target != UNSCORED and life.episode_steps > life.settling_steps:
        tally.scored += 1
        tally.on_target += step.on_target
    if step.terminated or step.truncated:
        life.episode_over = True
        tally.episodes += 1
        tally.returns += life.episode_return


def _clip_command(command: Any) -> bool:
    sound = True
    for motor in range(len(command)):
        sound &= not math.isnan(command[motor])
        command[motor] = min(max(command[motor], -1.0), 1.0)
    return sound


def _all_finite(values: Any) -> bool:
    finite = True
    for index in range(len(values)):
        finite &= math.isfinite(values[index])
    return finite


def _equal(first: Any, second: Any) -> bool:
    equal = True
    for index in range(len(first)):
        equal &= first[index] == second[index]
    return equal
