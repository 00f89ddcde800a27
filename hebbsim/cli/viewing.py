"""Options that `live` and `replay` share."""

import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from hebbsim.errors import ParameterError
from hebbsim.parameters import Parameter

WINDOW_SIZE = (1280, 720)
FOLDER = Path("runs", "live")

VideoFile = Annotated[
    Path | None,
    typer.Option("--video", metavar="OUT.mp4|OUT.gif", help="Write a film; no display is needed."),
]
Speed = Annotated[
    str, typer.Option(metavar="X", help="Simulated seconds a second, such as 0.25 or 8, or max.")
]
Size = Annotated[
    str | None, typer.Option(metavar="WxH", help="[default: 1280x720, and 960x540 for a GIF]")
]
Fps = Annotated[int, typer.Option(metavar="N", help="Frames a second of a film.")]
Folder = Annotated[
    Path, typer.Option("--out", metavar="DIR", help="Where keys save pictures and checkpoints.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files that exist.")]


def parse_speed(text: str) -> float:
    if text == "max":
        return math.inf
    try:
        number = float(text.removesuffix("x"))
    except ValueError:
        raise ParameterError(f"--speed takes a number or max, not {text!r}") from None
    return float(Parameter(1.0, least=0.001).check("--speed", number))


def parse_size(text: str | None) -> tuple[int, int] | None:
    from hebbsim.viewer.video import check_size

    if text is None:
        return None
    if not (match := re.fullmatch(r"(\d{1,9})[x×](\d{1,9})", text.lower())):
        raise ParameterError(f"--size takes WIDTHxHEIGHT, such as 1920x1080, not {text!r}")
    return check_size((int(match[1]), int(match[2])))


def filming(steps: list[int]) -> Iterable[int]:
    """`steps`, with a progress bar on standard error."""
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(steps, "filming", console=console, transient=True, disable=not console.is_terminal)
