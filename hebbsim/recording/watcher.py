"""Turns an agent's life into the tracks of a recording, and changes nothing in it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hebbsim.agent import Agent
from hebbsim.catalog import MADE_WITH
from hebbsim.changes import Change
from hebbsim.compiled_agent import CompiledAgent
from hebbsim.probes import Probe
from hebbsim.recording.blocks import Rows
from hebbsim.recording.conditions import conditions
from hebbsim.recording.excerpt import Excerpt
from hebbsim.recording.frame import TOTALS, TOTALS_EVERY, Event, Sink, Subject, json_row, one_row
from hebbsim.recording.wrapper import StepLog, body_state, photograph
from hebbsim.spaces import Array

_EACH_STEP = (
    *("episode_steps", "observation", "command", "reward", "next_observation"),
    *("terminated", "truncated", "on_target", "firing", "modulator", "gain", "exploration"),
)
_OF_MOTORS = ("gain", "exploration")
_HALF_PRECISION = ("firing", *_OF_MOTORS)


class _Stream(Probe):
    """A probe that keeps nothing. It calls `starting` at the start of each `learn`."""

    def __init__(
        self, names: Sequence[str], every: int, take: Callable[[Rows], None], starting: Any
    ) -> None:
        super().__init__(*names, every=every)
        self._take, self._starting = take, starting

    def check_room(self, steps: int, sample_bytes: int) -> None:
        self._starting()

    def receive(self, steps: Array, samples: dict[str, Array]) -> None:
        self._take({"step": steps, **samples})


def subject_of(agent: Agent) -> Subject:
    excerpt = _excerpt_of(agent)
    return Subject.of(
        agent.env,
        agent.name,
        settings=dict(agent.settings),
        equations=list(getattr(agent, "equations", ())),
        feeds=excerpt.feeds if excerpt else [],
    )


class Watcher:
    """Gives `sinks` the life of `agent`, whose present step is called `clock`.

    A compiled agent must be given `probes` whenever it learns. Any other is moved into a wrapper.
    Whole weight matrices are taken only with a `weights_every`.
    """

    def __init__(
        self, agent: Agent, sinks: Sequence[Sink], clock: int, weights_every: int | None = None
    ) -> None:
        self.subject, self._sinks, self._weights_every = subject_of(agent), sinks, weights_every
        self._latest: dict[str, Any] = {"scored": 0, "on_target": 0, "episodes": 0, "returns": 0.0}
        self.adopt(agent, clock, "start")

    @property
    def clock(self) -> int:
        return self.agent.steps + self._born

    def adopt(self, agent: Agent, clock: int, what: str) -> None:
        """Go on with `agent`, in place of any before it."""
        self.agent, self._born = agent, clock - agent.steps
        self.probes: list[Probe] = []
        self.sparse_probes: list[Probe] = []
        """Enough for a stretch that will not be drawn or stored."""
        self._log: StepLog | None = None
        self._weights_step: int | None = None
        self._carried = dict(self._latest)
        self._changes: list[Change] = agent.stack.changed.in_effect if agent.stack.changed else []
        self._noted = self._status()
        if isinstance(agent, CompiledAgent):
            self._carried = {k: self._latest[k] - getattr(agent.tally, k) for k in TOTALS}
            self._attach_probes(agent)
        else:
            self._log = StepLog(agent.env, self._take, agent.steps)
            if recipe := agent.stack.recipe:  # so that evaluation can still copy the env
                vars(self._log)[MADE_WITH] = recipe.kwargs
            agent.move_into(self._log)
        exploration = _variables_of(agent).get("exploration")
        now = {} if exploration is None else {"exploration": exploration}
        self._emit("totals", self._plain_totals(one_row(clock, **self._latest, **now)))
        self.note(what)
        self.take_weights()

    def note(self, what: str, step: int | None = None) -> None:
        """Record an intervention. Changes, settings and `learning` are noticed unasked."""
        settings, learning = self._noted
        event = Event(
            self.clock if step is None else step,
            what,
            self.agent.seed,
            self._born,
            conditions(self._changes) + ["learning off"] * (not learning),
            {k: v for k, v in settings.items() if v != self.subject.settings.get(k)},
        )
        self._emit("events", json_row(event.step, event))

    def notice(self) -> None:
        """Record whatever has been done to the agent since the last look."""
        if changed := self.agent.stack.changed:
            for change in changed.in_effect[len(self._changes) :]:
                before = conditions(self._changes)
                self._changes.append(change)
                new = [phrase for phrase in conditions(self._changes) if phrase not in before]
                # A log calls this from inside a step, which its agent has yet to count.
                now = self._log.age + self._born if self._log else self.clock
                ago = changed.clock - int(change.at or 0)
                self.note(new[0] if new else "restored", now - ago)
        (settings, learning), self._noted = self._noted, self._status()
        for name, value in self._noted[0].items():
            if value != settings.get(name):
                self.note(f"{name} {value:.3g}" if isinstance(value, float) else f"{name} {value}")
        if learning != self._noted[1]:
            self.note("learning off" if learning else "learning on")

    def catch_up(self) -> None:
        """Give the sinks all that has happened."""
        if self._log:
            self._log.batch.deliver()
        self.notice()

    def take_picture(self) -> None:
        if row := photograph(self.agent.env, self.clock):
            self._emit("pictures", row)

    def take_weights(self) -> None:
        matrices, age = matrices_of(self.agent), self.agent.steps
        if matrices and self._weights_every and self._weights_step != age:
            self._take("weights", one_row(age, **matrices))

    def _attach_probes(self, agent: CompiledAgent) -> None:
        variables = agent.variables

        def stream(track: str, names: Sequence[str], every: int, shaped: Any = dict) -> None:
            def take(rows: Rows) -> None:
                self._take(track, shaped(rows))

            present = [name for name in names if name in variables]
            starting = self.notice if track == "totals" else lambda: None
            self.probes.append(_Stream(present, every, take, starting))

        totals = [*(f"tally.{name}" for name in TOTALS), "exploration"]
        stream("totals", totals, TOTALS_EVERY, self._plain_totals)
        self.sparse_probes = list(self.probes)
        if excerpt := _excerpt_of(agent):
            stream("synapses", excerpt.names, excerpt.every, excerpt)
            now = {name: variables[name] for name in excerpt.names}
            self._take("synapses", excerpt(one_row(agent.steps, **now)))
            if self._weights_every:
                stream("weights", list(matrices_of(agent)), self._weights_every)
        stream("steps", (*_EACH_STEP, *body_state(agent.env)), 1, self._compact)

    def _compact(self, rows: Rows) -> Rows:
        motors = {k: rows[k][:, : self.agent.motors.size] for k in _OF_MOTORS if k in rows}
        rows = {**rows, **motors}
        halved = {name: _halved(rows[name]) for name in _HALF_PRECISION if name in rows}
        shaped = self.agent.env.action_space.shape is not None
        action = {"action": self.agent.motors.action(rows["command"])} if shaped else {}
        return {**rows, **halved, **action}

    def _plain_totals(self, rows: Rows) -> Rows:
        """With the motors' mean exploration, which is all that the chart shows of it."""
        plain = {name.removeprefix("tally."): column for name, column in rows.items()}
        if "exploration" in plain:
            motors = plain["exploration"].T[: self.agent.motors.size]
            plain["exploration"] = sum(motors[1:], motors[0]) / len(motors)
        return plain

    def _take(self, track: str, rows: Rows) -> None:
        """Pass on rows whose steps are the agent's ages."""
        if track == "weights":
            self._weights_step = int(rows["step"][-1])
        if track == "totals":
            rows = dict(rows) | {k: rows[k] + self._carried[k] for k in TOTALS}
            self._latest = {name: rows[name][-1] for name in TOTALS}
            self.notice()
        self._emit(track, {**rows, "step": rows["step"] + self._born})

    def _emit(self, track: str, rows: Rows) -> None:
        for sink in self._sinks:
            sink(track, rows)

    def _status(self) -> tuple[dict[str, Any], bool]:
        return dict(self.agent.settings), getattr(self.agent, "learning", True)


def matrices_of(agent: Agent) -> dict[str, Array]:
    """An agent's live weight matrices, by name."""
    variables = _variables_of(agent).items()
    return {k: v for k, v in variables if k.split(".")[-1] == "weights" and v.ndim == 2}


def _variables_of(agent: Agent) -> dict[str, Array]:
    return agent.variables if isinstance(agent, CompiledAgent) else {}


def _excerpt_of(agent: Agent) -> Excerpt | None:
    name = next(iter(matrices_of(agent)), None)
    if name is None or not isinstance(agent, CompiledAgent):
        return None
    return Excerpt(agent.variables, name, agent.sensors.size)


def _halved(values: Array) -> Array:
    largest = np.finfo(np.float16).max
    halved: Array = np.clip(values, -largest, largest).astype(np.float16)
    return halved
