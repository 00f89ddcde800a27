"""The runs of a study, in one SQLite file. What was committed outlasts any kind of stop."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from hebbsim.errors import FileError
from hebbsim.studies.living import CRASHED, Run

NAME = "runs.sqlite"
VERSION = 1
_APPLICATION = 0x48454242
_SCHEMA = f"""
BEGIN;
CREATE TABLE notes (name TEXT PRIMARY KEY, json TEXT);
CREATE TABLE runs (
    cell TEXT, seed INTEGER, status TEXT, error TEXT, float64s BLOB, PRIMARY KEY (cell, seed)
);
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {VERSION};
COMMIT;
"""


class Store:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def note(self, name: str) -> Any:
        row = self._database.execute("SELECT json FROM notes WHERE name = ?", [name]).fetchone()
        return json.loads(row[0]) if row else None

    def set_note(self, name: str, value: Any) -> None:
        with self._database as database:
            database.execute("REPLACE INTO notes VALUES (?, ?)", [name, json.dumps(value)])

    def seeds(self, cell: str) -> set[int]:
        rows = self._database.execute("SELECT seed FROM runs WHERE cell = ?", [cell])
        return {seed for (seed,) in rows}

    def runs(self, cell: str, seeds: range) -> Iterator[Run]:
        rows = self._database.execute(
            "SELECT seed, status, error, float64s FROM runs "
            "WHERE cell = ? AND seed >= ? AND seed < ? ORDER BY seed",
            [cell, seeds.start, seeds.stop],
        )
        for seed, status, error, values in rows:
            yield Run.of(seed, np.frombuffer(values, "<f8"), status, error)

    def add(self, cell: str, runs: Iterable[Run]) -> None:
        rows = ((cell, *run[:3], run.values.astype("<f8").tobytes()) for run in runs)
        with self._database as database:
            database.executemany("REPLACE INTO runs VALUES (?, ?, ?, ?, ?)", rows)

    def keep_only(self, cells: Iterable[str]) -> None:
        with self._database as database:
            stored = {cell for (cell,) in database.execute("SELECT DISTINCT cell FROM runs")}
            database.executemany("DELETE FROM runs WHERE cell = ?", zip(stored - set(cells)))

    def forget_crashed(self) -> None:
        with self._database as database:
            database.execute("DELETE FROM runs WHERE status = ?", [CRASHED])


@contextmanager
def opened(folder: Path, writing: bool = False) -> Iterator[Store]:
    """The store in `folder`. A writer makes it if need be, and has it to itself until it ends."""
    path = folder / NAME
    if not writing and not path.is_file():
        raise FileError(f"{folder} holds no study: it has no {NAME}")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(f"cannot write in {folder}: {error.strerror}") from error
    try:
        with closing(sqlite3.connect(path, timeout=0.5)) as database:
            if writing:
                database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
                if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                    database.executescript(_SCHEMA)
            _check_format(database, path)
            yield Store(database)
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise FileError(f"{folder} is in use by a study that is still running") from error
        raise FileError(f"cannot use {path}: {error}") from error


def _check_format(database: sqlite3.Connection, path: Path) -> None:
    if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
        raise FileError(f"{path} was not written by hebbsim")
    if (found := database.execute("PRAGMA user_version").fetchone()[0]) != VERSION:
        raise FileError(f"{path} has version {found}, and this hebbsim reads version {VERSION}")
