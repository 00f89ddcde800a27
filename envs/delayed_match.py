"""Delayed non-match to sample (Miconi 2017, eLife 6:e20899): were two stimuli the same?"""

from typing import Any

import numpy as np

from hebbsim.body import Body, BodyEnv
from hebbsim.catalog import EPISODE_STEPS
from hebbsim.compiled.random import uniform
from hebbsim.compiled.record import Record
from hebbsim.errors import ParameterError
from hebbsim.parameters import Parameters, parameter

ORDERS = ("cycle", "random")
CYCLE, RANDOM = range(len(ORDERS))
NOTHING = -1
TARGET = 0.98


class DelayedMatchParameters(Parameters):
    dt: float = parameter(0.001, "one step (s)", least=1e-6, most=1)
    trial_steps: int = parameter(1000, "the length of a trial", least=3, most=EPISODE_STEPS)
    stimulus_steps: int = parameter(200, "the length of each stimulus", least=1)
    delay_steps: int = parameter(200, "the gap between the stimuli", least=0)
    response_steps: int = parameter(200, "the last steps, in which the answer counts", least=1)
    target: float = parameter(TARGET, "the answer for different stimuli", above=0, most=1)
    order: str = parameter("cycle", "of the four pairs", choices=ORDERS)

    def check(self) -> None:
        needed = 2 * self.stimulus_steps + self.delay_steps + self.response_steps
        if needed > self.trial_steps:
            raise ParameterError(
                f"two stimuli, the delay and the response take {needed} steps, "
                f"and trial_steps is {self.trial_steps}"
            )


STATE = {"first": 0, "second": 0, "target": 0.0, "answer": 0.0, "error": 0.0}


def reset(params: Record, state: Record) -> None:
    if params.order == CYCLE:  # the stream counts the trials, so a seed fixes the cycle's start
        state.stream[0] += np.uint64(1)
        pair = int(state.stream[0] % np.uint64(4))
    else:
        pair = int(uniform(state.stream, 0.0, 4.0))
    state.first, state.second = divmod(np.int64(pair), 2)
    state.target = -params.target if state.first == state.second else params.target
    state.answer = 0.0
    state.error = 0.0


def step(params: Record, state: Record, action: Any) -> Any:
    state.answer = action[0]
    steps_left = params.trial_steps - state.steps
    if 0 <= steps_left < params.response_steps:
        state.error += abs(state.answer - state.target) / params.response_steps
    state.terminated = steps_left <= 0
    return -state.error if steps_left == 0 else 0.0


def observe(params: Record, state: Record, observation: Any) -> None:
    shown = NOTHING
    if state.steps < params.stimulus_steps:
        shown = state.first
    elif 0 <= state.steps - params.stimulus_steps - params.delay_steps < params.stimulus_steps:
        shown = state.second
    for stimulus in range(len(observation)):
        observation[stimulus] = 1.0 if stimulus == shown else 0.0


def reflex(observation: Any, command: Any, memory: Any) -> None:
    """Remember each stimulus that has come. They differ if both have."""
    for stimulus in range(len(observation)):
        memory[stimulus] = max(memory[stimulus], observation[stimulus])
    command[0] = TARGET if min(memory[0], memory[1]) > 0.5 else -TARGET


class DelayedMatchEnv(BodyEnv):
    """Two stimuli, with a delay after each: answer whether they were the same.

    Observation: stimuli A and B, one-hot in steps 1 to 200 and 401 to 600, and otherwise 0.
    Action: the answer, in [-1, 1]. Its target is -0.98 for the same stimuli, and +0.98 if not.
    Reward: 0 until the last step, and then minus the mean absolute error of the last 200 steps.
    Start: the next of the pairs AA, AB, BA, BB; the seed says which comes first.
    An episode is one trial, and terminates after 1,000 steps of 1 ms. Info is empty.
    """

    body = Body(
        parameters=DelayedMatchParameters,
        state=STATE,
        sensors=("a", "b"),
        motors=("answer",),
        reset=reset,
        step=step,
        observe=observe,
        reflex=reflex,
        scene="hebbsim.envs.delayed_match_scene:DelayedMatchScene",
        rule="competitive",
        life="300s",
    )
