"""Where each panel lies. Lengths are given for 1280 x 720, and `unit` scales them."""

from dataclasses import dataclass
from functools import lru_cache

from pygame import Rect

from hebbsim.viewer.equations import LINE, rows_needed

MOST_AGENTS = 4
_MARGIN, _GAP, _HEADER, _FOOTER = 16, 12, 60, 46
_MOST_ROWS = 4


@dataclass(frozen=True)
class LaneLayout:
    """One agent's panels. Those for which there is no room are None."""

    card: Rect
    title: Rect
    scene: Rect
    equations: Rect
    network: Rect
    matrix: Rect | None
    signals: Rect


@dataclass(frozen=True)
class Layout:
    unit: float
    header: Rect
    lanes: list[LaneLayout]
    chart: Rect
    footer: Rect


@lru_cache(maxsize=4)
def lay_out(
    size: tuple[int, int], equations: tuple[tuple[str, ...], ...], with_footer: bool
) -> Layout:
    """`equations` has those of each agent."""
    unit, agents = min(size[0] / 1280, size[1] / 720), len(equations)
    page = Rect((0, 0), size).inflate(-2 * round(_MARGIN * unit), 0)
    header = _top(page, _HEADER * unit)
    footer = _bottom(page, (_FOOTER if with_footer else _MARGIN) * unit)
    gap = round(_GAP * unit)
    if agents == 1:
        scene = _left(page, min(page.height, page.width // 2))
        _left(page, gap)
        chart = _bottom(page, 0.29 * page.height)
        _bottom(page, gap)
        return Layout(unit, header, [_solo(page, scene, equations[0], unit)], chart, footer)
    chart = _bottom(page, 0.24 * page.height)
    _bottom(page, gap)
    width = (page.width - gap * (agents - 1)) // agents
    cards = [Rect(page.x + k * (width + gap), page.y, width, page.height) for k in range(agents)]
    rows = max(rows_needed(("rule", *each), width / unit - 60) for each in equations)
    return Layout(unit, header, [_racer(card, rows, unit) for card in cards], chart, footer)


def _solo(card: Rect, scene: Rect, rule: tuple[str, ...], unit: float) -> LaneLayout:
    rest = card.inflate(-32 * unit, -16 * unit)
    rows = min(rows_needed(rule, rest.width / unit), _MOST_ROWS)
    title, equations = _top(rest, 36 * unit), _top(rest, (38 + LINE * rows) * unit * bool(rule))
    signals = _bottom(rest, 62 * unit)
    _bottom(rest, 6 * unit)
    network = _left(rest, 0.76 * rest.width)
    _left(rest, 12 * unit)
    return LaneLayout(card, title, scene, equations, network, rest, signals)


def _racer(card: Rect, rows: int, unit: float) -> LaneLayout:
    rest = card.inflate(-20 * unit, -10 * unit)
    title = _top(rest, 42 * unit)
    wide = rest.width > 1.4 * rest.height
    equations = _bottom(rest, (12 + LINE * min(rows, _MOST_ROWS - 1 if wide else 1)) * unit)
    if wide:
        scene = _left(rest, min(rest.height, 0.56 * rest.width))
        _left(rest, 10 * unit)
    else:
        scene = _top(rest, 0.62 * rest.height)
    signals = _bottom(rest, 30 * unit)
    return LaneLayout(card, title, scene, equations, rest, None, signals)


def _top(area: Rect, height: float) -> Rect:
    """Cut a strip off `area`, in place; and so for `_bottom` and `_left`."""
    strip = Rect(area.topleft, (area.width, round(height)))
    area.update(area.x, strip.bottom, area.width, area.height - strip.height)
    return strip


def _bottom(area: Rect, height: float) -> Rect:
    area.height -= round(height)
    return Rect(area.bottomleft, (area.width, round(height)))


def _left(area: Rect, width: float) -> Rect:
    strip = Rect(area.topleft, (round(width), area.height))
    area.update(strip.right, area.y, area.width - strip.width, area.height)
    return strip
