"""What a study asks for. A study file and `Study(...)` take the same keys."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import product
from pathlib import Path
from typing import Any, Self

from hebbsim import catalog
from hebbsim.changes import Change
from hebbsim.errors import ParameterError, unknown
from hebbsim.files import PathLike
from hebbsim.parameters import Parameter, whole_number
from hebbsim.studies import documents
from hebbsim.studies.documents import anchored, as_list, as_table, as_text, at, flatten

VERSION = 1
MAX_CELLS = 1000
"""Of envs × agents × grid points × sets of changes."""
MAX_RUNS = 1_000_000
TUNING_SEEDS = 1_000_000
"""Seeds from here up are for tuning, and those below for reporting."""
_KEYS = {
    "env": ("name", "label", "settings", "grid", "steps", "competent"),
    "agent": ("name", "label", "settings", "grid", "envs"),
}


@dataclass(frozen=True)
class Entry:
    """One env or one agent, at one point of its grid."""

    place: str
    """Where the study names it, for error messages."""
    name: Any
    label: str
    settings: dict[str, Any]
    point: dict[str, Any]
    """Those of `settings` that come from the grid."""
    options: dict[str, Any]
    """The entry's other keys."""


@dataclass(frozen=True)
class Study:
    """Envs × agents × grids × changes × seeds.

    `Study("moth", ["hebbian", "backprop"], seeds=30, steps="120s", changes=["swap-sensors@60s"])`

    An env or agent is a name, or a dict with `name` and any of `label`, `settings` and `grid`.
    `changes` is a list that befalls every life, or a dict of such lists to be compared.
    """

    envs: Any
    agents: Any = "hebbian"
    seeds: int = 20
    first_seed: int = 0
    steps: int | str | None = None
    changes: Any = ()
    episodes: int = 10
    checkpoints: Sequence[int | str] | None = None
    title: str | None = None
    file: Path | None = field(default=None, kw_only=True)
    """The file that it was read from. Paths in the study start from that file's folder."""

    def __post_init__(self) -> None:
        with at(self.file):
            vars(self).update(
                seeds=whole_number("seeds", self.seeds, 1, MAX_RUNS),
                first_seed=whole_number("first_seed", self.first_seed),
                episodes=whole_number("episodes", self.episodes, 1, 10_000),
            )
            if self.title is not None:
                as_text("title", self.title)
            cells = len(self.pairs()) * len(self.conditions())
            _within("combinations", cells, MAX_CELLS)
            _within("runs", cells * self.seeds, MAX_RUNS)

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """The study in a TOML file."""
        table = documents.read_toml(path, VERSION)
        with at(path):
            as_table("a study", table, [each.name for each in fields(cls) if each.name != "file"])
            if "envs" not in table:
                raise ParameterError('a study needs envs, as in envs = ["moth"]')
        return cls(**table, file=Path(path))

    @property
    def seed_range(self) -> range:
        return range(self.first_seed, self.first_seed + self.seeds)

    def conditions(self) -> dict[str, list[Change]]:
        """Each set of changes, under its label."""
        if not isinstance(self.changes, Mapping):
            with at("changes"):
                changes = [Change.parse(each) for each in as_list(self.changes)]
            return {", ".join(map(str, changes)): changes}
        named = {}
        for label, listed in as_table("changes", self.changes).items():
            with at(f"changes.{label}"):
                named[as_text("a label", label)] = [Change.parse(each) for each in as_list(listed)]
        return named or {"": []}

    def pairs(self) -> list[tuple[Entry, Entry]]:
        """Each env with each agent that is to live in it."""
        envs, agents = self._entries("env", self.envs), self._entries("agent", self.agents)
        _require_distinct(envs)
        known = dict.fromkeys(name for env in envs for name in _names_of(env))
        for agent in agents:
            for name in as_list(agent.options.get("envs", [])):
                if not isinstance(name, str) or name not in known:
                    raise ParameterError(f"{agent.place}: {unknown('env', name, known)}")
        pairs = []
        for env in envs:
            living = [agent for agent in agents if _lives_in(agent, env)]
            if not living:
                raise ParameterError(f"{env.place}: no agent lives in it")
            _require_distinct(living)
            pairs += [(env, agent) for agent in living]
        return pairs

    def _entries(self, role: str, given: Any) -> list[Entry]:
        entries: list[Entry] = []
        for number, each in enumerate(as_list(given), 1):
            with at(place := f"{role} {number}"):
                entries += _expand(role, place, each)
            _within("combinations", len(entries), MAX_CELLS)
        if not entries:
            raise ParameterError(f"a study needs at least one {role}")
        if self.file:
            return [_with_paths_from(self.file.parent, entry) for entry in entries]
        return entries


def _expand(role: str, place: str, given: Any) -> Iterator[Entry]:
    table = as_table(role, given if isinstance(given, Mapping) else {"name": given}, _KEYS[role])
    if "name" not in table:
        raise ParameterError("it needs a name")
    name = table.pop("name")
    if not (role == "agent" and isinstance(name, type)):
        as_text("name", name)
    label = as_text("label", table.pop("label", short_name(name)))
    settings = flatten("settings", table.pop("settings", {}))
    grid = {key: as_list(each) for key, each in flatten("grid", table.pop("grid", {})).items()}
    for key, values in grid.items():
        if not values or key in settings:
            raise ParameterError(f"grid.{key} {'is in settings too' if values else 'is empty'}")
    if "competent" in table:
        Parameter(0.0).check("competent", table["competent"])
    _within("combinations", math.prod(map(len, grid.values())), MAX_CELLS)
    for chosen in product(*grid.values()):
        point = dict(zip(grid, chosen, strict=True))
        full = " ".join([label, *(f"{key}={short_name(value)}" for key, value in point.items())])
        full = documents.printable(full)
        yield Entry(f"{place} ({full})", name, full, settings | point, point, table | {"of": label})


def short_name(value: Any) -> str:
    """A name or a value as a label shows it: with no file's path, and a class by its name."""
    text = value.__name__ if isinstance(value, type) else str(value)
    if ".py:" not in text:
        return text
    family = text.partition(":")[0]
    return f"{family}:" * (family in catalog.AGENTS) + text.rpartition(":")[2]


def _with_paths_from(folder: Path, entry: Entry) -> Entry:
    family, colon, rest = entry.name.partition(":")
    own_rule = family in catalog.AGENTS
    name = family + colon + anchored(rest, folder) if own_rule else anchored(entry.name, folder)
    settings = {key: anchored(value, folder) for key, value in entry.settings.items()}
    if isinstance(preset := settings.get("preset"), str) and preset != "none":
        settings["preset"] = documents.local_path(preset, folder)
    return replace(entry, name=name, settings=settings)


def _names_of(env: Entry) -> tuple[str, ...]:
    return env.name, env.options["of"], env.label


def _lives_in(agent: Entry, env: Entry) -> bool:
    return any(name in _names_of(env) for name in as_list(agent.options.get("envs", env.label)))


def _require_distinct(entries: Sequence[Entry]) -> None:
    labels = set()
    for entry in entries:
        if entry.label in labels:
            raise ParameterError(f"{entry.place}: another has this label; give each its own")
        labels.add(entry.label)


def _within(what: str, count: int, most: int) -> None:
    if count > most:
        raise ParameterError(f"a study may have at most {most:,} {what}, not {count:,}")
