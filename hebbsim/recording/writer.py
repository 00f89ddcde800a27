"""Streams rows into a recording file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from time import monotonic

from hebbsim.errors import FileError
from hebbsim.files import PathLike
from hebbsim.recording import blocks
from hebbsim.recording.blocks import Rows
from hebbsim.recording.frame import Sink, Subject, joined, json_row, one_row, sliced

FLUSH_SECONDS = 1.0
BLOCK_BYTES = 2**19
"""Before compression. A seek unpacks a block or two."""


def check_free(path: PathLike, overwrite: bool) -> None:
    if not overwrite and Path(path).exists():
        raise FileError(f"{path} exists; choose another name, or add --overwrite (overwrite=True)")


class Writer:
    """Rows reach the file within about a second. After an error, it keeps what it has."""

    def __init__(self, path: PathLike, subjects: Sequence[Subject], overwrite: bool) -> None:
        check_free(path, overwrite)
        self.path, self.size = path, 0
        self._waiting: defaultdict[tuple[int, str], list[Rows]] = defaultdict(list)
        self._waiting_bytes: defaultdict[tuple[int, str], int] = defaultdict(int)
        self._flushed = monotonic()
        with self._explaining():
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            self._file = Path(path).open("wb" if overwrite else "xb")  # noqa: SIM115
        heads = (blocks.pack(n, "subject", json_row(0, each)) for n, each in enumerate(subjects))
        self._write(blocks.SIGNATURE + b"".join(heads))

    @property
    def closed(self) -> bool:
        return self._file.closed

    def sink(self, life: int) -> Sink:
        return partial(self._add, life)

    def flush_if_due(self) -> None:
        if monotonic() - self._flushed > FLUSH_SECONDS:
            self._flush()

    def close(self) -> None:
        if not self.closed:
            self._flush()
            self._write(blocks.pack(0, blocks.END, one_row(0)))
            self._file.close()

    def _add(self, life: int, track: str, rows: Rows) -> None:
        if self.closed:
            return
        key = life, track
        self._waiting[key].append(rows)
        self._waiting_bytes[key] += _size(rows)
        if self._waiting_bytes[key] >= BLOCK_BYTES:
            self._write_track(key)
        self.flush_if_due()

    def _flush(self) -> None:
        for key in list(self._waiting):
            self._write_track(key)
        self._flushed = monotonic()

    def _write_track(self, key: tuple[int, str]) -> None:
        rows = joined(self._waiting.pop(key))
        del self._waiting_bytes[key]
        count = len(rows["step"])
        length = -(-count // max(1, _size(rows) // BLOCK_BYTES))
        for start in range(0, count, length):
            self._write(blocks.pack(*key, sliced(rows, slice(start, start + length))))

    def _write(self, data: bytes) -> None:
        try:
            with self._explaining():
                self.size += self._file.write(data)
                self._file.flush()
        except BaseException:  # a block may be half written, so none can follow it
            self._waiting.clear()
            with suppress(OSError):
                self._file.close()
            raise

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise FileError(f"cannot write {self.path}: {error.strerror or error}") from error


def _size(rows: Rows) -> int:
    return sum(column.nbytes for column in rows.values())
