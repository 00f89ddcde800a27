"""Preset files: the settings that `hebbsim tune` found, for the other commands to read."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hebbsim import catalog
from hebbsim.errors import ParameterError
from hebbsim.files import PathLike, write_text
from hebbsim.studies.documents import as_table, at, flatten, read_toml, split

VERSION = 1


def over_presets(
    agent: str, env: str, settings: Mapping[str, Any], env_kwargs: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """An agent's settings and its env's arguments, with presets wherever they are silent.

    The setting `preset` names a file, which lies over the built-in preset, or is "none".
    """
    own = dict(settings)
    preset = own.pop("preset", None)
    if not isinstance(preset, str | Path | None):
        raise ParameterError(f'preset must be a file or "none", not {preset!r}')
    built_in = ({}, {}) if preset == "none" else catalog.preset(agent, env)
    tuned = ({}, {}) if preset in (None, "none") else read_preset(str(preset))
    return built_in[0] | tuned[0] | own, built_in[1] | tuned[1] | dict(env_kwargs)


def read_preset(path: PathLike) -> tuple[dict[str, Any], dict[str, Any]]:
    """The agent's settings and the env's keyword arguments in a preset file."""
    table = read_toml(path, VERSION)
    with at(path):
        as_table("a preset", table, ("settings", "tuning"))
        settings, env_kwargs = split(flatten("settings", table.get("settings", {})))
        if ".py:" in str(settings.get("rule")):
            raise ParameterError("a preset runs no code; name the rule yourself, in the agent")
    return settings, env_kwargs


def write_preset(path: Path, settings: Mapping[str, Any], tuning: Mapping[str, Any]) -> None:
    """`settings` are flat. `tuning` says where they came from, and is only for people to read."""
    lines = [f"version = {VERSION}"]
    for title, table in (("settings", settings), ("tuning", tuning)):
        lines += ["", f"[{title}]", *(f"{key} = {_toml(value)}" for key, value in table.items())]
    write_text(path, "\n".join(lines) + "\n")


def _toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{_toml(key)} = {_toml(each)}' for key, each in value.items())}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
