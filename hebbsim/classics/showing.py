"""What the demos share: their result, their look, and the digits."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hebbsim.classics.model import Array
from hebbsim.errors import HebbsimError, missing

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, RED, GREY = "#0072B2", "#E69F00", "#D55E00", "#777777"


@dataclass(frozen=True)
class Finding:
    lines: list[str]
    """The result in words."""
    measures: dict[str, Any]
    """The numbers in those lines."""
    figure: Figure


def panels(title: str, layout: str, height: float = 4.2, **ratios: Any) -> tuple[Figure, Any]:
    """A figure, and its axes by their letters in `layout`."""
    figure = Figure(figsize=(12, height), dpi=120, layout="constrained")
    figure.suptitle(title, fontsize=15, fontweight="bold")
    axes = figure.subplot_mosaic(layout, **ratios)
    for each in axes.values():
        each.spines[["top", "right"]].set_visible(False)
    return figure, axes


def draw_tiles(
    axes: Axes, title: str, rows: dict[str, Array], cmap: str = "gray_r", vmin: float = 0
) -> None:
    """Each row is a stack of small images, named by its key."""
    tiles = np.array(list(rows.values()), float)
    tiles = np.pad(tiles, ((0, 0), (0, 0), (0, 1), (0, 1)), constant_values=np.nan)
    sheet = np.block([list(row) for row in tiles])
    sheet = np.pad(sheet, ((1, 0), (1, 0)), constant_values=np.nan)
    axes.imshow(sheet, cmap, vmin=vmin, vmax=1, interpolation="nearest")
    height = tiles.shape[2]
    axes.set(title=title, xticks=[], facecolor="#cfe0ec")
    axes.set_yticks(height * (np.arange(len(rows)) + 0.5), list(rows))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def draw_lines(
    axes: Axes, curves: Iterable[Any], colour: str, label: str = "", x: Any = None
) -> None:
    """One line for each seed, under one entry of the legend."""
    for index, curve in enumerate(curves):
        steps = np.arange(1, len(curve) + 1) if x is None else x
        axes.plot(steps, curve, color=colour, alpha=0.7, lw=1.6, label=None if index else label)


def spread(values: Iterable[float], form: str = ".1%") -> str:
    """The mean over seeds, and the range if there is one."""
    array = np.array(list(values))
    mean, low, high = (format(each, form) for each in (array.mean(), array.min(), array.max()))
    return mean if low == high else f"{mean} ({low} to {high})"


def digits() -> tuple[Array, Array]:
    """scikit-learn's 1,797 handwritten 8x8 digits, as rows of pixels in [0, 1], and labels."""
    try:
        from sklearn.datasets import load_digits
    except ImportError as error:
        raise HebbsimError(missing("scikit-learn, which has the digits,", "classics")) from error
    pixels, labels = load_digits(return_X_y=True)
    return pixels / 16, labels
