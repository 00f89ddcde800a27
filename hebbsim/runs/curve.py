"""The picture of one run's learning curve."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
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
    figure = Figure(figsize=(8, 4.5), dpi=150, layout="constrained")
    axes = figure.subplots()
    _draw_scores(axes, rows, measure, unit)
    if tracked:
        axes.axhline(COMPETENT, color=_GUIDE, lw=1, ls=":", label=f"competent ({COMPETENT})")
        axes.set(ylim=(-0.03, 1.05), ylabel="tracking (share of steps on target)")
    else:
        axes.set(ylabel="return per episode")
    for step, label in changes.items():
        axes.axvline(step * unit, color=_CHANGE, lw=1.2, ls="--")
        place = {"xycoords": ("data", "axes fraction"), "textcoords": "offset points"}
        style: dict[str, Any] = {
            "color": _CHANGE,
            "rotation": 90,
            "ha": "right",
            "va": "bottom",
            **place,
        }
        axes.annotate(label, (step * unit, 0.03), (-3, 0), parse_math=False, **style)
    if rows[-1]["step"] > _LONG_LIFE and not changes:
        axes.set_xscale("symlog", linthresh=500 * unit)
    axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    axes.set_xlabel("experience (simulated seconds)" if tracked else "experience (steps)")
    axes.set_title(title, loc="left", fontweight="bold", parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.25)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    with replacing(path) as file:
        figure.savefig(file, format="png")


def _draw_scores(axes: Axes, rows: Rows, measure: str, unit: float) -> None:
    times = [row["step"] * unit for row in rows]
    frozen = [row[f"frozen_{measure}"] for row in rows]
    style: dict[str, Any] = {"color": _FROZEN, "lw": 2.2, "ms": 5, "clip_on": False, "zorder": 3}
    axes.plot(times, frozen, "o-", label="frozen (no learning, no noise)", **style)
    # A live figure covers the stretch since the row before.
    stretches = [
        (row[f"live_{measure}"], before["step"] * unit, row["step"] * unit)
        for before, row in pairwise(rows)
        if row[f"live_{measure}"] is not None
    ]
    if stretches:
        levels, starts, ends = zip(*stretches, strict=True)
        axes.hlines(levels, starts, ends, color=_LIVE, lw=3, label="live (while it explores)")
