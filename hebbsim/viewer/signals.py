"""Signals over the last few seconds, as strips that scroll to the left."""

from collections.abc import Sequence

import numpy as np
import pygame
from pygame import Rect, Surface

from hebbsim.recording.frame import RECENT_STEPS, Frame
from hebbsim.viewer import paint
from hebbsim.viewer.paint import Array
from hebbsim.viewer.theme import CARD, MUTED, NEGATIVE, NIGHT, POSITIVE, RULE, Colour, mix, signed

_MOST_TRACES = 6
_LEVELS = np.linspace(1, -1, 20)[:, None]


def draw_reward(surface: Surface, area: Rect, frame: Frame, unit: float) -> None:
    """The reward and, where there is room, the modulator that the rule makes of it."""
    names = ["reward", "modulator"] if area.height > 50 * unit else ["reward"]
    signals = [(name, frame.recent[name]) for name in names if name in frame.recent]
    _draw_strips(surface, area, signals, (90 if len(names) > 1 else 58) * unit, CARD, unit)


def draw_traces(surface: Surface, frame: Frame, unit: float) -> None:
    """Sensors and motors, in place of a scene for an env that has no picture."""
    subject, recent, signals = frame.subject, frame.recent, []
    for role, names, column in (
        ("sensor", subject.sensors, "next_observation"),
        ("motor", subject.motors, "command"),
    ):
        for index, name in enumerate(names[:_MOST_TRACES]):
            signals.append((f"{role} {name}", recent[column][:, index]))
    surface.fill(NIGHT)
    area = surface.get_rect().inflate(-24 * unit, -0.2 * surface.height)
    _draw_strips(surface, area, signals, 104 * unit, NIGHT, unit)


def _draw_strips(
    surface: Surface,
    area: Rect,
    signals: Sequence[tuple[str, Array]],
    indent: float,
    under: Colour,
    unit: float,
) -> None:
    """Each is scaled to its own largest value, and ends in a lamp that pulses with the latest."""
    pitch = area.height / len(signals)
    lamp = min(10 * unit, 0.4 * pitch)
    palette = np.array([under, mix(under, POSITIVE, 0.85), mix(under, NEGATIVE, 0.85)], np.uint8)
    for row, (name, values) in enumerate(signals):
        y = area.top + (row + 0.5) * pitch
        shares = np.zeros(RECENT_STEPS)
        shares[-len(values) :] = np.nan_to_num(values)
        shares /= max(np.abs(shares).max(), 1e-300)
        bars = ((_LEVELS > 0) & (shares >= _LEVELS)) + 2 * ((_LEVELS < 0) & (shares <= _LEVELS))
        strip = Rect(0, 0, max(area.width - indent - 3 * lamp, 1), max(0.76 * pitch, 1))
        strip.midleft = (round(area.left + indent), round(y))
        surface.blit(pygame.transform.scale(paint.picture(palette[bars]), strip.size), strip)
        surface.fill(RULE, (strip.left, strip.centery, strip.width, 1))
        size = min(14 * unit, pitch)
        paint.text(surface, name, size, MUTED, room=indent - 2, midleft=(area.left, y))
        paint.disc(surface, signed(shares[-1], RULE), (area.right - lamp, y), lamp)
