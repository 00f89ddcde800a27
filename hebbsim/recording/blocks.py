"""The recording file: a signature, then blocks that are each whole in themselves.

Nothing is ever rewritten and there is no index, so a file that was cut short is still sound up
to its last whole block. docs/replays.md describes the bytes.
"""

import json
import math
import struct
import zlib
from collections.abc import Iterator, Mapping
from typing import Any, BinaryIO, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hebbsim.checkpoint import damaged
from hebbsim.errors import FileError
from hebbsim.files import PathLike

Rows: TypeAlias = Mapping[str, NDArray[Any]]
"""Named columns of one length. `step` is always among them, and never falls."""

MAGIC = b"\x89hebbsim recording\r\n"
VERSION = 1
SIGNATURE = MAGIC + struct.pack("<I", VERSION)
END = "end"
MAX_BYTES = 2**29
"""The most that one block may unpack to."""
_HEAD = struct.Struct("<8sIqqI")
_CHECK = struct.Struct("<I")


class Block(NamedTuple):
    track: str
    life: int
    first: int
    last: int
    size: int
    offset: int


def pack(life: int, track: str, rows: Rows) -> bytes:
    layout = [(name, column.dtype.str, column.shape) for name, column in rows.items()]
    parts = [json.dumps(layout).encode(), b"\n", *map(_differences, rows.values())]
    body = zlib.compress(b"".join(parts), 1)
    head = _HEAD.pack(track.encode(), life, rows["step"][0], rows["step"][-1], len(body))
    return head + _CHECK.pack(zlib.crc32(head)) + body


def scan(file: BinaryIO, path: PathLike) -> Iterator[Block]:
    """The file's whole blocks, from their heads alone."""
    _check_signature(file.read(len(SIGNATURE)), path)
    offset, end = len(SIGNATURE), file.seek(0, 2)
    while (start := offset + _HEAD.size + _CHECK.size) <= end:
        file.seek(offset)
        head, check = file.read(_HEAD.size), file.read(_CHECK.size)
        if _CHECK.pack(zlib.crc32(head)) != check:
            raise damaged(path, f"the block at byte {offset:,} fails its checksum")
        track, life, first, last, size = _HEAD.unpack(head)
        if (offset := start + size) <= end:
            yield Block(track.rstrip(b"\0").decode("latin-1"), life, first, last, size, start)


def unpack(file: BinaryIO, block: Block, path: PathLike) -> Rows:
    file.seek(block.offset)
    try:
        inflater = zlib.decompressobj()
        body = inflater.decompress(file.read(block.size), MAX_BYTES)
        if not inflater.eof:
            raise ValueError("it is cut short or too large")
        position = body.index(b"\n") + 1
        rows = {}
        for name, kind, shape in json.loads(body[:position]):
            if (dtype := np.dtype(kind)).kind not in "biufS":
                raise ValueError(f"{name} has the type {kind}")
            size = dtype.itemsize * math.prod(shape)
            planes = np.frombuffer(body, np.uint8, size, position).reshape(-1, shape[0])
            restored = np.ascontiguousarray(planes.cumsum(axis=1, dtype=np.uint8).T)
            rows[name] = restored.view(dtype).reshape(shape)
            position += size
        return rows
    except (zlib.error, ValueError, TypeError, IndexError, RecursionError) as error:
        raise damaged(path, f"the block at byte {block.offset:,} is unreadable: {error}") from error


def _differences(column: NDArray[Any]) -> bytes:
    """Each byte's change from row to row, with like bytes together: these compress far better."""
    planes = np.ascontiguousarray(column).reshape(len(column), -1).view(np.uint8).T.copy()
    planes[:, 1:] = planes[:, 1:] - planes[:, :-1]
    return planes.tobytes()


def _check_signature(signature: bytes, path: PathLike) -> None:
    if len(signature) < len(SIGNATURE) or not signature.startswith(MAGIC):
        hint = "; a checkpoint opens with `hebbsim live --load`" * signature.startswith(b"PK")
        raise FileError(f"{path} is not a hebbsim recording{hint}")
    if signature != SIGNATURE:
        raise FileError(
            f"{path} has format version {_CHECK.unpack(signature[len(MAGIC) :])[0]}, and this "
            f"hebbsim reads version {VERSION}; upgrade hebbsim"
        )
