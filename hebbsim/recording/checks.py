"""What a recording must hold to be drawn. Checksums catch damage, but not a wrong writer."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, get_args, get_origin

import numpy as np

from hebbsim.recording.blocks import Block, Rows
from hebbsim.recording.excerpt import MOST_NEURONS, MOST_SENSORS
from hebbsim.recording.frame import TOTALS, Event, Subject

Shapes = Mapping[str, tuple[int | None, ...]]
"""The shape of one row of each column. None stands for any length."""

_LAST_STEP = 2**53


def check_rows(rows: Rows, block: Block, subject: Subject | None) -> None:
    """Raise ValueError unless `rows` are what their track holds."""
    needed, optional = _columns(block.track, subject) if subject else ({"json": ()}, {})
    for name in {"step", *needed} - rows.keys():
        raise ValueError(f"it has no {name}")
    steps = rows["step"]
    if steps.dtype != "<i8" or steps.ndim != 1 or (steps[1:] < steps[:-1]).any():
        raise ValueError("its steps are not in order")
    if not 0 <= block.first == steps[0] <= steps[-1] == block.last < _LAST_STEP:
        raise ValueError("its steps are not those of its head")
    shapes = {**needed, **optional}
    for name, column in rows.items():
        shape = shapes.get(name, column.shape[1:])
        fits = len(shape) == column.ndim - 1 and all(
            wanted in (None, length) for wanted, length in zip(shape, column.shape[1:], strict=True)
        )
        if not fits or len(column) != len(steps) or (column.dtype.kind == "S") != (name == "json"):
            raise ValueError(f"its {name} is {column.dtype}{list(column.shape)}")
    if subject and block.track == "synapses":
        _check_synapses(rows, subject)


def checked_subject(values: Any) -> Subject:
    subject = Subject(**values)
    _check_types(subject)
    shown = set(range(min(len(subject.sensors), MOST_SENSORS)))
    if not (subject.sensors and subject.motors and 1e-12 <= subject.dt <= 1e12):
        raise ValueError("it has no sensors, motors or time step")
    if subject.feeds and set(subject.feeds) - {-1} != shown:
        raise ValueError("its feeds are not its sensors")
    return subject


def checked_event(values: Any) -> Event:
    event = Event(**values)
    _check_types(event)
    if not (0 <= event.step < _LAST_STEP and abs(event.born) < _LAST_STEP):
        raise ValueError(f"an event lies at step {event.step}")
    return event


def _columns(track: str, subject: Subject) -> tuple[Shapes, Shapes]:
    """Those that the track must have, and those that it may."""
    sensors, motors = (len(subject.sensors),), (len(subject.motors),)
    numbers: Shapes = dict.fromkeys(("episode_steps", "reward", "on_target"), ())
    firing: Shapes = {"firing": (None,)} if subject.feeds else {}
    tracks: dict[str, tuple[Shapes, Shapes]] = {
        "steps": (
            {**numbers, **firing, "next_observation": sensors, "command": motors},
            {"firing": (None,), "modulator": (), "gain": motors, "exploration": motors},
        ),
        "totals": (dict.fromkeys(TOTALS, ()), {"exploration": ()}),
        "synapses": ({"synapses": (None, None), "largest": ()}, {"alive": (None,)}),
        "pictures": ({"picture": (None, None, 3)}, {}),
        "events": ({"json": ()}, {}),
    }
    return tracks.get(track, ({}, {}))


def _check_synapses(rows: Rows, subject: Subject) -> None:
    synapses = rows["synapses"]
    _, inputs, neurons = synapses.shape
    whole = inputs == len(subject.feeds) + neurons or not subject.feeds
    alive = rows.get("alive", np.ones((1, neurons), bool))
    typed = synapses.dtype == np.int8 and alive.dtype == bool
    if not (typed and whole and neurons <= min(alive.shape[1], MOST_NEURONS)):
        raise ValueError("its synapses do not fit its network")


def _check_types(described: Subject | Event) -> None:
    for field in fields(described):
        value = getattr(described, field.name)
        declared: Any = field.type
        if get_origin(declared) is list:
            (kind,) = get_args(declared)
            fits = isinstance(value, list) and all(isinstance(each, kind) for each in value)
        else:
            kind = dict if get_origin(declared) is dict else declared
            fits = isinstance(value, int | float if kind is float else kind)
        if not fits:
            raise ValueError(f"its {field.name} is {value!r:.40}")
