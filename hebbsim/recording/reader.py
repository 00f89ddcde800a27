"""Opens a recording. Only the blocks that are asked for are read."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from operator import attrgetter
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, BinaryIO

import numpy as np

from hebbsim.checkpoint import damaged
from hebbsim.errors import FileError, ParameterError, unknown
from hebbsim.files import PathLike
from hebbsim.recording import blocks, checks
from hebbsim.recording.blocks import Block, Rows
from hebbsim.recording.frame import (
    RECENT_STEPS,
    Frame,
    from_json,
    joined,
    sliced,
    thinned,
)
from hebbsim.spaces import Array

TRACKS = ("steps", "totals", "weights", "synapses", "pictures", "events")
MAX_BYTES = 2**32
"""The most that one call may load."""
_FIRST, _LAST = attrgetter("first"), attrgetter("last")


class Recording:
    """A recording file, with one `Life` for each agent in it.

    `complete` is False if its writer never closed it: it is still running, or was cut off.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = path
        lives: defaultdict[int, defaultdict[str, list[Block]]] = defaultdict(
            lambda: defaultdict(list)
        )
        with _opened(path) as file:
            for block in blocks.scan(file, path):
                track = lives[block.life][block.track]
                if not (track[-1].last if track else 0) <= block.first <= block.last:
                    raise damaged(path, f"the block at byte {block.offset:,} is out of order")
                track.append(block)
        self.complete = bool(lives[0][blocks.END])
        if not any(tracks["steps"] for tracks in lives.values()):
            raise FileError(f"{path} holds no steps: the recording ended before it began")
        self.lives = [Life(path, lives[number]) for number in sorted(lives)]
        self.first = min(life.first for life in self.lives if life.names)
        self.last = max(life.last for life in self.lives)
        self.dt = self.lives[0].subject.dt

    def frames(self, step: int) -> list[Frame]:
        return [life.frame(step) for life in self.lives]

    def video(self, path: PathLike | None = None, **options: Any) -> Any:
        """Film the recording as MP4 or GIF. A notebook shows the result.

        The options are `start`, `stop`, `speed`, `size`, `fps` and `overwrite`.
        """
        return resolve_name("hebbsim.viewer.video:film_recording")(self, path, **options)

    def __repr__(self) -> str:
        agents = ", ".join(life.subject.agent for life in self.lives)
        return f"<Recording of {agents} on {self.lives[0].subject.env}, to step {self.last:,}>"


class Life:
    """One agent's part. `life["reward"]` has one row for each of `life.steps`."""

    def __init__(self, path: PathLike, tracks: defaultdict[str, list[Block]]) -> None:
        self._path, self._tracks = path, tracks
        self._block = lru_cache(maxsize=8)(self._unpack)
        steps = tracks["steps"]
        self.first, self.last = (steps[0].first, steps[-1].last) if steps else (0, 0)
        try:
            self.subject = checks.checked_subject(from_json(self._whole("subject"))[0])
            self.events = list(map(checks.checked_event, from_json(self._whole("events"))))
        except (LookupError, *blocks.UNREADABLE) as error:
            raise damaged(path, f"its description is unreadable: {error}") from error

    @property
    def names(self) -> list[str]:
        """What was recorded at every step."""
        return list(self.read("steps", self.first, self.first))

    @property
    def steps(self) -> Array:
        return self["step"]

    def __getitem__(self, name: str) -> Array:
        if name not in self.names:
            hint = '; read("weights") has them' if name == "weights" else ""
            raise ParameterError(f"{unknown('recorded variable', name, self.names)}{hint}")
        found = self._within_limit(self._tracks["steps"], name)
        columns = ({k: v for k, v in self._unpack(each).items() if k == name} for each in found)
        return self._joined(list(columns))[name]

    def read(self, track: str = "steps", first: int = 0, last: int = 2**62) -> Rows:
        """A track's columns from step `first` to step `last`, both included."""
        if track not in TRACKS:
            raise ParameterError(unknown("track", track, TRACKS))
        found = self._tracks[track]
        chosen = found[bisect_left(found, first, key=_LAST) : bisect_right(found, last, key=_FIRST)]
        parts = (self._block(block) for block in self._within_limit(chosen))
        return self._joined([_between(rows, first, last) for rows in parts])

    def frame(self, step: int) -> Frame:
        """What the live lab showed at `step`."""
        latest = self._latest("steps", step)  # earlier than `step` if the agent had stopped
        lived = int(latest["step"][0]) if latest else step
        return Frame(
            self.subject,
            lived,
            self.read("steps", lived - RECENT_STEPS + 1, lived),
            thinned(_between(self._totals, 0, step)),
            self._latest("synapses", step),
            self._latest("pictures", step),
            self.events[: bisect_right(self.events, step, key=attrgetter("step"))],
        )

    @cached_property
    def _totals(self) -> Rows:
        return self._whole("totals")

    def _whole(self, track: str) -> Rows:
        return self._joined(list(map(self._unpack, self._within_limit(self._tracks[track]))))

    def _within_limit(self, chosen: list[Block], name: str | None = None) -> list[Block]:
        """`chosen`, unless all their columns, or the one called `name`, are too much to load."""
        total = 0
        for block in chosen * (len(chosen) * blocks.MAX_BYTES > MAX_BYTES):
            with self._reading(block) as file:
                total += sum(v for k, v in blocks.sizes(file, block).items() if name in (k, None))
        if total > MAX_BYTES:
            raise FileError(
                f"that part of {self._path} holds {total / 2**30:,.1f} GiB, and the limit is "
                f"{MAX_BYTES // 2**30}; take it in stretches, with read(track, first, last)"
            )
        return chosen

    def _joined(self, parts: list[Rows]) -> Rows:
        try:
            return joined(parts)
        except (KeyError, ValueError) as error:
            raise damaged(self._path, f"its blocks have different columns: {error}") from error

    def _latest(self, track: str, step: int) -> Rows:
        found = self._tracks[track]
        begun = bisect_right(found, step, key=_FIRST)
        rows = _between(self._block(found[begun - 1]), 0, step) if begun else {}
        return sliced(rows, slice(-1, None))

    def _unpack(self, block: Block) -> Rows:
        with self._reading(block) as file:
            rows = blocks.unpack(file, block)
            checks.check_rows(rows, block, None if block.track == "subject" else self.subject)
        return rows

    @contextmanager
    def _reading(self, block: Block) -> Iterator[BinaryIO]:
        try:
            with _opened(self._path) as file:
                yield file
        except blocks.UNREADABLE as error:
            cause = f"the block at byte {block.offset:,} is unreadable: {error}"
            raise damaged(self._path, cause) from error


def _between(rows: Rows, first: int, last: int) -> Rows:
    start, stop = np.searchsorted(rows.get("step", ()), (first, last + 1))
    return sliced(rows, slice(start, stop)) if stop > start else {}


@contextmanager
def _opened(path: PathLike) -> Iterator[BinaryIO]:
    try:
        with Path(path).open("rb") as file:
            yield file
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror or error}") from error
