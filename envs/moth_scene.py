"""The moth from above, in the glow of its source."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
import pygame
from pygame import Rect, Surface

from hebbsim.viewer import paint
from hebbsim.viewer.paint import Array, Point
from hebbsim.viewer.scene import Moment, Scene
from hebbsim.viewer.theme import NIGHT, RULE, TEXT, Colour, mix

from .glow import EMBER, draw_source, heat_map

# Outlines of the left side, with the head toward +x and a half wingspan of 1.
_FOREWING = ((0.3, 0), (0.42, 0.5), (0.3, 1.12), (0.1, 1.0), (-0.34, 0.72), (-0.1, 0.1), (0, 0))
_HINDWING = ((0.05, 0), (-0.1, 0.62), (-0.5, 0.76), (-0.74, 0.42), (-0.5, 0.08), (-0.2, 0))
_WING: Colour = (240, 232, 214)
_FUR: Colour = (196, 178, 150)
_INK: Colour = (44, 32, 44)
_WING_SPREADS = (1.0, 0.95, 0.84, 0.72, 0.84, 0.95)
_MARGIN = 0.1


class MothScene(Scene):
    def draw(self, surface: Surface, moment: Moment) -> None:
        size, params = surface.size, self.params
        side = min(size) * (1 - _MARGIN)
        scale = side / 2 / params.arena
        source, position = (self._pixels(size, moment[name]) for name in ("source", "position"))
        surface.fill(NIGHT)
        paint.stamp(surface, heat_map(max(size), params.heat_radius * scale), source)
        walls = Rect(0, 0, side, side).move_to(center=surface.get_rect().center)
        pygame.draw.rect(surface, RULE, walls, 1, 4)
        ring = min(params.target_radius * scale, side)
        if moment["on_target"]:
            paint.disc(surface, TEXT, source, ring, side / 220)
        else:
            paint.disc(surface, mix(NIGHT, EMBER, 0.9), source, ring, 1)
        draw_source(surface, source, side / 55)
        flown = self._pixels(size, moment.past["position"][::-2][::-1])
        paint.trail(surface, moment.colour, flown, side / 150)
        self._draw_eyes(surface, moment, position, side)
        spread = _WING_SPREADS[int(moment["steps"]) % len(_WING_SPREADS)]
        moth = _moth(max(6, round(side**0.75 / 3.4)), spread, moment.colour)
        paint.stamp(surface, _turned(moth, moment["heading"], 0.5), position)

    def holds_source(self, size: Point, pixel: Point, moment: Moment) -> bool:
        return True

    def source_under(self, size: Point, pixel: Point, moment: Moment) -> Array:
        arena = self.params.arena
        offset = (np.asarray(pixel) - np.asarray(size) / 2) * (1, -1)
        point: Array = arena * np.clip(offset * 2 / (min(size) * (1 - _MARGIN)), -1, 1)
        return point

    def _pixels(self, size: Point, points: Array) -> Any:
        scale = min(size) * (1 - _MARGIN) / 2 / self.params.arena
        return (np.asarray(size) / 2 + points * (scale, -scale)).tolist()

    def _draw_eyes(self, surface: Surface, moment: Moment, position: Point, side: float) -> None:
        """Each eye's field, as bright as its reading. A single eye has no direction."""
        readings = moment.observation
        directed = len(readings) > 1
        angle = self.params.eye_angle if directed else 0.0
        field = _field(max(2, round(side / (5.5 if directed else 9))), directed, moment.colour)
        for axis, reading in zip(np.linspace(angle, -angle, len(readings)), readings, strict=True):
            turned = pygame.transform.rotate(field, math.degrees(moment["heading"] + axis))
            paint.stamp(surface, turned, position, 0.1 + 0.9 * max(reading, 0) ** 0.7)


def _turned(image: Surface, heading: float, scale: float) -> Surface:
    return pygame.transform.rotozoom(image, math.degrees(heading), scale)


@lru_cache(maxsize=8)
def _field(reach: int, directed: bool, colour: Colour) -> Surface:
    """A beam along +x that marks an eye's axis, or a ring of light."""
    x, y = paint.disc_grid(reach)
    distance = np.hypot(x, y)
    beam = np.clip((0.58 - np.abs(np.arctan2(y, x))) * distance * reach / 3, 0, 1)
    return paint.sprite(mix(colour, TEXT, 0.45), (1 - distance**1.5) * (beam if directed else 0.8))


@lru_cache(maxsize=32)
def _moth(half_span: int, spread: float, colour: Colour) -> Surface:
    """The moth at twice its size, for a smooth turn."""
    unit = 4 * half_span
    image = Surface((round(2.3 * unit),) * 2, pygame.SRCALPHA)
    image.fill((*_INK, 0))
    centre, edge = image.width / 2, max(1, unit // 22)

    def at(x: float, y: float) -> tuple[float, float]:
        return centre + unit * x, centre + unit * y

    for side in (spread, -spread):
        for outline, shade in ((_HINDWING, mix(_FUR, colour, 0.55)), (_FOREWING, _WING)):
            points = [at(x, side * y) for x, y in _rounded(np.array(outline))]
            pygame.draw.polygon(image, shade, points)
            pygame.draw.lines(image, _INK, True, points, edge)
        for x, y in ((0.26, 0.92), (0.02, 0.84), (-0.16, 0.62)):
            pygame.draw.line(image, _FUR, at(0.16, 0), at(x, side * y), edge)
        for shade, radius in ((_INK, 0.125), (colour, 0.085)):
            pygame.draw.circle(image, shade, at(0.1, side * 0.62), unit * radius)
    for side in (1, -1):
        for along in np.linspace(0, 1, 9):  # a feathered antenna
            x, y = 0.45 + 0.5 * along - 0.14 * along**2, side * (0.04 + 0.3 * along**1.6)
            pygame.draw.circle(image, _WING, at(x, y), unit * (0.022 + 0.03 * math.sin(3 * along)))
    for x, length, width in ((-0.24, 0.42, 0.115), (0.18, 0.22, 0.145), (0.42, 0.1, 0.1)):
        segment = Rect(at(x - length, -width), (2 * unit * length, 2 * unit * width))
        pygame.draw.ellipse(image, _FUR, segment)
        pygame.draw.ellipse(image, _INK, segment, edge)
    return pygame.transform.smoothscale_by(image, 0.5)


def _rounded(corners: Array) -> Array:
    """A closed outline with its corners cut three times over (Chaikin's curve)."""
    for _ in range(3):
        following = np.roll(corners, -1, axis=0)
        cuts = (0.8 * corners + 0.2 * following, 0.2 * corners + 0.8 * following)
        corners = np.stack(cuts, axis=1).reshape(-1, 2)
    return corners
