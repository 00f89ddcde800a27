"""The mechanism: sensors, neurons and motors firing, and the synapses between them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pygame
from pygame import Rect, Surface

from hebbsim.recording.excerpt import MOST_SENSORS
from hebbsim.recording.frame import Frame
from hebbsim.viewer import paint
from hebbsim.viewer.paint import Array, Point
from hebbsim.viewer.theme import (
    ALARM,
    CARD,
    EXPLORING,
    FIRING,
    MUTED,
    NIGHT,
    RULE,
    TEXT,
    Colour,
    mix,
    signed,
)

_MOST_LINES = 64
_INTO_HIDDEN = 0.65
"""Synapses onto hidden neurons are drawn fainter, so that those onto the motors stand out."""
_FIRING_STEPS = 50
_HALF_LIT: Colour = (128, 96, 190)
_CELLS, _WIRES = (
    np.array([signed(math.copysign(abs(v) ** power, v), base) for v in np.linspace(-1, 1, 255)])
    for power, base in ((0.55, NIGHT), (0.65, CARD))
)
"""The colours of the synapses from -127 to 127, in the matrix and as lines."""


class NetworkPanel:
    """Keeps its picture of the synapses, which change less often than the firing."""

    def __init__(self) -> None:
        self._wires: tuple[object, Surface] | None = None

    def draw(self, surface: Surface, area: Rect, frame: Frame, unit: float) -> None:
        subject, panel = frame.subject, surface.subsurface(area)
        beside = area.width > 380 * unit or area.height < 200 * unit
        names = subject.sensors[:MOST_SENSORS] + subject.motors[:MOST_SENSORS]
        widest = min(max(paint.text_width(name, 14 * unit) for name in names), 68 * unit)
        regulated = regulated_in(frame)
        widest = max(widest, 60 * unit * ("gain" in regulated))
        inset = max(33 * unit, widest + (26 + 5 * bool(regulated)) * unit if beside else 0)
        inner = panel.get_rect().inflate(-2 * inset, 0)
        if area.height > 200 * unit:
            caption = inner.height = inner.height - round(22 * unit)
            self._caption(panel, inner, caption + 12 * unit, frame, unit)
        dials = inner if beside else Rect(inner.x, 14 * unit, inner.w, inner.h - 14 * unit)
        sensors = _column(inner.left, dials, min(len(subject.sensors), MOST_SENSORS))
        motors = _column(inner.right, dials, min(len(subject.motors), MOST_SENSORS))
        middle = inner.inflate(-(96 if inner.w > 250 * unit else 76) * unit, -22 * unit)
        middle.inflate_ip(0, min(0, 1.6 * middle.width - middle.height))
        if subject.feeds and frame.synapses:
            middle.inflate_ip(min(0, 1.1 * middle.height - middle.width), 0)
            self._draw_neurons(panel, Rect(0, 0, *inner.midbottom), middle, sensors, motors, frame)
        elif frame.synapses:
            _draw_matrix(panel, middle, frame.synapses["synapses"][0])
        else:
            _draw_closed_box(panel, middle, sensors, motors, unit)
        readings = np.nan_to_num(frame.recent["next_observation"][:, :MOST_SENSORS].astype(float))
        levels = readings[-1] / np.maximum(np.abs(readings).max(axis=0), 1)
        commands = np.clip(np.nan_to_num(frame.recent["command"][-1]), -1, 1)
        _draw_dials(panel, sensors, levels, subject.sensors, -beside, dials.height, unit)
        _draw_dials(panel, motors, commands, subject.motors, +beside, dials.height, unit, regulated)

    def _caption(self, panel: Surface, inner: Rect, y: float, frame: Frame, unit: float) -> None:
        subject, firing = frame.subject, frame.recent.get("firing")
        for x, role, names in (
            (inner.left, "sensor", subject.sensors),
            (inner.right, "motor", subject.motors),
        ):
            many = f"{MOST_SENSORS} of {len(names):,}" if len(names) > MOST_SENSORS else ""
            words = many or role + "s" * (len(names) > 1)
            paint.text(panel, words, 13 * unit, MUTED, center=(x, y))
        if firing is not None and subject.feeds and frame.synapses:
            count, shown = firing.shape[1], frame.synapses["synapses"].shape[2]
            words = f"{f'{shown} of ' * (shown < count)}{count:,} neurons"
        else:
            words = "first layer" * bool(frame.synapses)
        paint.text(panel, words, 13 * unit, MUTED, center=(inner.centerx, y))

    def _draw_neurons(
        self, panel: Surface, extent: Rect, ring: Rect, sensors: Any, motors: Any, frame: Frame
    ) -> None:
        weights, first_hidden = frame.synapses["synapses"][0], len(frame.subject.motors)
        count = weights.shape[1]
        angles = np.linspace(0, math.tau, max(count - first_hidden, 0), endpoint=False)
        circle = np.stack([np.sin(angles), -np.cos(angles)], axis=1)
        hidden = (ring.center + circle * np.array(ring.size) / 2).tolist()
        neurons = [*motors, *[None] * (first_hidden - len(motors)), *hidden]
        alive = frame.synapses["alive"][0] if "alive" in frame.synapses else np.ones(count, bool)
        key = (weights.tobytes(), alive.tobytes(), panel.size)
        if self._wires is None or self._wires[0] != key:
            layer = paint.canvas((panel.width, extent.height))
            layer.fill(CARD)
            emphasis = np.where(np.arange(count) < first_hidden, 1, _INTO_HIDDEN) * alive[:count]
            _draw_wires(layer, weights * emphasis, frame.subject.feeds, sensors, neurons)
            self._wires = key, layer
        panel.blit(self._wires[1])
        radius = min(ring.height / 18, 0.6 * (ring.width + ring.height) / max(len(hidden), 1))
        firing = _stretched(frame.recent["firing"][-_FIRING_STEPS:, first_hidden:count])
        for centre, level, lives in zip(hidden, firing, alive[first_hidden:], strict=False):
            paint.disc(panel, _glow(level) if lives else NIGHT, centre, radius)
            if not lives:
                paint.text(panel, "×", 2.2 * radius, ALARM, bold=True, center=centre)


def draw_weights(surface: Surface, area: Rect, frame: Frame, unit: float) -> None:
    """The matrix, with a row for each input. The motors' few columns are drawn wider."""
    synapses, motors = frame.synapses["synapses"][0], len(frame.subject.motors)
    whole = Rect(area.x, area.y + 8 * unit, area.w, area.h - 52 * unit)
    blocks = [("motors", synapses, whole)]
    if motors < synapses.shape[1]:
        left = Rect(whole.topleft, (0.36 * whole.w, whole.h))
        right = Rect(left.right + 5 * unit, whole.y, whole.w - left.w - 5 * unit, whole.h)
        blocks = [("motors", synapses[:, :motors], left), ("hidden", synapses[:, motors:], right)]
    for name, columns, block in blocks:
        _draw_matrix(surface, block, columns)
        paint.text(
            surface, name, 12 * unit, MUTED, center=(block.centerx, block.bottom + 12 * unit)
        )
    words, spot = (
        f"weights ±{frame.synapses['largest'][0]:.3g}",
        (area.centerx, area.bottom - 10 * unit),
    )
    paint.text(surface, words, 13 * unit, MUTED, center=spot)


def _draw_matrix(surface: Surface, area: Rect, synapses: Array) -> None:
    cells = paint.picture(_CELLS[synapses.astype(int) + 127])
    surface.blit(pygame.transform.scale(cells, (max(area.w, 1), max(area.h, 1))), area)


def _draw_closed_box(panel: Surface, area: Rect, sensors: Any, motors: Any, unit: float) -> None:
    """A controller whose insides are not known."""
    for end in (*sensors, *motors):
        paint.line(panel, RULE, end, area.center, 2 * unit)
    paint.pill(panel, "policy", 15 * unit, MUTED, RULE, center=area.center)


def _stretched(firing: Array) -> list[float]:
    """The latest firing, as a share of the range that the neurons have lately covered."""
    rates = np.nan_to_num(firing.astype(np.float32))
    low, high = rates.min(initial=0.45), rates.max(initial=0.55)
    shares: list[float] = ((rates[-1] - low) / (high - low)).tolist()
    return shares


def regulated_in(frame: Frame) -> dict[str, list[float]]:
    """The motors' latest gain and exploration, as far as the rule changes them."""
    columns = {name: frame.recent.get(name, np.ones(1)) for name in ("gain", "exploration")}
    return {name: rows[-1].tolist() for name, rows in columns.items() if (rows != 1).any()}


def _glow(level: float) -> Colour:
    return mix(_HALF_LIT, FIRING if level > 0.5 else RULE, abs(level - 0.5) * 2.4)


def _column(x: float, area: Rect, count: int) -> list[Point]:
    pitch = area.height / max(count, 2.5)
    return [(x, area.centery + pitch * (k - (count - 1) / 2)) for k in range(count)]


def _draw_dials(
    panel: Surface,
    centres: Sequence[Point],
    values: Array,
    names: Sequence[str],
    side: int,
    height: int,
    unit: float,
    regulated: Mapping[str, list[float]] | None = None,
) -> None:
    """Rings that fill with their values. Names go to the left (-1), the right (1) or above (0).

    An arc around a motor shows how much it explores, and its gain stands under its name.
    """
    pitch, regulated = height / len(centres), regulated or {}
    rim = 5 * unit * ("exploration" in regulated)
    radius = min(17 * unit, 0.42 * (pitch if side else pitch - 16 * unit) - rim)
    size, away = min(14 * unit, 0.8 * pitch), radius + rim + 6 * unit
    gains = regulated.get("gain") if side and pitch > 36 * unit else None
    for k, ((x, y), value) in enumerate(zip(centres, values.tolist(), strict=False)):
        paint.disc(panel, NIGHT, (x, y), radius)
        paint.disc(panel, signed(math.copysign(1, value)), (x, y), radius * abs(value) ** 0.5)
        paint.disc(panel, MUTED, (x, y), radius, 1.4 * unit)
        if rim:
            paint.gauge(
                panel, EXPLORING, (x, y), radius + rim, 3 * unit, regulated["exploration"][k]
            )
        if gains:
            words, spot = f"gain {gains[k]:.{int(abs(gains[k]) < 100)}f}", (x + away, y + 9 * unit)
            paint.text(panel, words, 13 * unit, MUTED, midleft=spot)
        anchor: dict[str, Any] = [
            {"midright": (x - away, y)},
            {"midbottom": (x, y - radius - rim)},
            {"midleft": (x + away, y - 8 * unit * bool(gains))},
        ][side + 1]
        paint.text(panel, names[k], size, TEXT, room=68 * unit, **anchor)


def _draw_wires(
    layer: Surface, weights: Array, feeds: Sequence[int], sensors: Any, neurons: Any
) -> None:
    """The strongest synapses. Of a sensor's several cells, the strongest speaks for it."""
    count, rows = weights.shape[1], []
    for sensor in range(len(sensors)):
        cells = weights[: len(feeds)][np.equal(feeds, sensor)]
        rows.append(cells[np.abs(cells).argmax(axis=0), np.arange(count)])
    shares = np.vstack([*rows, weights[len(feeds) :]])
    shares /= max(np.abs(shares).max(), 1)
    starts = [*sensors, *neurons]
    strongest = np.argsort(np.abs(shares), axis=None, kind="stable")[-_MOST_LINES:]
    pairs = (divmod(index, count) for index in strongest[shares.flat[strongest] != 0].tolist())
    drawn = [(i, j) for i, j in pairs if starts[i] and neurons[j] and starts[i] is not neurons[j]]
    pre, post = np.array(drawn, int).reshape(-1, 2).T
    colours = _WIRES[np.rint(127 * shares[pre, post]).astype(int) + 127].tolist()
    widths = min(layer.size) / 42 * np.abs(shares[pre, post]) ** 2.5
    paint.lines(layer, colours, [starts[i] for i in pre], [neurons[j] for j in post], widths)
