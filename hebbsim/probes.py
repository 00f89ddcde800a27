"""Probes: an agent's variables, sampled at an interval into numpy arrays while it learns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hebbsim.compiled.memory import copy_bytes
from hebbsim.errors import ParameterError, unknown
from hebbsim.parameters import whole_number
from hebbsim.spaces import Array

MAX_BYTES = 2**32
"""The most that one probe may hold."""
_BATCH_BYTES = 2**23
TAP = np.dtype([(name, np.int64) for name in ("source", "target", "size", "every")])
NO_TAPS = np.zeros(0, TAP)


class Probe:
    """Samples of the named `agent.variables`, taken after each step that is a multiple of `every`.

    Pass it to `learn`. Then `probe["weights"]` has one row for each of `probe.steps`.
    To stream samples elsewhere, override `receive` and `check_room`.
    """

    def __init__(self, *names: str, every: int = 1) -> None:
        if not names or not all(isinstance(name, str) for name in names):
            raise ParameterError("a probe takes the names of variables: Probe('rates', every=10)")
        self.names = tuple(dict.fromkeys(names))
        self.every = whole_number("every", every, 1)
        self._batches: dict[str, list[Array]] = {name: [] for name in self.names}
        self._steps: list[Array] = []
        self._count = 0

    @property
    def steps(self) -> Array:
        """The agent's age, in steps, at each sample."""
        return _joined(self._steps, np.int64)

    def __getitem__(self, name: str) -> Array:
        if name not in self._batches:
            raise ParameterError(unknown("probed variable", name, self.names))
        return _joined(self._batches[name], np.float32)

    def check_room(self, steps: int, sample_bytes: int) -> None:
        """Refuse, before they start, `steps` more steps that would not fit."""
        needed = (self._count + steps // self.every) * sample_bytes
        if needed > MAX_BYTES:
            raise ParameterError(
                f"probing {', '.join(self.names)} would take {needed / 2**30:,.1f} GiB, and the "
                f"limit is {MAX_BYTES // 2**30}; raise `every`"
            )

    def receive(self, steps: Array, samples: dict[str, Array]) -> None:
        """Take one batch of samples. The arrays are the probe's to keep."""
        self._steps.append(steps)
        self._count += len(steps)
        for name, batch in samples.items():
            self._batches[name].append(batch)


class Taps:
    """The copying that probes ask for, as a table of addresses that a compiled loop works off."""

    def __init__(self, probes: Sequence[Probe], variables: Mapping[str, Array], steps: int) -> None:
        self._probes, self._variables = probes, variables
        self._batches: list[tuple[Array, dict[str, Array]]] = []
        self.most_steps = 2**62
        for probe in probes:
            for name in probe.names:
                if name not in variables:
                    raise ParameterError(unknown("variable", name, variables))
            sample_bytes = sum(variables[name].nbytes for name in probe.names)
            probe.check_room(steps, sample_bytes)
            fitting = max(1, _BATCH_BYTES // sample_bytes) * probe.every
            self.most_steps = min(self.most_steps, fitting)

    def open(self, age: int, steps: int) -> Array:
        """The table for the next `steps` steps of an agent that has lived `age`."""
        rows, self._batches = [], []
        for probe in self._probes:
            due = np.arange(age - age % probe.every + probe.every, age + steps + 1, probe.every)
            batch = {}
            for name in probe.names:
                source = self._variables[name]
                batch[name] = np.empty((len(due), *source.shape), source.dtype)
                rows.append(
                    (source.ctypes.data, batch[name].ctypes.data, source.nbytes, probe.every)
                )
            self._batches.append((due, batch))
        return np.array(rows, TAP)

    def deliver(self, age: int) -> None:
        """Hand each probe the samples that were taken, now that the agent has lived `age`."""
        for probe, (due, batch) in zip(self._probes, self._batches, strict=True):
            if taken := int(np.searchsorted(due, age, side="right")):
                whole = taken == len(due)  # a slice would keep the unused rows alive
                kept = {
                    name: rows if whole else rows[:taken].copy() for name, rows in batch.items()
                }
                probe.receive(due[:taken], kept)


def take_samples(taps: Any, age: int) -> None:
    for tap in taps:
        if age % tap["every"] == 0:
            copy_bytes(tap["target"], tap["source"], tap["size"])
            tap["target"] += tap["size"]


def _joined(batches: list[Array], empty_type: Any) -> Array:
    if len(batches) > 1:
        batches[:] = [np.concatenate(batches)]
    return batches[0] if batches else np.zeros(0, empty_type)
