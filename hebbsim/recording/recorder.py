"""Records an agent of ours while it learns, with its network and all that is done to it."""

from collections.abc import Callable
from typing import Self

from hebbsim.agent import Agent
from hebbsim.durations import to_steps
from hebbsim.files import PathLike
from hebbsim.probes import Probe
from hebbsim.recording.watcher import Watcher, matrices_of, subject_of
from hebbsim.recording.writer import Writer

_WEIGHT_STEPS = 250
_WEIGHT_BYTES_A_STEP = 32


def weights_interval(agent: Agent) -> int:
    """The steps between whole weight matrices at which they stay a small part of the file."""
    size = sum(matrix.nbytes for matrix in matrices_of(agent).values())
    return _WEIGHT_STEPS * (1 + size // (_WEIGHT_STEPS * _WEIGHT_BYTES_A_STEP))


class Recorder:
    """Records `agent` in the file `path`, until it is closed.

    Call `recorder.learn(steps)`, or pass `recorder.probes` to the agent's own `learn`.
    """

    def __init__(
        self,
        agent: Agent,
        path: PathLike,
        weights_every: int | str | None = None,
        overwrite: bool = False,
    ) -> None:
        every = weights_interval(agent) if weights_every is None else weights_every
        every = to_steps("weights_every", every, agent.dt, least=1)
        self._writer = Writer(path, [subject_of(agent)], overwrite)
        self._watcher = Watcher(agent, [self._writer.sink(0)], agent.steps, every)
        self.probes: list[Probe] = self._watcher.probes

    def learn(self, steps: int | str, stop: Callable[[], bool] | None = None) -> Self:
        self._watcher.agent.learn(steps, self.probes, stop)
        self._watcher.catch_up()
        return self

    def note(self, what: str) -> None:
        """Mark the present step with a few words, which the replay shows."""
        self._watcher.note(str(what))

    def close(self) -> None:
        self._watcher.catch_up()
        self._watcher.take_weights()
        self._writer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
