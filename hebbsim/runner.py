"""Runs a life in an env, in short slices, between which changes, probes and Ctrl-C take effect."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from hebbsim.life import DONE
from hebbsim.loops import NEVER, FusedLoop, GymLoop
from hebbsim.probes import Probe, Taps
from hebbsim.spaces import Array
from hebbsim.stack import Stack
from hebbsim.stepper import Stepper
from hebbsim.tether import Tether

SLICE = 0.05
"""The seconds after which a loop returns to Python."""


class Runner:
    """`step_limit` truncates episodes, on top of whatever limit the env has."""

    def __init__(self, stepper: Stepper, stack: Stack, seed: int, step_limit: int = NEVER) -> None:
        self.stepper, self.stack, self._step_limit = stepper, stack, step_limit
        self.tether = Tether(stack, stepper.life, seed)
        self._silenced: float | None = None

    @property
    def loop(self) -> FusedLoop | GymLoop:
        fused = self.stack.fusable and not self.stepper.in_python
        return self._fused_loop if fused else GymLoop(self.stepper, self.stack, self._step_limit)

    def run(
        self,
        steps: int = NEVER,
        last_episode: int = NEVER,
        probes: Sequence[Probe] = (),
        variables: Mapping[str, Array] | None = None,
        stop: Callable[[], bool] | None = None,
    ) -> None:
        """Go on for `steps`, or until the tally of episodes reaches `last_episode`."""
        life, taps = self.stepper.life, Taps(probes, variables or {}, steps)
        end = int(life.steps) + steps
        while life.steps < end and life.tally.episodes < last_episode:
            self._run_slice(end - int(life.steps), last_episode, taps)
            if stop and stop():
                return

    def catch_up(self) -> int:
        """Carry out the changes that are due. Returns the steps left until the next."""
        changed, brain = self.stack.changed, self.stepper.brain
        if changed is None:
            return NEVER
        steps_left = changed.catch_up()
        if changed.silenced != self._silenced and brain.silence:
            brain.silence(brain.policy, changed.silenced or 0.0)
            self._silenced = changed.silenced
        return steps_left

    @cached_property
    def _fused_loop(self) -> FusedLoop:
        assert self.stack.body
        return FusedLoop(self.stepper, self.stack, self.stack.body, self._step_limit)

    def _run_slice(self, steps: int, last_episode: int, taps: Taps) -> None:
        life, loop = self.stepper.life, self.loop
        loop.compile()
        seed = self.tether.take_up()
        steps = min(steps, self.catch_up(), taps.most_steps, loop.reach(SLICE))
        table, age = taps.open(int(life.steps), steps), life.steps
        life.step.stage = DONE
        self.tether.lose()  # until the slice is known to have ended between two steps
        try:
            if seed is not None:
                self.stepper.perceive(self.stack.env.reset(seed=seed)[0])
                life.episode_over = True
            loop.run(steps, SLICE, last_episode, table, primed=seed is not None)
            self.tether.leave()
        except KeyboardInterrupt:
            if isinstance(loop, FusedLoop) and life.steps > age:  # compiled code is never cut short
                self.tether.leave()
            raise
        finally:
            taps.deliver(int(life.steps))
        self.catch_up()
