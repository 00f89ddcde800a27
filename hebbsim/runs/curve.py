"""The picture of one run's learning curve."""

from collections.abc import Container, Mapping, Sequence
from itertools import pairwise
from math import nan
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import StrMethodFormatter

from hebbsim.evaluation import COMPETENT
from hebbsim.files import replacing

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
_FROZEN, _LIVE, _CHANGE, _GUIDE = "#0072B2", "#E69F00", "#D55E00", "#777777"
_LONG_LIFE = 50_000

Rows = Sequence[Mapping[str, Any]]


def draw_curve(path: Path, title: str, rows: Rows, changes: Mapping[int, str], dt: float) -> None:
    """Tracking by simulated time or, where nothing is on or off target, return by step."""
    tracked = rows[-1]["frozen_tracking"] is not None
    measure, unit = ("tracking", dt) if tracked else ("return", 1)
    figure = Figure(
        figsize=(8, 4.5), dpi=150, layout=ConstrainedLayoutEngine(h_pad=0.1, w_pad=0.12)
    )
    axes = figure.subplots()
    _draw_frozen(axes, rows, measure, unit, changes)
    _draw_live(axes, rows, measure, unit)
    if tracked:
        axes.axhline(COMPETENT, color=_GUIDE, lw=1, ls=":", label=f"competent ({COMPETENT})")
        axes.set(ylim=(0, 1.04), ylabel="tracking (share of steps on target)")
    else:
        axes.set(ylabel="return per episode")
    _draw_changes(axes, changes, unit, rows[-1]["step"])
    if rows[-1]["step"] > _LONG_LIFE and not changes:
        axes.set_xscale("symlog", linthresh=500 * unit)
    axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    axes.set_xlabel("experience (simulated seconds)" if tracked else "experience (steps)")
    axes.set_title(title, loc="left", fontweight="bold", pad=20 if changes else 8, parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.25)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    with replacing(path) as file:
        figure.savefig(file, format="png")


def _draw_frozen(axes: Axes, rows: Rows, measure: str, unit: float, breaks: Container[int]) -> None:
    """The line is broken at each change, which is a fall and no part of learning."""
    points: list[tuple[float, float]] = []
    for row in rows:
        points += [(nan, nan)] * (row["step"] in breaks)
        points.append((row["step"] * unit, row[f"frozen_{measure}"]))
    style: dict[str, Any] = {"color": _FROZEN, "lw": 2.2, "ms": 5, "clip_on": False, "zorder": 3}
    axes.plot(*zip(*points, strict=True), "o-", label="frozen (no learning, no noise)", **style)


def _draw_live(axes: Axes, rows: Rows, measure: str, unit: float) -> None:
    """A live figure covers the stretch since the row before. A share also fills its height."""
    stretches = [
        (row[f"live_{measure}"], before["step"] * unit, row["step"] * unit)
        for before, row in pairwise(rows)
        if row[f"live_{measure}"] is not None
    ]
    if stretches:
        levels, starts, ends = zip(*stretches, strict=True)
        label = "live (while it explores)"
        axes.hlines(levels, starts, ends, color=_LIVE, lw=2.2, label=label, clip_on=False)
    for level, start, end in stretches * (measure == "tracking"):
        axes.fill_between((start, end), level, color=_LIVE, alpha=0.14, lw=0, antialiased=False)


def _draw_changes(axes: Axes, changes: Mapping[int, str], unit: float, last: int) -> None:
    """Names stand above the plot, or along their lines where they would run into each other."""
    crowded = any(after - before < 0.2 * last for before, after in pairwise(sorted(changes)))
    style: dict[str, Any] = {"color": _CHANGE, "va": "bottom", "parse_math": False}
    style |= {"ha": "right", "rotation": 90} if crowded else {"ha": "center"}
    for step, label in changes.items():
        axes.axvline(step * unit, color=_CHANGE, lw=1.2, ls="--")
        place = (step * unit, 0.03 if crowded else 1.01)
        axes.text(*place, label, transform=axes.get_xaxis_transform(), **style)
