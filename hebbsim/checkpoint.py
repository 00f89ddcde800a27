"""The checkpoint file: an .npz of named arrays, with one JSON description. It holds no code."""

import json
import math
import zipfile
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

import hebbsim
from hebbsim.errors import DivergenceError, FileError
from hebbsim.files import PathLike, replacing
from hebbsim.spaces import Array

FORMAT = "hebbsim checkpoint"
VERSION = 1
MAX_BYTES = 2**32
_DESCRIPTION = "description"


@dataclass(frozen=True)
class Description:
    """All of a checkpoint that is not an array."""

    agent: str
    seed: int
    settings: dict[str, Any]
    """Every setting, defaults included, so that a later default changes nothing."""
    spaces: dict[str, Any]
    dt: float
    env: dict[str, Any]
    """The `Recipe` of the env. It is empty if the env cannot be made again from its id."""
    body: dict[str, Any]
    """The class and constants of the env, if it is a compiled body."""
    changes: list[Any]
    clock: int
    notes: dict[str, Any]


def write(path: PathLike, description: Description, arrays: Mapping[str, Array]) -> None:
    if name := _first_not_finite(arrays):
        raise DivergenceError(f"{path} is not written, because {name} is not finite")
    head = {"format": FORMAT, "version": VERSION, "hebbsim": hebbsim.__version__}
    try:
        text = json.dumps(head | asdict(description))
    except (TypeError, ValueError) as error:
        raise FileError(f"cannot write {path}: the notes must be JSON data ({error})") from error
    entries: dict[str, Any] = {_DESCRIPTION: np.frombuffer(text.encode(), np.uint8), **arrays}
    with replacing(path) as file:
        np.savez(file, **entries)


def read(path: PathLike) -> tuple[Description, dict[str, Array]]:
    try:
        with Path(path).open("rb") as file:
            arrays = _read_arrays(file, path)
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror or error}") from error
    description = _read_description(arrays.pop(_DESCRIPTION, np.zeros(0)), path)
    if name := _first_not_finite(arrays):
        raise damaged(path, f"{name} is not finite")
    return description, arrays


def check_fit(path: PathLike, stored: Mapping[str, Array], live: Mapping[str, Array]) -> None:
    """Refuse `stored` unless it has just the names, shapes and types of `live`."""
    for name in sorted(stored.keys() | live.keys()):
        found, needed = (
            f"{arrays[name].dtype}{list(arrays[name].shape)}" if name in arrays else "nothing"
            for arrays in (stored, live)
        )
        if found != needed:
            raise FileError(f"{path} does not fit: for {name} it has {found}, and needs {needed}")


def check_ranges(
    path: PathLike, stored: Mapping[str, Array], ranges: Mapping[str, tuple[Any, Any]]
) -> None:
    for name, (least, most) in ranges.items():
        if ((stored[name] < least) | (stored[name] > most)).any():
            raise damaged(path, f"{name} is out of range")


def damaged(path: PathLike, cause: object) -> FileError:
    return FileError(f"{path} is damaged: {' '.join(str(cause).split())[:200]}")


def _read_arrays(file: Any, path: PathLike) -> dict[str, Array]:
    if file.read(2) != b"PK":
        raise FileError(f"{path} is not a hebbsim checkpoint")
    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
            if f"{_DESCRIPTION}.npy" not in archive.namelist():
                raise FileError(f"{path} is not a hebbsim checkpoint")
            if sum(member.file_size for member in members) > MAX_BYTES:
                raise FileError(f"{path} holds over {MAX_BYTES // 2**30} GiB, which is the limit")
            return {
                member.filename.removesuffix(".npy"): _read_array(archive, member)
                for member in members
            }
    except FileError:
        raise
    except Exception as error:  # zipfile and numpy raise a dozen kinds at bad bytes
        cut = "File is not a zip file" in str(error)
        raise damaged(path, "its end is missing" if cut else error) from error


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Array:
    """numpy's own reader would allocate whatever shape the header claims."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{member.filename} is compressed in a way that has no bound")
    with archive.open(member) as stream:
        if np.lib.format.read_magic(stream) != (1, 0):
            raise ValueError(f"{member.filename} is not a plain array")
        shape, by_columns, dtype = np.lib.format.read_array_header_1_0(stream)
        size = member.file_size - stream.tell()
        if dtype.hasobject or size != dtype.itemsize * math.prod(shape):
            raise ValueError(f"{member.filename} does not hold the {dtype}{list(shape)} it names")
        values = np.frombuffer(stream.read(size), dtype)
    return values.reshape(shape, order="F" if by_columns else "C").copy()


def _read_description(encoded: Array, path: PathLike) -> Description:
    try:
        stored = json.loads(encoded.tobytes())
    except (ValueError, RecursionError):
        stored = None
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise FileError(f"{path} is not a hebbsim checkpoint")
    if stored.get("version") != VERSION:
        raise FileError(
            f"{path} has format version {stored.get('version')!r}, and this hebbsim reads "
            f"version {VERSION}; upgrade hebbsim"
        )
    for field in fields(Description):
        kind: Any = getattr(field.type, "__origin__", field.type)
        if not isinstance(stored.get(field.name), kind):
            raise damaged(path, f"its description has no {field.name}")
    return Description(**{field.name: stored[field.name] for field in fields(Description)})


def _first_not_finite(arrays: Mapping[str, Array]) -> str | None:
    floats = ((name, values) for name, values in arrays.items() if values.dtype.kind == "f")
    return next((name for name, values in floats if not np.isfinite(values).all()), None)
