"""What `hebbsim compare` and `hebbsim tune` share."""

import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from hebbsim.cli.options import Settings
from hebbsim.errors import ParameterError
from hebbsim.runs.stopping import StopRequest

Steps = Annotated[
    str | None,
    typer.Option(
        metavar="N", help="Each life's length: 3000, 50k, 60s. [default: the body's own, else 50k]"
    ),
]
Episodes = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="Of each evaluation. [default: 10]")
]
Workers = Annotated[
    int | None,
    typer.Option(
        metavar="N", min=0, help="Processes; 0 runs it in this one. [default: every allowed core]"
    ),
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on Dask: a scheduler's address or its .json file."),
]


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def flat_settings(texts: Iterable[str] | None) -> dict[str, Any]:
    settings = Settings.parse(texts)
    return settings.agent | {f"env.{key}": value for key, value in settings.env.items()}


def flat_grid(texts: Iterable[str] | None) -> dict[str, list[Any]]:
    """`KEY=A,B,C`, or `KEY=[...]` in Python's syntax for values that hold commas."""
    grid = {}
    for text in texts or ():
        key, _, values = (part.strip() for part in text.partition("="))
        if not (key and values):
            raise ParameterError(f"expected KEY=A,B,..., not {text!r}")
        whole = _value(values)
        grid[key] = whole if isinstance(whole, list) else [*map(_value, values.split(","))]
    return grid


@contextmanager
def resumable(out: Path) -> Iterator[None]:
    """End at Ctrl-C or SIGTERM, with a word on how to go on."""
    with StopRequest() as stop:
        try:
            yield
        except KeyboardInterrupt:
            print(f"Stopped. {out} keeps what is done; the same command goes on.", file=sys.stderr)
            raise typer.Exit(128 + (stop.signal or signal.SIGINT)) from None


def _value(text: str) -> Any:
    return Settings.parse([f"value={text}"]).agent["value"]
