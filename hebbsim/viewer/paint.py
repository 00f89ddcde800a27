"""Text and smooth shapes on pygame surfaces. None of it needs a display."""

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pygame
from numpy.typing import NDArray
from pygame import Rect, Surface

from hebbsim.viewer.theme import TEXT, Colour

Array = NDArray[Any]
Point = Sequence[float]

_NOTCHES = 50


def canvas(size: Sequence[int]) -> Surface:
    """An opaque surface, in the one pixel format that everything here is drawn in."""
    return Surface(size, depth=32)


def pixels(surface: Surface) -> Array:
    """A copy of the surface as an array [height, width, 3]."""
    raw = bytearray(pygame.image.tobytes(surface, "RGB"))
    return np.frombuffer(raw, np.uint8).reshape(surface.height, surface.width, 3)


def picture(colours: Array) -> Surface:
    """The surface of an array [height, width, 3]."""
    surface = canvas(colours.shape[1::-1])
    pygame.surfarray.blit_array(surface, colours.astype(np.uint8, copy=False).swapaxes(0, 1))
    return surface


def sprite(colours: Any, opacity: Array) -> Surface:
    """A translucent surface, from `opacity` [height, width] in [0, 1] and one colour or many."""
    layers = np.empty((*opacity.shape, 4), np.uint8)
    layers[..., :3], layers[..., 3] = np.clip(colours, 0, 255), 255 * np.clip(opacity, 0, 1)
    surface = Surface(opacity.shape[::-1], pygame.SRCALPHA)
    surface.blit(pygame.image.frombuffer(layers.tobytes(), surface.size, "RGBA"))
    return surface


def disc_grid(radius: int) -> tuple[Array, Array]:
    """The x (rightward) and y (upward) of a square's pixels, in units of its half width."""
    axis = ((np.arange(2 * radius) + 0.5) / radius - 1).astype(np.float32)
    return axis[None, :], -axis[:, None]


@lru_cache(maxsize=64)
def halo(radius: int, colour: Colour) -> Surface:
    """A soft spot of light."""
    x, y = disc_grid(max(radius, 1))
    return sprite(colour, np.clip(1 - np.hypot(x, y), 0, 1) ** 2)


def stamp(surface: Surface, image: Surface, centre: Point, opacity: float = 1.0) -> None:
    solid = opacity >= 1 and not image.get_masks()[3]  # then it is copied, which is far faster
    image.set_alpha(None if solid else round(255 * min(max(opacity, 0.0), 1.0)))
    surface.blit(image, (round(centre[0] - image.width / 2), round(centre[1] - image.height / 2)))


def line(surface: Surface, colour: Colour, start: Point, end: Point, width: float = 1) -> None:
    pygame.draw.aaline(surface, colour, start, end, max(1, round(width)))


def path(surface: Surface, colour: Colour, points: Any, width: float = 1) -> None:
    """A solid core, with smooth lines along its four sides. Its joints show no seam."""
    corners, reach = np.asarray(points, float), max(width - 1, 0) / 2
    if len(corners) < 2:
        return
    if width > 2:
        pygame.draw.lines(surface, colour, False, np.rint(corners).tolist(), round(width) - 1)
    for offset in ((reach, 0), (-reach, 0), (0, reach), (0, -reach)) if reach else [(0, 0)]:
        pygame.draw.aalines(surface, colour, False, (corners + offset).tolist())


def trail(surface: Surface, colour: Colour, points: Sequence[Point], width: float) -> None:
    """A path that fades and thins toward its first point."""
    if len(points) < 2:
        return
    x, y = np.clip(points[:-1], 0, (surface.width - 1, surface.height - 1)).astype(int).T
    under = pygame.surfarray.pixels3d(surface)[x, y].astype(float)
    ages = np.arange(1, len(points)) / len(points)
    shades = (under + (colour - under) * ages[:, None]).astype(int).tolist()
    lines(surface, shades, points[:-1], points[1:], width * (0.4 + 0.6 * ages))


def lines(surface: Surface, colours: Any, starts: Any, ends: Any, widths: Array) -> None:
    """Many lines, each with its own colour and width."""
    pixels = np.maximum(np.rint(widths), 1).astype(int).tolist()
    for each in zip(colours, starts, ends, pixels, strict=True):
        pygame.draw.aaline(surface, *each)


def disc(surface: Surface, colour: Colour, centre: Point, radius: float, width: float = 0) -> None:
    """A disc, or with a `width` a ring."""
    thickness = max(1, round(width)) if width else 0
    pygame.draw.aacircle(surface, colour, centre, max(1, round(radius)), thickness)


def gauge(
    surface: Surface, colour: Colour, centre: Point, radius: float, width: float, share: float
) -> None:
    """That share of a ring, clockwise from its top."""
    notches = round(_NOTCHES * min(share, 1)) if share > 0 else 0
    stamp(surface, _arc(max(2, round(radius)), round(width), notches, colour), centre)


@lru_cache(maxsize=256)
def _arc(radius: int, width: int, notches: int, colour: Colour) -> Surface:
    x, y = disc_grid(radius)
    depth = (1 - np.hypot(x, y)) * radius
    ring = np.clip(np.minimum(depth, width - depth) + 0.5, 0, 1)
    return sprite(colour, ring * (np.arctan2(x, y) % math.tau < math.tau * notches / _NOTCHES))


def polygon(surface: Surface, colour: Colour, points: Sequence[Point]) -> None:
    pygame.draw.polygon(surface, colour, np.rint(points).tolist())
    pygame.draw.aalines(surface, colour, True, points)


def box(surface: Surface, colour: Colour, area: Rect, radius: float = 0) -> None:
    """A rectangle with smooth round corners."""
    corner = min(round(radius), min(area.size) // 2)
    surface.fill(colour, area.inflate(-2 * corner, 0).clip(surface.get_rect()))
    surface.fill(colour, area.inflate(0, -2 * corner).clip(surface.get_rect()))
    _stamp_corners(surface, _round(corner, colour, inside=True), area)


def round_off(surface: Surface, around: Colour, radius: float) -> None:
    """Cover the surface's own corners with the colour that lies around it."""
    _stamp_corners(surface, _round(round(radius), around, inside=False), surface.get_rect())


def _stamp_corners(surface: Surface, circle: Surface, area: Rect) -> None:
    quarter = Rect(0, 0, circle.width // 2, circle.height // 2)
    for corner in ("topleft", "topright", "bottomleft", "bottomright"):
        part = quarter.move_to(**{corner: getattr(circle.get_rect(), corner)})
        surface.blit(circle, quarter.move_to(**{corner: getattr(area, corner)}), part)


@lru_cache(maxsize=64)
def _round(radius: int, colour: Colour, inside: bool) -> Surface:
    x, y = disc_grid(max(radius, 1))
    covered = (1 - np.hypot(x, y)) * radius + 0.5
    return sprite(colour, covered if inside else 1 - covered)


def text(
    surface: Surface,
    words: str,
    size: float,
    colour: Colour = TEXT,
    bold: bool = False,
    room: float = 4000,
    **anchor: Point,
) -> Rect:
    """Write one line at an anchor such as `midleft=(x, y)`, cut short if wider than `room`."""
    image = lettering(words, round(size), colour, bold, round(room))
    area = image.get_rect(**anchor)
    surface.blit(image, area)
    return area


def pill(
    surface: Surface, words: str, size: float, ink: Colour, fill: Colour, **anchor: Point
) -> Rect:
    """Bold words on a rounded label, which is what `anchor` places."""
    image = lettering(words, round(size), ink, True, round(surface.width - 3 * size))
    area = image.get_rect().inflate(1.2 * size, 0.55 * size).move_to(**anchor)
    box(surface, fill, area, 0.4 * size)
    stamp(surface, image, area.center)
    return area


def text_width(words: str, size: float, bold: bool = False) -> int:
    return lettering(words, round(size), TEXT, bold, 4000).width


@lru_cache(maxsize=512)
def lettering(words: str, size: int, colour: Colour, bold: bool, room: int) -> Surface:
    font = _font(max(size, 6), bold)
    words = "".join(letter if letter.isprintable() else " " for letter in words[:300])
    while len(words) > 1 and (width := font.size(words)[0]) > room:
        words = words[: max(0, min(len(words) - 2, len(words) * room // width))] + "…"
    return font.render(words or " ", True, colour)


@cache
def _font(size: int, bold: bool) -> pygame.font.Font:
    pygame.font.init()
    pygame.register_quit(_font.cache_clear)  # another env's close() may call pygame.quit()
    spec = find_spec("matplotlib")  # which ships DejaVu, and is slow to import
    assert spec and spec.origin
    folder = Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf"
    return pygame.font.Font(folder / f"DejaVuSans{'-Bold' * bold}.ttf", size)
