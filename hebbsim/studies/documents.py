"""Reading the TOML files that people write, with errors that say where the fault lies."""

import codecs
import tomllib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hebbsim.errors import FileError, HebbsimError, ParameterError, unknown
from hebbsim.files import PathLike

MAX_BYTES = 1_000_000


@contextmanager
def at(place: object) -> Iterator[None]:
    """Put `place`, if there is one, before the message of any error of ours."""
    try:
        yield
    except HebbsimError as error:
        if not place:
            raise
        raise type(error)(printable(f"{place}: {error}")) from error


def printable(text: str) -> str:
    """`text` on one line, with any control character written as its escape."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def read_toml(path: PathLike, version: int) -> dict[str, Any]:
    """The table in a file, however an editor saved it, less its `version` key."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}") from error
    if len(content) > MAX_BYTES:
        raise FileError(f"{path} is larger than {MAX_BYTES:,} bytes")
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        table = tomllib.loads(content.decode("utf-16" if wide else "utf-8-sig"))
    except UnicodeDecodeError as error:
        raise FileError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        about_escapes = "'\\'" in str(error) or "hex value" in str(error)
        hint = "; write a path with / or in 'single quotes'" if about_escapes else ""
        raise ParameterError(f"{path}: {error}{hint}") from error
    if (found := table.pop("version", version)) != version:
        raise FileError(f"{path} has version {found!r}, and this hebbsim reads version {version}")
    return table


def as_table(name: str, value: Any, keys: Collection[str] | None = None) -> dict[str, Any]:
    """`value`, checked to be a table, and to have no keys but `keys` if they are given."""
    if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
        raise ParameterError(f"{name} must be a table of names and values, not {value!r:.80}")
    for key in value:
        if keys is not None and key not in keys:
            raise ParameterError(unknown("key", key, keys))
    return dict(value)


def as_list(value: Any) -> list[Any]:
    """A list, where one item alone may stand for a list of one."""
    several = isinstance(value, Collection) and not isinstance(value, str | Mapping)
    return list(value) if several else [value]


def as_text(name: str, value: Any) -> str:
    if not isinstance(value, str) or not value.strip() or not value.isprintable():
        raise ParameterError(f"{name} must be one line of text, not {value!r:.80}")
    return value


def flatten(name: str, value: Any) -> dict[str, Any]:
    """Settings as `--set` names them: TOML reads `env.reward = …` as a table called `env`."""
    settings = as_table(name, value)
    of_env = as_table(f"{name}.env", settings.pop("env", {}))
    return settings | {f"env.{key}": each for key, each in of_env.items()}


def split(settings: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The agent's share of flat settings, and the env's."""
    own = {key: value for key, value in settings.items() if not key.startswith("env.")}
    return own, {key.removeprefix("env."): settings[key] for key in settings if key not in own}


def anchored(reference: Any, folder: Path) -> Any:
    """`file.py:Name` with its path taken from `folder`. Anything else is left as it is."""
    if not (isinstance(reference, str) and ".py:" in reference):
        return reference
    location, _, name = reference.rpartition(":")
    return f"{local_path(location, folder)}:{name}"


def local_path(location: str, folder: Path) -> Path:
    """A path that a file in `folder` names, with either kind of slash."""
    try:
        return folder / Path(as_text("a path", location).replace("\\", "/")).expanduser()
    except RuntimeError as error:
        raise ParameterError(f"{location} starts in a home folder that is unknown") from error
