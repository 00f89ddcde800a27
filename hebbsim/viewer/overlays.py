"""What a window draws over the stage: badges, hints, notices, the key help and the timeline."""

from collections.abc import Sequence

from pygame import Rect, Surface

from hebbsim.viewer import paint
from hebbsim.viewer.layout import Layout
from hebbsim.viewer.theme import AGENTS, ALARM, BACKGROUND, CARD, MUTED, RULE, TEXT

Hint = tuple[str, str]
"""A key, and what it does."""


def draw_badges(surface: Surface, layout: Layout, pace: str, alerts: Sequence[str] = ()) -> None:
    unit, y = layout.unit, layout.header.centery
    x = layout.header.right - 250 * unit
    x = paint.pill(surface, pace, 16 * unit, TEXT, RULE, midright=(x, y)).left
    for words in alerts:
        x = paint.pill(
            surface, words, 16 * unit, BACKGROUND, ALARM, midright=(x - 8 * unit, y)
        ).left


def draw_hints(surface: Surface, area: Rect, hints: Sequence[Hint], unit: float) -> None:
    x, y = float(area.left), area.centery
    for key, words in hints:
        x = paint.pill(surface, key, 13 * unit, TEXT, RULE, midleft=(x, y)).right + 6 * unit
        x = paint.text(surface, words, 14 * unit, MUTED, midleft=(x, y)).right + 18 * unit


def draw_notice(surface: Surface, layout: Layout, words: str) -> None:
    unit = layout.unit
    size = (20 if len(words) < 80 else 15) * unit
    paint.pill(surface, words, size, BACKGROUND, TEXT, center=layout.footer.center)


def draw_help(
    surface: Surface, sections: Sequence[tuple[str, Sequence[Hint]]], unit: float
) -> None:
    rows = max(len(hints) for _, hints in sections)
    card = Rect(0, 0, (len(sections) * 490 + 40) * unit, (rows * 38 + 104) * unit)
    card.center = surface.get_rect().center
    veil = paint.canvas(surface.size)
    paint.stamp(surface, veil, card.center, 0.5)
    paint.box(surface, MUTED, card.inflate(4, 4), 14 * unit)
    paint.box(surface, CARD, card, 12 * unit)
    for column, (title, hints) in enumerate(sections):
        x, y = card.left + (36 + 490 * column) * unit, card.top + 42 * unit
        paint.text(surface, title, 22 * unit, AGENTS[0], bold=True, midleft=(x, y))
        for row, (key, words) in enumerate(hints):
            at = y + (46 + 38 * row) * unit
            paint.pill(surface, key, 15 * unit, TEXT, RULE, midleft=(x, at))
            paint.text(surface, words, 18 * unit, midleft=(x + 136 * unit, at))


def draw_timeline(
    surface: Surface, bar: Rect, share: float, marks: Sequence[float], unit: float
) -> None:
    """`share` and `marks` are places along the bar, from 0 to 1."""
    rail = bar.inflate(0, 6 * unit - bar.height)
    paint.box(surface, RULE, rail, 3 * unit)
    paint.box(surface, AGENTS[0], Rect(rail.topleft, (share * rail.width, rail.height)), 3 * unit)
    for mark in marks:
        spot = (rail.left + mark * rail.width - unit, rail.centery - 9 * unit)
        surface.fill(ALARM, (spot, (max(1, 3 * unit), 18 * unit)))
    paint.disc(surface, TEXT, (rail.left + share * rail.width, rail.centery), 9 * unit)
