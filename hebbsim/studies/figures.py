"""The figures of one panel: the agents that met one env and one set of changes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from hebbsim.studies import measures
from hebbsim.studies.curves import Curves
from hebbsim.studies.measures import Estimate

MOST_AGENTS = 12
"""A figure of more shows the first agent and the best of the rest."""
# Okabe and Ito's palette, which colour-blind readers can tell apart. Markers serve in grey print.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#222222")
_MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
_GUIDE = "#666666"
_LONG_LIFE = 20_000
_AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}

Panel = Sequence[Curves]
Styles = Mapping[str, dict[str, Any]]


def styles_for(panels: Sequence[Panel]) -> Styles:
    """An agent looks the same in every figure of a study."""
    agents = dict.fromkeys(curves.cell.agent for panel in panels for curves in _shown(panel))
    dashes = (dash for dash in cycle(("-", "--", "-.")) for _ in _COLOURS)
    looks = zip(agents, cycle(_COLOURS), cycle(_MARKERS), dashes)
    return {agent: {"color": c, "marker": m, "ls": ls} for agent, c, m, ls in looks}


def draw(panel: Panel, styles: Styles) -> Iterator[tuple[str, str, Figure]]:
    """Each figure's kind, its caption, and the figure."""
    shown, first = _shown(panel), panel[0]
    seeds = f"{len(first.seeds):,} seed{'s' * (len(first.seeds) > 1)}"
    iqm = f"Interquartile mean of {seeds}, with a 95% bootstrap band"
    kinds: dict[str, tuple[Callable[[Axes, Panel, Styles], None], str]] = {
        "learning": (_learning, f"{iqm}."),
        "wall-clock": (_wall_clock, f"{iqm}. Compiling and evaluation are not timed."),
    }
    if first.threshold is not None:
        reach = f"frozen {first.measure} of {first.threshold:g} or more"
        kinds["competent"] = _competent, f"Share of {seeds} with {reach}, and a 95% Wilson band."
    if len(panel) > 1:
        kinds["improvement"] = _improvement, f"At the end, over {seeds}; 95% bootstrap intervals."
    for kind, (fill, caption) in kinds.items():
        if len(shown) < len(panel):
            caption += f" Of {len(panel)} agents, the first and the {len(shown) - 1} best others."
        figure = Figure(figsize=(6.4, 4), dpi=200, layout="constrained")
        axes = figure.subplots()
        axes.set_title(_cut(first.cell.panel_title, 60), loc="left", weight="bold", **_AS_TEXT)
        axes.spines[["top", "right"]].set_visible(False)
        fill(axes, shown, styles)
        yield kind, caption, figure


def _shown(panel: Panel) -> Panel:
    ranked = sorted(panel[1:], key=lambda each: -measures.interquartile_mean(each.scores).mean())
    best = set(ranked[: MOST_AGENTS - 1])
    return [panel[0], *(curves for curves in panel if curves in best)]


def _learning(axes: Axes, panel: Panel, styles: Styles) -> None:
    for curves in reversed(panel):  # the first agent lies on top
        _curve(axes, *_by_experience(curves, curves.iqm), styles[curves.cell.agent])
    _score_axis(axes, panel[0])
    _experience_axis(axes, panel[0])
    _legend(axes, panel, styles)


def _competent(axes: Axes, panel: Panel, styles: Styles) -> None:
    for curves in reversed(panel):
        assert curves.share_competent
        _curve(axes, *_by_experience(curves, curves.share_competent), styles[curves.cell.agent])
    axes.axhline(0.5, color=_GUIDE, lw=0.8, ls=":")
    axes.set(ylim=(-0.03, 1.04), ylabel="seeds competent")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    _experience_axis(axes, panel[0])
    _legend(axes, panel, styles)


def _wall_clock(axes: Axes, panel: Panel, styles: Styles) -> None:
    """Up to the first change: agents meet it at different times, so nothing after it compares."""
    first = panel[0]
    until = min(first.cell.events, default=np.inf)
    for curves in reversed(panel):
        cost = curves.cost()
        kept = (cost > 0) & (curves.steps < until)
        band = Estimate(*(part[kept] for part in curves.iqm))
        _curve(axes, cost[kept], band, styles[curves.cell.agent])
    if axes.dataLim.x1 > 0:
        axes.set_xscale("log")
    before = ", before the change" * bool(first.cell.events)
    axes.set_xlabel(f"wall-clock time in learning{before} (s, median)")
    _score_axis(axes, first)
    _legend(axes, panel, styles)


def _improvement(axes: Axes, panel: Panel, styles: Styles) -> None:
    first, *others = panel
    for row, curves in enumerate(others):
        value, low, high = curves.improvement_over(first)
        style = styles[curves.cell.agent]
        axes.plot(
            [low, high], [row, row], color=style["color"], lw=7, alpha=0.3, solid_capstyle="butt"
        )
        axes.plot(value, row, **style, ms=7, clip_on=False, zorder=3)
    axes.axvline(0.5, color=_GUIDE, lw=0.8, ls=":")
    axes.set(xlim=(-0.03, 1.03), ylim=(len(others) - 0.4, -0.6))
    axes.set_yticks(range(len(others)), [_label(each, 34) for each in others], **_AS_TEXT)
    label = f"probability of improvement over {_label(first, 44)}"
    _figure_of(axes).supxlabel(label, size="medium", **_AS_TEXT)
    axes.grid(axis="x", alpha=0.2)
    _figure_of(axes).set_figheight(max(2.0, 1.3 + 0.36 * len(others)))


def _curve(axes: Axes, times: Any, estimate: Estimate, style: dict[str, Any]) -> None:
    axes.fill_between(times, estimate.low, estimate.high, color=style["color"], lw=0)
    for band in axes.collections:  # many bands would turn to mud
        band.set_alpha(min(0.18, 0.55 / len(axes.collections)))
    every = len(times) // 40 + 1
    axes.plot(times, estimate.value, **style, lw=1.7, ms=3.5, markevery=every, clip_on=False)
    axes.grid(axis="y", alpha=0.2)


def _by_experience(curves: Curves, estimate: Estimate) -> tuple[Any, Estimate]:
    """With a gap at each change, where the score jumps."""
    times = curves.seconds if curves.cell.tracked else curves.steps.astype(float)
    gaps = np.searchsorted(curves.steps, list(curves.cell.events))
    times, *band = (np.insert(each, gaps, np.nan) for each in (times, *estimate))
    return times, Estimate(*band)


def _experience_axis(axes: Axes, curves: Curves) -> None:
    cell = curves.cell
    unit, life = cell.dt if cell.tracked else 1, cell.steps[-1]
    axes.set_xlabel("experience (simulated seconds)" if cell.tracked else "experience (steps)")
    if life > _LONG_LIFE and not cell.events and cell.steps[1] < life / 100:
        axes.set_xscale("symlog", linthresh=500 * unit, linscale=0.5)
        axes.set_xlabel(axes.get_xlabel().replace(")", ", log scale)"))
    axes.set_xlim(0, life * unit)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    for step in cell.events:
        axes.axvline(step * unit, color=_GUIDE, lw=1, ls="--", zorder=1)
    if cell.events:
        names = [_cut(name, 60 // len(cell.events)) for name in cell.events.values()]
        top = axes.secondary_xaxis("top")
        top.set_xticks([step * unit for step in cell.events], names, color=_GUIDE, size=9)
        top.tick_params(length=0)
        top.spines["top"].set_visible(False)


def _score_axis(axes: Axes, curves: Curves) -> None:
    if curves.cell.tracked:
        axes.set(ylim=(-0.03, 1.04), ylabel="frozen tracking (share on target)")
    else:
        axes.set(ylabel="frozen return per episode")
    if curves.threshold is not None:
        axes.axhline(curves.threshold, color=_GUIDE, lw=0.8, ls=":")


def _legend(axes: Axes, panel: Panel, styles: Styles) -> None:
    """Below the axes, where it hides no curve. The figure grows to make room for it."""
    figure, labels = _figure_of(axes), [_label(curves, 70) for curves in panel]
    columns = max(1, min(len(panel), 82 // (max(map(len, labels)) + 8)))
    rows = -(-len(panel) // columns)
    handles = [Line2D([], [], **styles[curves.cell.agent], lw=1.7, ms=4) for curves in panel]
    blank = [" "] * len(panel)  # matplotlib would hide a label that starts with an underscore
    place: dict[str, Any] = {"loc": "outside lower center", "ncols": -(-len(panel) // rows)}
    legend = figure.legend(handles, blank, **place, frameon=False, fontsize=9)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, **_AS_TEXT)
    figure.set_figheight(3.8 + 0.2 * rows)


def _label(curves: Curves, most: int) -> str:
    failed = f" ({len(curves.failures):,} failed)" if curves.failures else ""
    return _cut(curves.cell.agent, most - len(failed)) + failed


def _cut(text: str, most: int) -> str:
    """Shortened in the middle, since the labels of a grid differ at the end."""
    half = max(1, (most - 1) // 2)
    return text if len(text) <= most else f"{text[:half]}…{text[-half:]}"


def _figure_of(axes: Axes) -> Figure:
    assert isinstance(axes.figure, Figure)
    return axes.figure
