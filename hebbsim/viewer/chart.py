"""Tracking over the whole life, with a mark for each intervention."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pygame
from pygame import Rect, Surface

from hebbsim.evaluation import COMPETENT
from hebbsim.life import SETTLING_TIME, UNSCORED
from hebbsim.recording.frame import Frame
from hebbsim.viewer import paint
from hebbsim.viewer.pace import clock_face
from hebbsim.viewer.paint import Array
from hebbsim.viewer.theme import AGENTS, ALARM, CARD, EXPLORING, MUTED, RULE, TEXT, Colour, mix

_LEAST_STEPS, _DETAILED_STEPS = 1000, 15_000
_WINDOW_SECONDS, _WINDOW_EPISODES, _WINDOW_SHARE = 3.0, 5, 0.03
_TICK_SECONDS = (0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800)
_MOST_MARKS = 24
_EXPLORING_POINTS = 8


@dataclass(frozen=True)
class Curve:
    """Live tracking, or the mean return where the env does not say what is on target.

    A value is the mean over the latest few scored seconds or episodes of the brain of that time.
    It is NaN until there are any.
    """

    tracked: bool
    steps: Array
    values: Array
    idle: Array
    """Where nothing was scored since the point before, so that the value only stands still."""
    exploration: Array | None = None
    """The motors' mean over the last few points, if the rule regulates it."""

    @classmethod
    def of(cls, frame: Frame) -> "Curve":
        totals = frame.totals
        tracked = not frame.recent or frame.recent["on_target"][-1] != UNSCORED
        if not totals:
            return cls(tracked, np.zeros(1), np.full(1, np.nan), np.zeros(1, bool))
        steps = totals["step"]
        gains, counts = (("returns", "episodes"), ("on_target", "scored"))[int(tracked)]
        gain, count = totals[gains], totals[counts]
        least = _WINDOW_SECONDS / frame.subject.dt if tracked else _WINDOW_EPISODES
        window = max(least, _WINDOW_SHARE * count[-1])
        births = np.searchsorted(steps, sorted({0, *(event.born for event in frame.events)}))
        rows = np.arange(len(steps))
        born = births[np.searchsorted(births, rows, side="right") - 1]
        back = np.maximum(np.searchsorted(count, count - window, side="right") - 1, born)
        counted = count - count[back]
        values = (gain - gain[back]) / np.where(counted > 0, counted, np.nan)
        idle = np.diff(count, prepend=count[0]) == 0
        # Over a long life the pauses are thinner than a line.
        idle &= tracked & (steps[-1] - steps[0] < _DETAILED_STEPS)
        if (totals.get("exploration", np.ones(1)) == 1).all():
            return cls(tracked, steps, values, idle)
        sums = np.cumsum(np.append(0, np.clip(np.nan_to_num(totals["exploration"]), 0, 1)))
        since = np.maximum(rows + 1 - _EXPLORING_POINTS, born)
        return cls(tracked, steps, values, idle, (sums[1:] - sums[since]) / (rows + 1 - since))

    @property
    def content(self) -> tuple[object, ...]:
        """Equal for two curves that are drawn alike."""
        arrays = (self.steps, self.values, self.idle, self.exploration)
        return self.tracked, *(array if array is None else array.tobytes() for array in arrays)

    @property
    def latest(self) -> str:
        value = float(self.values[-1])
        return "–" if math.isnan(value) else f"{value:.0%}" if self.tracked else f"{value:.4g}"


def draw_chart(
    surface: Surface, area: Rect, frames: Sequence[Frame], curves: Sequence[Curve], unit: float
) -> None:
    paint.box(surface, CARD, area, 10 * unit)
    tracked, alone = curves[0].tracked, len(frames) == 1
    x = area.left + 16 * unit
    title, gloss = ("Tracking", "time on target") if tracked else ("Return", "of an episode")
    if settling := all(curve.idle[-1] for curve in curves):
        gloss = "not scored now"
    paint.text(surface, title, 20 * unit, bold=True, topleft=(x, area.top + 12 * unit))
    paint.text(surface, gloss, 14 * unit, MUTED, topleft=(x, area.top + 38 * unit))
    if alone:
        size = min(44, 190 / len(curves[0].latest)) * unit
        corner = (x - 2 * unit, area.bottom - 34 * unit)
        colour = mix(AGENTS[0], CARD, 0.55 * settling)
        paint.text(surface, curves[0].latest, size, colour, bold=True, bottomleft=corner)
    plot = Rect(area.left + 204 * unit, area.top + 28 * unit, 0, area.height - 56 * unit)
    plot.width = round(area.right - 26 * unit - plot.left)
    first = min(int(curve.steps[0]) for curve in curves)
    span = max(_LEAST_STEPS, 1.04 * (max(int(curve.steps[-1]) for curve in curves) - first))
    low, high = (0.0, 1.0) if tracked else _range(curves)

    def place(steps: Array, values: Array) -> Array:
        across, up = (steps - first) / span, np.clip((values - low) / (high - low), 0, 1)
        return np.stack([plot.left + plot.width * across, plot.bottom - plot.height * up], -1)

    lines = [place(curve.steps, curve.values) for curve in curves]
    for points in _stretches(lines[0]) * alone:
        under = [*points, (points[-1][0], plot.bottom), (points[0][0], plot.bottom)]
        pygame.draw.polygon(surface, mix(CARD, AGENTS[0], 0.16), under)
    _draw_levels(surface, plot, low, high, tracked, unit)
    _draw_times(surface, plot, first * frames[0].subject.dt, span * frames[0].subject.dt, unit)
    _draw_marks(surface, plot, frames, first, span, unit)
    if alone and (shares := curves[0].exploration) is not None:
        paint.path(
            surface, EXPLORING, place(curves[0].steps, low + (high - low) * shares), 2 * unit
        )
        words = f"exploring {shares[-1]:.0%}"
        paint.text(surface, words, 15 * unit, EXPLORING, bottomleft=(x, area.bottom - 12 * unit))
    for colour, line, curve in reversed(list(zip(AGENTS, lines, curves, strict=False))):
        _draw_line(surface, colour, line, curve.idle, unit)
    if not any(np.isfinite(curve.values).any() for curve in curves):
        waiting = f"{SETTLING_TIME:g} s after a reset" if tracked else "when an episode ends"
        paint.text(surface, f"scoring starts {waiting}", 14 * unit, MUTED, center=plot.center)


def _range(curves: Sequence[Curve]) -> tuple[float, float]:
    values = np.concatenate([curve.values for curve in curves])
    values = np.append(values[np.isfinite(values)], 0.0)
    low, high = float(values.min()), float(values.max())
    if not 1e-300 < high - low < 1e300:
        return 0.0, 1.0
    grain = 10.0 ** math.floor(math.log10(high - low)) / 5  # so that the labels are round
    return math.floor(low / grain + 1e-9) * grain, math.ceil(high / grain - 1e-9) * grain


def _stretches(points: Array) -> list[list[list[float]]]:
    """The runs of points between gaps."""
    runs = np.split(points, np.flatnonzero(~np.isfinite(points[:, 1])))
    finite = (run[np.isfinite(run[:, 1])] for run in runs if len(run) > 1)
    return [run.tolist() for run in finite]


def _draw_line(surface: Surface, colour: Colour, points: Array, idle: Array, unit: float) -> None:
    """Thin and faint where it only stands still."""
    known = np.isfinite(points[:, 1])
    kinds = np.where(known[1:] & known[:-1], idle[1:], -1)  # of each segment; -1 is a gap
    starts = np.flatnonzero(np.diff(kinds, prepend=-2)).tolist()
    for start, end in pairwise([*starts, len(kinds)]):
        if kinds[start] >= 0:
            shade, width = (mix(colour, CARD, 0.5), 1) if kinds[start] else (colour, 3 * unit)
            paint.path(surface, shade, points[start : end + 1], width)
    if known[-1]:
        paint.disc(surface, colour, points[-1].tolist(), 5 * unit)


def _draw_levels(
    surface: Surface, plot: Rect, low: float, high: float, tracked: bool, unit: float
) -> None:
    for share in (0, COMPETENT, 1) if tracked else (0, 0.5, 1):
        y = round(plot.bottom - share * plot.height)
        surface.fill(RULE, (plot.left, y, plot.width, 1))
        words = f"{share:.0%}" if tracked else f"{low + share * (high - low):.3g}"
        paint.text(surface, words, 13 * unit, MUTED, midright=(plot.left - 8 * unit, y))


def _draw_times(surface: Surface, plot: Rect, start: float, span: float, unit: float) -> None:
    least = span * 84 * unit / plot.width
    hours = 3600 * 2 ** max(0, math.ceil(math.log2(least / 3600)))
    tick = next((seconds for seconds in _TICK_SECONDS if seconds >= least), hours)
    for index in range(math.ceil(start / tick), math.floor((start + span) / tick) + 1):
        brief = start + span < 130
        words = f"{index * tick:g} s" if brief else clock_face(index * tick).removesuffix(".00")
        spot = (plot.left + plot.width * (index * tick - start) / span, plot.bottom + 5 * unit)
        paint.text(surface, words, 13 * unit, MUTED, midtop=spot)


def _draw_marks(
    surface: Surface, plot: Rect, frames: Sequence[Frame], first: int, span: float, unit: float
) -> None:
    """A label that would collide with a later one stands beside its line, if there is room."""
    marks = {event.step: event.what for each in frames for event in each.events[1:][-_MOST_MARKS:]}
    places = {step: round(plot.left + plot.width * (step - first) / span) for step in marks}
    top, edge = plot.top - 4 * unit, plot.right + 20 * unit
    for x in places.values():
        surface.fill(ALARM, (x, top, max(1, round(1.5 * unit)), plot.bottom - top))
    free_above = free_below = edge
    for step in sorted(marks, reverse=True):
        x, width = places[step], paint.text_width(marks[step], 14 * unit)
        if (right := min(x + width / 2, edge)) <= free_above:
            paint.text(surface, marks[step], 14 * unit, TEXT, bottomright=(right, top - 1))
            free_above = right - width - 10 * unit
        elif plot.left + width < x <= free_below:
            spot = (x - 5 * unit, plot.bottom - 3 * unit)
            paint.text(surface, marks[step], 14 * unit, TEXT, bottomright=spot)
            free_below = x - width - 10 * unit
