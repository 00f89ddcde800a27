"""A run's folder, and the files in it."""

import csv
import io
import json
import platform
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any, Self

import hebbsim
from hebbsim.agent import Agent
from hebbsim.errors import FileError
from hebbsim.files import write_text

CHECKPOINT = "checkpoint.npz"
CONFIG_VERSION = 1


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def checkpoint(self) -> Path:
        return self.path / CHECKPOINT

    @property
    def config(self) -> Path:
        return self.path / "config.json"

    @property
    def metrics(self) -> Path:
        return self.path / "metrics.csv"

    @property
    def curve(self) -> Path:
        return self.path / "learning-curve.png"

    @property
    def files(self) -> tuple[Path, ...]:
        return self.checkpoint, self.config, self.metrics, self.curve

    def clear(self) -> None:
        for file in self.files:
            file.unlink(missing_ok=True)

    @classmethod
    def claim(cls, path: Path, overwrite: bool = False) -> Self:
        """The folder at `path`, unless that would overwrite an earlier run unasked."""
        folder = cls(path)
        taken = FileError(
            f"{path} holds an earlier run; add --resume or --overwrite, or choose another --out"
        )
        if not overwrite and any(file.exists() for file in folder.files):
            raise taken
        try:
            path.mkdir(parents=True, exist_ok=True)
            folder.clear()
        except OSError as error:
            raise FileError(f"cannot write in {path}: {error.strerror}") from error
        try:
            folder.config.touch(exist_ok=False)  # of two runs that start together, one loses
        except FileExistsError:
            raise taken from None
        return folder

    @classmethod
    def claim_new(cls, parent: Path, *words: object) -> Self:
        """A new folder in `parent`, named after `words`, with a number if that name is taken."""
        name = "-".join(re.sub(r"\W+", "-", re.split(r"[:/\\]", str(w))[-1]) for w in words)
        for number in count(1):
            path = parent / (name if number == 1 else f"{name}-{number}")
            if not path.exists():
                try:
                    return cls.claim(path)
                except FileError:
                    if not cls(path).config.exists():
                        raise
        raise AssertionError

    def write_config(self, agent: Agent, steps: int, episodes: int) -> None:
        stack = agent.stack
        env = asdict(stack.recipe) if stack.recipe else {"id": str(stack.env)}
        libraries = {name: version(name) for name in ("numpy", "numba", "gymnasium")}
        config = {
            "format": "hebbsim run",
            "version": CONFIG_VERSION,
            "env": env | ({"constants": vars(stack.body.params)} if stack.body else {}),
            "agent": agent.name,
            "settings": agent.settings,
            "seed": agent.seed,
            "steps": steps,
            "dt": agent.dt,
            "changes": [str(change) for change in stack.changed.changes] if stack.changed else [],
            "evaluation_episodes": episodes,
            "versions": {"hebbsim": hebbsim.__version__, "python": platform.python_version()}
            | libraries,
            "platform": platform.platform(),
        }
        write_text(self.config, json.dumps(config, indent=2, default=repr) + "\n")

    def write_metrics(self, rows: Sequence[Mapping[str, Any]]) -> None:
        text = io.StringIO()
        writer = csv.DictWriter(text, rows[0].keys(), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        write_text(self.metrics, text.getvalue())
