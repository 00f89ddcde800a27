"""The recording file: a signature, then blocks that are each whole in themselves.

Nothing is ever rewritten and there is no index, so a file that was cut short is still sound up
to its last whole block. docs/replays.md describes the bytes.
"""

import json
import math
import re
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
UNREADABLE = (zlib.error, ValueError, TypeError, RecursionError)
_LINE_BYTES = 2**15
"""The longest that a block's list of columns may be."""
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
    rows = {name: column for name, column in rows.items() if column.size}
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


def sizes(file: BinaryIO, block: Block) -> dict[str, int]:
    """The bytes that each column would unpack to. Only the start of the block is inflated."""
    file.seek(block.offset)
    return {name: size for name, _, _, size in _layout(file.read(min(block.size, _LINE_BYTES)))[0]}


def unpack(file: BinaryIO, block: Block) -> Rows:
    """Raises one of `UNREADABLE` if the block is not sound."""
    file.seek(block.offset)
    packed = file.read(block.size)
    columns, position = _layout(packed)
    inflater, whole = zlib.decompressobj(), position + sum(size for *_, size in columns)
    body = inflater.decompress(packed, whole + 1)
    if not inflater.eof or len(body) != whole:
        raise ValueError("it is not as long as its columns")
    rows = {}
    for name, dtype, shape, size in columns:
        planes = np.frombuffer(body, np.uint8, size, position).reshape(-1, shape[0])
        restored = np.ascontiguousarray(planes.cumsum(axis=1, dtype=np.uint8).T)
        rows[name] = restored.view(dtype).reshape(shape)
        position += size
    return rows


def _layout(packed: bytes) -> tuple[list[tuple[str, np.dtype[Any], list[int], int]], int]:
    """Each column's name, type, shape and bytes, and where the first column starts."""
    line = zlib.decompressobj().decompress(packed, _LINE_BYTES).partition(b"\n")[0]
    columns = []
    for name, kind, shape in json.loads(line):
        if not (isinstance(name, str) and re.fullmatch(r"[<>|]([biuf][1248]|S[1-9]\d*)", kind)):
            raise ValueError(f"{name} has the type {kind}")
        if not shape or not all(type(length) is int and length > 0 for length in shape):
            raise ValueError(f"{name} has the shape {shape}")
        columns.append((name, dtype := np.dtype(kind), shape, dtype.itemsize * math.prod(shape)))
    if sum(size for *_, size in columns) > MAX_BYTES:
        raise ValueError(f"it holds over {MAX_BYTES // 2**20} MiB, which is the limit")
    return columns, len(line) + 1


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
