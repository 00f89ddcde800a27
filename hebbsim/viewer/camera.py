"""A perspective camera that orbits a point, and shaded solids to draw through it. z is up."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
import pygame
from pygame import Surface

from hebbsim.viewer import paint
from hebbsim.viewer.paint import Array, Point
from hebbsim.viewer.theme import NIGHT, TEXT, Colour, mix

_FOCAL_LENGTH = 2.0
"""In units of the picture's shorter side."""
_LIGHT = np.array([-0.45, 0.6, 0.66])
"""Toward the light, as seen by the camera: right, up, and out of the picture."""
_STRIPS = 12


@dataclass(frozen=True)
class Camera:
    target: tuple[float, float, float]
    distance: float
    azimuth: float
    elevation: float
    closeness: float = 1.0

    def orbited(self, right: float, down: float) -> Self:
        elevation = min(max(self.elevation + 2.5 * down, 0.03), 1.5)
        return replace(self, azimuth=self.azimuth - 3.5 * right, elevation=elevation)

    def zoomed(self, notches: float) -> Self:
        return replace(self, closeness=min(max(self.closeness * 1.12**notches, 0.5), 3.0))

    @cached_property
    def axes(self) -> Array:
        """The camera's right, up and backward directions, as rows."""
        x, y = math.cos(self.azimuth), math.sin(self.azimuth)
        level, rise = math.cos(self.elevation), math.sin(self.elevation)
        return np.array([(-y, x, 0), (-x * rise, -y * rise, level), (x * level, y * level, rise)])

    def project(self, size: Point, points: Any) -> tuple[Any, Any]:
        """The pixels of `points` [..., 3], and the pixels to a metre at each, as lists."""
        seen = (np.asarray(points) - self.target) @ self.axes.T
        depth = np.maximum(self.distance - seen[..., 2:], 0.2 * self.distance)
        scale = _FOCAL_LENGTH * self.closeness * min(size) / depth
        pixels = np.asarray(size) / 2 + seen[..., :2] * scale * (1, -1)
        return pixels.tolist(), scale[..., 0].tolist()

    def slide(self, size: Point, point: Array, pixel: Point) -> Array:
        """`point`, moved at its own depth until it lies under `pixel`."""
        (x, y), scale = self.project(size, point)
        moved: Array = point + np.array([pixel[0] - x, y - pixel[1]]) / scale @ self.axes[:2]
        return moved


def draw_ball(surface: Surface, colour: Colour, centre: Point, radius: float) -> None:
    paint.stamp(surface, _ball(max(2, round(radius)), colour), centre)


def draw_rod(surface: Surface, colour: Colour, ends: Any, radii: Point) -> None:
    """A tapered cylinder between two pixels, in strips that each face the light in their way."""
    start, end = np.asarray(ends)
    along = (end - start) / max(math.dist(start, end), 1e-6)
    across = np.array([-along[1], along[0]])
    edges = np.sin(np.linspace(-math.pi / 2, math.pi / 2, _STRIPS + 1))
    middles = (edges[1:] + edges[:-1]) / 2
    shades = _shade(colour, middles * across[0], -middles * across[1]).astype(int).tolist()
    near = (start + np.outer(edges, across) * radii[0]).tolist()
    far = (end + np.outer(edges, across) * radii[1]).tolist()
    for strip, shade in enumerate(shades):
        corners = (near[strip], far[strip], far[strip + 1], near[strip + 1])
        pygame.draw.polygon(surface, shade, np.rint(corners).tolist())
    for rim in (0, -1):
        paint.line(surface, shades[rim], near[rim], far[rim], 2)


@lru_cache(maxsize=256)
def _ball(radius: int, colour: Colour) -> Surface:
    x, y = np.broadcast_arrays(*paint.disc_grid(radius))
    return paint.sprite(_shade(colour, x, y), (1 - np.hypot(x, y)) * radius + 0.3)


def _shade(colour: Colour, x: Array, y: Array) -> Array:
    """The colour of a surface whose normal leans right by `x` and up by `y`."""
    out = np.sqrt(np.clip(1 - x**2 - y**2, 0, 1))
    lit = np.clip(x * _LIGHT[0] + y * _LIGHT[1] + out * _LIGHT[2], 0, 1)[..., None]
    dark = np.array(mix(NIGHT, colour, 0.28))
    matt = dark + (colour - dark) * lit
    glossy: Array = matt + (TEXT - matt) * 0.6 * lit**14
    return glossy


def draw_shadow(surface: Surface, outlines: Any, opacity: int) -> None:
    """Darken the union of some polygons, with a soft edge."""
    corners = np.concatenate(outlines)
    low, high = corners.min(axis=0) - 6, corners.max(axis=0) + 6
    area = pygame.Rect(low.tolist(), (high - low).tolist()).clip(surface.get_rect())
    if min(area.size) < 3:
        return
    layer = Surface(area.size, pygame.SRCALPHA)
    for outline in outlines:
        pygame.draw.polygon(layer, (0, 0, 0, opacity), (outline - np.array(area.topleft)).tolist())
    blurred = pygame.transform.smoothscale(layer, (area.width // 3, area.height // 3))
    surface.blit(pygame.transform.smoothscale(blurred, area.size), area)
