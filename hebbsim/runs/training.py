"""Training with evaluations and checkpoints along the way, in a form that can be resumed."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from time import perf_counter
from typing import Any

from hebbsim.agent import Agent, Tally
from hebbsim.errors import DivergenceError, FileError, StepError
from hebbsim.evaluation import evaluate
from hebbsim.probes import Probe
from hebbsim.runs.folder import RunFolder
from hebbsim.runs.schedule import evaluation_steps
from hebbsim.runs.stopping import StopRequest

SAVE_INTERVAL = 60.0
"""The most seconds of work that a crash can lose."""


@dataclass
class History:
    """A run so far. It is kept in the checkpoint's notes, so the two cannot fall out of step."""

    steps: int
    episodes: int
    """Of each evaluation."""
    rows: list[dict[str, Any]] = field(default_factory=list)
    training_seconds: float = 0.0
    tally: dict[str, Any] = field(default_factory=dict)
    """The agent's tally at the last row."""
    files: dict[str, str] = field(default_factory=dict)
    """A hash of each of the user's own files that it last ran with."""

    @classmethod
    def of(cls, agent: Agent, path: object) -> "History":
        try:
            return cls(**agent.notes["run"])
        except (KeyError, TypeError):
            raise FileError(f"{path} was not written by `hebbsim train`") from None


@dataclass
class Training:
    agent: Agent
    folder: RunFolder
    history: History
    probes: Sequence[Probe] = ()

    def run(self, stop: StopRequest, report: Callable[[str], None]) -> None:
        """Train up to `history.steps`, calling `report` with the phase now and then.

        Raises `KeyboardInterrupt` at a stop request, with the checkpoint written.
        """
        agent, history, changed = self.agent, self.history, self.agent.stack.changed
        with stop.deferred():
            self.folder.write_config(agent, history.steps, history.episodes)
            self._save()
        report("compiling")
        agent.compile()
        times = [int(change.at or 0) for change in changed.changes] if changed else []
        evaluated = history.rows[-1]["step"] if history.rows else -1
        for step in evaluation_steps(history.steps, times):
            if step > evaluated and step >= agent.steps:
                while agent.steps < step:
                    with stop.deferred():
                        self._learn_for_a_while(step, stop, report)
                report("evaluating")
                self._add_row()
        with stop.deferred():
            self._save()
            self.folder.write_metrics(history.rows)

    def _learn_for_a_while(
        self, until: int, stop: StopRequest, report: Callable[[str], None]
    ) -> None:
        start = perf_counter()

        def pause() -> bool:
            report("learning")
            return stop.made or perf_counter() - start > SAVE_INTERVAL

        try:
            self.agent.learn(until - self.agent.steps, self.probes, pause)
        except DivergenceError as error:
            raise DivergenceError(
                f"{error}; the last good checkpoint is {self.folder.checkpoint}"
            ) from error
        except StepError:
            self._save()  # a refused step leaves the agent sound
            raise
        self.history.training_seconds += perf_counter() - start
        self._save()

    def _add_row(self) -> None:
        agent, history = self.agent, self.history
        score = evaluate(agent, episodes=history.episodes)
        tally = agent.tally
        since = tally.since(Tally(**history.tally))
        row = {
            "step": agent.steps,
            "seconds": round(agent.steps * agent.dt, 9),
            "frozen_tracking": score.tracking,
            "live_tracking": since.tracking,
            "frozen_return": score.mean_return,
            "live_return": since.mean_return,
            "episodes": tally.episodes,
            "training_seconds": history.training_seconds,
        }
        history.rows, history.tally = [*history.rows, row], tally._asdict()
        self.folder.write_metrics(history.rows)

    def _save(self) -> None:
        self.agent.notes["run"] = asdict(self.history)
        self.agent.save(self.folder.checkpoint)
