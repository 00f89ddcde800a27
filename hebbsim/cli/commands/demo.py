"""`hebbsim demo`."""

from itertools import count
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated

import typer

from hebbsim.errors import FileError, ParameterError, unknown
from hebbsim.files import replacing

DEMOS = ("perceptron", "stripes", "backprop", "hopfield", "boltzmann", "autoencoder")
FORMATS = (".png", ".pdf", ".svg")


def command(
    name: Annotated[str, typer.Argument(metavar="NAME", help=f"{', '.join(DEMOS)}.")],
    seeds: Annotated[int, typer.Option(metavar="N", min=1, max=1000, help="How many.")] = 5,
    seed: Annotated[int, typer.Option(metavar="N", min=0, max=2**32, help="The first.")] = 0,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A .png, .pdf or .svg. [default: a new NAME.png]"),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the picture.")] = False,
) -> None:
    """Run an experiment with a classic learner, print its result and save a picture."""
    if name not in DEMOS:
        raise ParameterError(unknown("demo", name, DEMOS))
    if out is None:
        names = (Path(f"{name}-{n}.png" if n > 1 else f"{name}.png") for n in count(1))
        out = next(path for path in names if overwrite or not path.exists())
    if out.suffix.lower() not in FORMATS:
        raise ParameterError(f"--out must end in one of {', '.join(FORMATS)}, unlike {out}")
    if out.exists() and not overwrite:
        raise FileError(f"{out} exists; add --overwrite, or choose another --out")
    finding = resolve_name(f"hebbsim.classics.demo_{name}:run")(range(seed, seed + seeds))
    print(*finding.lines, sep="\n")
    with replacing(out) as file:
        finding.figure.savefig(file, format=out.suffix[1:].lower())
    print(f"Saved {out}")
