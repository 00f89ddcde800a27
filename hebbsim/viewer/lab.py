"""Agents that live side by side, and all that can be done to them. Nothing here draws."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from hebbsim.agent import Agent
from hebbsim.catalog import Env
from hebbsim.changed import Changed
from hebbsim.errors import FileError, HebbsimError
from hebbsim.files import PathLike
from hebbsim.recording.blocks import Rows
from hebbsim.recording.frame import RECENT_STEPS, STOPPED, Frame, Memory, Sink
from hebbsim.recording.recorder import weights_interval
from hebbsim.recording.watcher import Watcher, subject_of
from hebbsim.recording.writer import Writer
from hebbsim.runs.failures import blaming_the_env
from hebbsim.spaces import Array

_HELD_STEPS = 4
"""A held source is put back under the mouse after this many steps."""


@dataclass
class Lane:
    watcher: Watcher
    memory: Memory
    unchanged_env: Env
    fault: HebbsimError | None = None
    """What stopped this agent. The others go on."""

    @property
    def agent(self) -> Agent:
        return self.watcher.agent


class Lab:
    """One clock for all its agents. Only one thread at a time may use it."""

    def __init__(
        self, agents: Sequence[Agent], record: PathLike | None = None, overwrite: bool = False
    ) -> None:
        self.clock = min(agent.steps for agent in agents)
        self.subjects = [subject_of(agent) for agent in agents]
        self.writer = Writer(record, self.subjects, overwrite) if record else None
        self.write_error: FileError | None = None
        self.lanes = [self._lane(number, agent) for number, agent in enumerate(agents)]
        self._held: Array | None = None
        self._placed: Array | None = None
        self._photographed = self.clock

    @property
    def fault(self) -> HebbsimError | None:
        return next((lane.fault for lane in self.lanes if lane.fault), None)

    @property
    def running(self) -> list[Lane]:
        return [lane for lane in self.lanes if lane.fault is None]

    def advance(self, steps: int) -> None:
        while steps and self.running:
            if self._held is not None:
                self.place_source(self._held)
            stretch = steps if self._held is None else min(steps, _HELD_STEPS)
            for lane in self.lanes:
                self._live(lane, stretch)
            self.clock, self._placed, steps = self.clock + stretch, None, steps - stretch

    def frames(self) -> list[Frame]:
        """Each agent's latest frame. Envs draw themselves here, so call it on the main thread."""
        if self._photographed != self.clock:
            self._photographed = self.clock
            for lane in self.running:
                lane.watcher.take_picture()
        frames = [
            lane.memory.frame(lane.watcher.subject, lane.watcher.clock) for lane in self.lanes
        ]
        return [_with_source(frame, self._placed) for frame in frames]

    def keep_file_current(self) -> None:
        if self.writer:
            self._guarded(self.writer.flush_if_due)

    def to_each(self, deed: Callable[[Agent], str]) -> str:
        """Do `deed` to each agent that can take it. Returns what it said, or else why it failed."""
        said, refusal = [], "every agent has stopped; N brings new ones"
        for lane in self.running:
            try:
                said.append(deed(lane.agent))
            except HebbsimError as error:
                refusal = str(error)
            lane.watcher.catch_up()
        return ", ".join(dict.fromkeys(said)) or refusal

    def renew(self) -> str:
        """Give each lane a newborn brain with the same settings, in an undamaged body."""
        seed = (self.lanes[0].agent.seed + 1) % 2**64
        newborn = [
            type(lane.agent)(lane.unchanged_env, seed=seed, **lane.agent.settings)
            for lane in self.lanes
        ]
        for lane, agent in zip(self.lanes, newborn, strict=True):
            lane.watcher.take_weights()
            lane.watcher.adopt(agent, self.clock, "new brain")
            lane.fault = None
        self.advance(1)
        return f"new random brain, seed {seed}"

    def hold_source(self, point: Array | None) -> None:
        """Keep every body's source at `point`, until it is None."""
        if point is not None:
            self.place_source(point)
            for lane in self.running * (self._held is None):
                lane.watcher.note("source moved")
        self._held = point

    def place_source(self, point: Array) -> None:
        self._placed = point
        for lane in self.lanes:
            assert lane.agent.stack.body
            lane.agent.stack.body.state.source = point

    def close(self) -> None:
        for lane in self.lanes:
            lane.watcher.take_weights()
        if self.writer:
            self._guarded(self.writer.close)
        for lane in self.lanes:
            lane.agent.env.close()
        if self.write_error:
            raise self.write_error

    def _lane(self, number: int, agent: Agent) -> Lane:
        env, memory = agent.env.env if type(agent.env) is Changed else agent.env, Memory()
        if self.writer is None:
            return Lane(Watcher(agent, [memory], self.clock), memory, env)
        store: Sink = self.writer.sink(number)

        def record(track: str, rows: Rows) -> None:
            self._guarded(lambda: store(track, rows))

        watcher = Watcher(agent, [memory, record], self.clock, weights_interval(agent))
        return Lane(watcher, memory, env)

    def _guarded(self, write: Callable[[], None]) -> None:
        """A full disk ends the recording, but not the lecture."""
        try:
            write()
        except FileError as error:
            self.write_error = error

    def _live(self, lane: Lane, steps: int) -> None:
        if lane.fault:
            return
        watcher = lane.watcher
        unseen = 0 if self.writer else max(steps - RECENT_STEPS, 0)
        try:
            with blaming_the_env():
                if unseen:
                    lane.agent.learn(unseen, watcher.sparse_probes)
                lane.agent.learn(steps - unseen, watcher.probes)
        except HebbsimError as error:
            lane.fault = error
        watcher.catch_up()
        if lane.fault:
            watcher.note(STOPPED)


def _with_source(frame: Frame, point: Any) -> Frame:
    """`frame` with its source where the mouse has put it since the last step."""
    if point is None or not frame.recent:
        return frame
    path = frame.recent["body.source"].copy()
    path[-1] = point
    return replace(frame, recent={**frame.recent, "body.source": path})
