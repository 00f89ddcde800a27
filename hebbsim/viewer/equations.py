"""A rule's equations: the first in large type, and the rest flowing after it."""

from collections.abc import Sequence
from functools import lru_cache

from pygame import Rect, Surface

from hebbsim.viewer import paint
from hebbsim.viewer.theme import MUTED, TEXT, mix

LINE = 21
"""The height of a row of the smaller equations."""
_SIZES = (15, 14, 13, 12)
_GAP = 22
_INK = mix(MUTED, TEXT, 0.35)


def rows_needed(equations: Sequence[str], width: float) -> int:
    """Below the first equation, in a panel of this width at a `unit` of 1."""
    places = _flow(tuple(_lines(equations)[1:]), _SIZES[0], 0, width, _GAP)
    return places[-1][2] + 1 if places else 0


def draw_equations(
    surface: Surface, area: Rect, equations: Sequence[str], large: bool, unit: float
) -> None:
    """Type shrinks until all fits. If that is not enough, the last equations are left out."""
    if not (lines := _lines(equations)):
        return
    size = (24 if large else 17) * unit
    size *= min(max(area.width / paint.text_width(lines[0], size) - 0.03, 0.65), 1)
    y = area.top + 16 * unit
    first = paint.text(surface, lines[0], size, room=area.width, midleft=(area.left, y))
    indent, y = (0, y + 28 * unit) if large else (first.width + _GAP * unit, y)
    rows = int((area.bottom - 8 * unit - y) // (LINE * unit)) + 1
    for size in (each * unit for each in _SIZES):
        places = _flow(tuple(lines[1:]), size, indent, area.width, _GAP * unit)
        if not places or places[-1][2] < rows:
            break
    for words, x, row in places:
        if row < rows:
            spot = (area.left + x, y + row * LINE * unit)
            paint.text(surface, words, size, _INK, room=area.width, midleft=spot)


def _lines(equations: Sequence[str]) -> list[str]:
    """A part's equation may have several lines. A bare term is one that adds to Δw."""
    lines = [line.strip() for each in equations for line in each.splitlines() if line.strip()]
    return lines[:1] + [line if set(line) & set("=≤←∝→") else f"Δw += {line}" for line in lines[1:]]


@lru_cache(maxsize=64)
def _flow(
    lines: tuple[str, ...], size: float, x: float, width: float, gap: float
) -> list[tuple[str, float, int]]:
    """Each line, with its distance from the left and its row."""
    places, row = [], 0
    for line in lines:
        length = paint.text_width(line, size)
        if x and x + length > width:
            x, row = 0, row + 1
        places.append((line, x, row))
        x += length + gap
    return places
