"""The two loops that carry an agent through its env. Both call the same compiled steps."""

from time import perf_counter
from typing import Any

import numpy as np

from hebbsim import wiring
from hebbsim.body import BodyEnv
from hebbsim.compiled.kernel import Kernel
from hebbsim.compiled.memory import copy_values
from hebbsim.compiled.record import arrays_of, make_record, memory_of
from hebbsim.errors import StepError
from hebbsim.life import FINE, UNSCORED
from hebbsim.probes import NO_TAPS, take_samples
from hebbsim.spaces import Array
from hebbsim.stack import Stack
from hebbsim.stepper import Stepper

NEVER = 2**62


class GymLoop:
    """The ordinary loop, through `env.reset` and `env.step`."""

    def __init__(self, stepper: Stepper, stack: Stack, step_limit: int) -> None:
        self._stepper, self._env, self._step_limit = stepper, stack.env, step_limit

    def compile(self) -> None:
        _ = self._stepper.act_kernel.run, self._stepper.learn_from_step

    def reach(self, seconds: float) -> int:
        """The most steps to ask of a run that should take `seconds`."""
        return 2**15

    def run(self, steps: int, seconds: float, last_episode: int, taps: Array, primed: bool) -> None:
        """`primed` says that the env was just reset, and its observation perceived."""
        stepper, env, life = self._stepper, self._env, self._stepper.life
        deadline = perf_counter() + seconds
        over, lived = life.episode_over, 0 if primed else int(life.episode_steps)
        current, seen = life.step.observation.data, life.observation.data  # quicker than arrays
        act, step, observe, probed = stepper.act, env.step, stepper.observe, len(taps)
        for _ in range(steps):
            if primed:
                primed = False
            elif not over:
                current[:] = seen
            elif life.tally.episodes < last_episode:
                stepper.perceive(env.reset()[0])
                lived = 0
            else:
                return
            action = act()
            try:
                observation, reward, terminated, truncated, info = step(action)
            except StepError as error:
                raise stepper.refusal(error) from error
            lived += 1
            truncated = truncated or lived >= self._step_limit
            observe(reward, observation, terminated, truncated, info)
            over = terminated or truncated
            if probed:
                take_samples(taps, life.steps)
            if perf_counter() > deadline:
                return


class FusedLoop:
    """A compiled body and the agent in one compiled loop, which stands in for the wrappers."""

    def __init__(self, stepper: Stepper, stack: Stack, body: BodyEnv, step_limit: int) -> None:
        self._stepper, self._stack, self._step_limit = stepper, stack, step_limit
        self._order = make_record(
            {
                "steps": 0,
                "last_episode": 0,
                "time_limit": 0,
                "primed": False,
                "rewired": stack.changed is not None,
                "scored": "on_target" in body.body.info,
            }
        )
        wires = (
            stack.changed.wiring
            if stack.changed
            else wiring.new_wiring(stepper.sensors.size, stepper.motors.size)
        )
        on_target = arrays_of(body.state).get("on_target", np.zeros((), bool)).reshape(1)
        brain = stepper.brain
        self._kernel = Kernel(
            live,
            *(stepper.act_kernel, stepper.observe_kernel, body.reset_kernel, body.step_kernel),
            *map(memory_of, (brain.policy, brain.learner, stepper.life, body.world)),
            *(on_target, wires, self._order, NO_TAPS),
        )
        state_bytes = memory_of(brain.policy).nbytes + memory_of(brain.learner).nbytes
        self._steps_a_second = min(2e9 / state_bytes, 1e5)  # a low guess, until it is measured

    def compile(self) -> None:
        _ = self._kernel.run

    def reach(self, seconds: float) -> int:
        return max(1, int(self._steps_a_second * seconds))

    def run(self, steps: int, seconds: float, last_episode: int, taps: Array, primed: bool) -> None:
        order, life, stack = self._order, self._stepper.life, self._stack
        order.steps, order.last_episode, order.primed = steps, last_episode, primed
        order.time_limit = min(self._step_limit, stack.max_episode_steps or NEVER)
        start, age = perf_counter(), life.steps
        try:
            status = self._kernel.entry(*self._kernel.values[:-1], taps)
        finally:
            stack.elapsed = int(life.episode_steps)
        if status:
            raise self._stepper.failure(status)
        speed = (life.steps - age) / max(perf_counter() - start, 1e-6)
        # A short run's time is mostly the cost of entering the loop.
        if speed > self._steps_a_second or life.steps - age >= self.reach(seconds):
            self._steps_a_second = speed


def live(
    act: Any,
    observe: Any,
    reset_world: Any,
    step_world: Any,
    policy: Any,
    learner: Any,
    lives: Any,
    worlds: Any,
    on_target: Any,
    wires: Any,
    order: Any,
    taps: Any,
) -> Any:
    """The fused loop. Its first four arguments are kernels, which take the next four whole."""
    life, world = lives[0], worlds[0]
    step = life.step
    for _ in range(order.steps):
        if order.primed:
            order.primed = False
        elif not life.episode_over:
            copy_values(step.observation, life.observation)
        elif life.tally.episodes < order.last_episode:
            reset_world(worlds)
            copy_values(step.observation, world.observation)
            if order.rewired:
                wiring.begin_episode(wires, step.observation)
        else:
            break
        status = act(policy, lives)
        if status != FINE:
            return status
        copy_values(world.action, step.command)
        if order.rewired:
            wiring.drive(wires, world.action)
            for motor in range(len(world.action)):  # as it would pass through the action space
                world.action[motor] = np.float32(world.action[motor])
        step_world(worlds)
        copy_values(step.next_observation, world.observation)
        step.reward, step.terminated = world.reward, world.state.terminated
        step.truncated = world.state.steps >= order.time_limit
        step.on_target = on_target[0] if order.scored else UNSCORED
        if order.rewired:
            wiring.sense(wires, step.next_observation)
            step.reward = wiring.pay(wires, step.reward, step.terminated or step.truncated)
        status = observe(policy, learner, lives)
        if status != FINE:
            return status
        take_samples(taps, life.steps)
    return FINE
