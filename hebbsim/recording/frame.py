"""The frame: all that is drawn of one life at one step, whether it is live or read from a file."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self, TypeAlias

import numpy as np

from hebbsim.body import BodyEnv, names_of, step_time
from hebbsim.catalog import Env
from hebbsim.recording.blocks import Rows
from hebbsim.spaces import Motors, Sensors

Sink: TypeAlias = Callable[[str, Rows], None]
"""Takes a track's name and its next rows."""

RECENT_STEPS = 150
TOTALS_EVERY = 10
TOTALS = ("scored", "on_target", "episodes", "returns")
STOPPED = "stopped"
"""The event of an agent that has diverged, or met some other error."""
_CURVE_POINTS = 256


@dataclass(frozen=True)
class Subject:
    """Whose life it is."""

    agent: str
    env: str
    dt: float
    sensors: list[str]
    motors: list[str]
    constants: dict[str, Any] = field(default_factory=dict)
    """The body's, if the env is one."""
    settings: dict[str, Any] = field(default_factory=dict)
    equations: list[str] = field(default_factory=list)
    feeds: list[int] = field(default_factory=list)
    """The sensor behind each input row of the `synapses` track, or -1."""

    @classmethod
    def of(cls, env: Env, agent: str, **more: Any) -> Self:
        inner = env.unwrapped
        return cls(
            agent,
            inner.spec.id if inner.spec else type(inner).__name__,
            step_time(env),
            list(names_of(env, "sensor", Sensors(env.observation_space).size)),
            list(names_of(env, "motor", Motors(env.action_space).size)),
            dict(vars(inner.params)) if isinstance(inner, BodyEnv) else {},
            **more,
        )


@dataclass(frozen=True)
class Event:
    """Something that was done after `step`, and how matters stood from then on."""

    step: int
    what: str
    seed: int | None = None
    born: int = 0
    """The step at which the present brain's age was 0."""
    conditions: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    """Those that differ from the subject's."""


@dataclass(frozen=True)
class Frame:
    subject: Subject
    step: int
    recent: Rows
    """The last `RECENT_STEPS` rows of the `steps` track. It is empty before the first step."""
    totals: Rows
    """The `totals` track so far, thinned."""
    synapses: Rows
    """The latest row of that track, if there is one; and so for `pictures`."""
    pictures: Rows
    events: Sequence[Event]


class Memory:
    """A sink that keeps just enough for the latest frame."""

    def __init__(self) -> None:
        self._tracks: dict[str, Rows] = {}
        self._events: list[Event] = []

    def __call__(self, track: str, rows: Rows) -> None:
        if track == "events":
            self._events = self._events + [Event(**fields) for fields in from_json(rows)]
        elif track == "totals":
            self._tracks[track] = thinned(joined([self._tracks.get(track, {}), rows]))
        elif track == "steps":
            both = [self._tracks.get(track, {}), sliced(rows, slice(-RECENT_STEPS, None))]
            self._tracks[track] = sliced(joined(both), slice(-RECENT_STEPS, None))
        elif track != "weights":
            self._tracks[track] = sliced(rows, slice(-1, None))

    def frame(self, subject: Subject, step: int) -> Frame:
        names = ("steps", "totals", "synapses", "pictures")
        recent, totals, synapses, pictures = (self._tracks.get(name, {}) for name in names)
        return Frame(subject, step, recent, totals, synapses, pictures, self._events)


def joined(batches: Sequence[Rows]) -> Rows:
    batches = [rows for rows in batches if rows]
    names = batches[0] if batches else ()
    return {name: np.concatenate([rows[name] for rows in batches]) for name in names}


def sliced(rows: Rows, chosen: Any) -> Rows:
    return {name: column[chosen] for name, column in rows.items()}


def thinned(totals: Rows) -> Rows:
    """The first row of each stretch of steps, and the last of all.

    Stretches double as the life grows, so thinning along the way ends as thinning once does.
    """
    if not totals:
        return totals
    steps = totals["step"]
    first, last = int(steps[0]), int(steps[-1])
    stride = TOTALS_EVERY << ((last - first) // (TOTALS_EVERY * _CURVE_POINTS)).bit_length()
    starts = np.searchsorted(steps, np.arange(first - first % stride, last + 1, stride))
    return sliced(totals, sorted({*starts.tolist(), len(steps) - 1}))


def one_row(step: int, **values: Any) -> Rows:
    return {name: np.array([value]) for name, value in {"step": step, **values}.items()}


def json_row(step: int, described: Subject | Event) -> Rows:
    return one_row(step, json=json.dumps(asdict(described), default=repr).encode())


def from_json(rows: Rows) -> list[Any]:
    return [json.loads(text) for text in rows.get("json", ())]
