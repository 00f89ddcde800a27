"""Keeps an env where its agent left it, across other users of the env and across checkpoints."""

from typing import Any

from numpy.typing import NDArray

from hebbsim.compiled.random import derive_seed
from hebbsim.compiled.record import Record, arrays_of
from hebbsim.stack import Stack

Bookmark = dict[str, NDArray[Any]]
_FRESH_EPISODE = 1


class Tether:
    """The tie between one life and its env.

    A compiled body's state is bookmarked after each run, and put back if anything else has
    stepped the env since. Any other env that is out of step starts a fresh episode.
    """

    def __init__(self, stack: Stack, life: Record, seed: int) -> None:
        self.stack, self._life, self._seed = stack, life, seed
        self._bookmark: Bookmark = {}
        self._left_at: tuple[int, int] | None = None  # the agent's steps and the body's ticks
        self._lost = True
        self._next_seed: int | None = None

    def live_state(self) -> Bookmark:
        """The state of the body and of its wiring, as arrays that share their memory."""
        body, changed = self.stack.body, self.stack.changed
        state = arrays_of(body.state, "body.") if body else {}
        return state | (arrays_of(changed.wiring.past, "wiring.") if changed else {})

    def place(self) -> Bookmark:
        """Where the agent left the body, or nothing if that is not known."""
        if self._displaced():
            return self._bookmark
        return self.live_state() if self.stack.body and self._in_step() else {}

    def take_up(self) -> int | None:
        """Get the env ready to go on. Returns a seed if it must start a fresh episode."""
        if self._lost and self._next_seed is not None:
            return self._next_seed
        if self._displaced():
            self.put_back(self._bookmark)
        elif not self._in_step():
            steps = int(self._life.steps)
            return derive_seed(self._seed, _FRESH_EPISODE, steps) if steps else self._seed
        return None

    def put_back(self, bookmark: Bookmark) -> None:
        self.stack.env.reset(seed=self._seed)  # wrappers refuse to step before a reset
        for name, live in self.live_state().items():
            if name in bookmark:
                live[...] = bookmark[name]
        self.stack.elapsed = int(bookmark["body.steps"])
        if changed := self.stack.changed:
            changed.set_clock(changed.clock)
        self.leave()

    def leave(self) -> None:
        """Note that the env and the agent are in step."""
        self._lost = False
        if self.stack.body:
            self._bookmark = {name: live.copy() for name, live in self.live_state().items()}
            self._left_at = (self._life.steps, self.stack.body.world.ticks)

    def lose(self, seed: int | None = None) -> None:
        """Note that the two may be out of step. `seed` picks the episode to go on from."""
        self._lost, self._left_at, self._next_seed = True, None, seed

    def hand_over(self) -> None:
        """Note that the user is driving the loop, with this env for all we know."""
        self._lost = False

    def _displaced(self) -> bool:
        if not (self.stack.body and self._left_at):
            return False
        steps, ticks = self._left_at
        return bool(steps == self._life.steps and ticks != self.stack.body.world.ticks)

    def _in_step(self) -> bool:
        stack, lived = self.stack, self._life.episode_steps
        if self._lost or not self._life.steps:
            return False
        if stack.body:
            return bool(stack.body.state.steps == lived)
        return stack.time_limit is None or bool(stack.elapsed == lived)
