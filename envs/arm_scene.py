"""The arm in perspective, on a post that is just tall enough to keep its tip off the floor."""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
from pygame import Surface

from hebbsim.viewer import paint
from hebbsim.viewer.camera import Camera, draw_ball, draw_rod, draw_shadow
from hebbsim.viewer.paint import Array, Point
from hebbsim.viewer.scene import Moment, Scene
from hebbsim.viewer.theme import FIRING, NIGHT, RULE, TEXT, Colour, mix

from .glow import EMBER, draw_source

_STEEL: Colour = (206, 214, 228)
_POST: Colour = (104, 116, 142)
_FLOOR: Colour = (38, 45, 68)
_CIRCLE = np.array([(math.cos(a), math.sin(a), 0.0) for a in np.linspace(0, math.tau, 49)])
# As shares of the arm's reach.
_JOINT_RADII = np.array([0.075, 0.06, 0.036])
_FLOOR_RADIUS, _STALK = 1.25, 0.085


class ArmScene(Scene):
    def __init__(self, params: Any) -> None:
        super().__init__(params)
        self.reach = params.upper_arm + params.forearm
        droop = math.sin(min(max(params.shoulder_limits[0], -math.pi / 2), 0))
        self.floor = params.upper_arm * droop - params.forearm
        extent = max(self.reach, params.source_range[1])
        self.camera = Camera((0.36 * extent, 0.0, -0.08 * extent), 3.7 * extent, -1.4, 0.36)

    def draw(self, surface: Surface, moment: Moment) -> None:
        project = partial(self.camera.project, surface.size)
        joints = np.array([np.zeros(3), moment["elbow"], moment["tip"]])
        surface.blit(_stage(surface.size, self.camera, self.reach, self.floor))
        self._draw_on_floor(surface, joints, moment)
        source, nearness = project(moment["source"])
        glow = min(self.params.heat_radius * project(self.camera.target)[1], max(surface.size))
        paint.stamp(surface, paint.halo(round(glow), (235, 96, 44)), source, 0.85)
        flown = project(moment.past["tip"][::-2][::-1])[0]
        paint.trail(surface, moment.colour, flown, min(surface.size) / 170)
        solids = self._arm(surface, joints, moment) + self._sensors(surface, moment)
        solids.append(
            (nearness, partial(draw_source, surface, source, 0.026 * self.reach * nearness))
        )
        for _, draw in sorted(solids, key=lambda solid: solid[0]):
            draw()
        ring = min(self.params.target_radius * nearness, max(surface.size))
        colour, width = (TEXT, min(surface.size) / 240) if moment["on_target"] else (EMBER, 1)
        paint.disc(surface, colour, source, ring, width)

    def holds_source(self, size: Point, pixel: Point, moment: Moment) -> bool:
        return math.dist(pixel, self.camera.project(size, moment["source"])[0]) < min(size) / 12

    def source_under(self, size: Point, pixel: Point, moment: Moment) -> Array:
        point = self.camera.slide(size, moment["source"], pixel)
        point[2] = max(point[2], self.floor)
        return point * min(1.0, _FLOOR_RADIUS * self.reach / max(math.hypot(*point), 1e-9))

    def orbit(self, right: float, down: float) -> None:
        self.camera = self.camera.orbited(right, down)

    def zoom(self, notches: float) -> None:
        self.camera = self.camera.zoomed(notches)

    def _draw_on_floor(self, surface: Surface, joints: Array, moment: Moment) -> None:
        """Shadows from straight above, and plumb lines down to them: the cues for depth."""
        project = partial(self.camera.project, surface.size)
        above = np.array([*joints, moment["source"]])
        below = above * (1, 1, 0) + (0, 0, self.floor)
        radii = self.reach * _JOINT_RADII
        left = moment["axes"][1] * radii[:, None] * 0.7
        outlines = [below[k] + _CIRCLE[::3] * radii[k] for k in (1, 2)]
        outlines.append(np.concatenate([below[:3] + left, (below[:3] - left)[::-1]]))
        draw_shadow(surface, [project(outline)[0] for outline in outlines], 130)
        spot = project(below[3] + _CIRCLE[::2] * 0.05 * self.reach)[0]
        paint.polygon(surface, mix(_FLOOR, EMBER, 0.6), spot)
        for index, colour in ((2, moment.colour), (3, EMBER)):
            ends = project([above[index], below[index]])[0]
            paint.line(surface, mix(_FLOOR, colour, 0.4), *ends)

    def _arm(self, surface: Surface, joints: Array, moment: Moment) -> list[tuple[float, Any]]:
        """Each solid's nearness, and the call that draws it."""
        pixels, scales = self.camera.project(surface.size, [(0, 0, self.floor), *joints])
        radii = self.reach * np.array([0.07, *_JOINT_RADII]) * scales
        solids: list[tuple[float, Callable[[], None]]] = []
        for k, colour in enumerate((_POST, _STEEL, _STEEL)):
            rod = partial(draw_rod, surface, colour, pixels[k : k + 2], 0.68 * radii[k : k + 2])
            ball = partial(draw_ball, surface, moment.colour, pixels[k + 1], radii[k + 1])
            # A rod lies behind the balls at both its ends, which hide its cut edges.
            solids += [(min(scales[k : k + 2]) - 1e-6, rod), (scales[k + 1], ball)]
        return solids

    def _sensors(self, surface: Surface, moment: Moment) -> list[tuple[float, Any]]:
        def draw(end: Point, scale: float, reading: float) -> None:
            radius = 0.014 * self.reach * scale
            paint.line(surface, _POST, tip, end, radius / 2)
            paint.stamp(surface, paint.halo(round(3.5 * radius), FIRING), end, reading)
            paint.disc(surface, mix(RULE, FIRING, max(reading, 0) ** 0.6), end, radius)

        tip = self.camera.project(surface.size, moment["tip"])[0]
        directions = np.stack([moment["axes"], -moment["axes"]], axis=1).reshape(6, 3)
        ends = self.camera.project(surface.size, moment["tip"] + _STALK * self.reach * directions)
        sensors = zip(*ends, moment.observation.tolist(), strict=False)
        return [(scale, partial(draw, end, scale, reading)) for end, scale, reading in sensors]


@lru_cache(maxsize=2)
def _stage(size: tuple[int, int], camera: Camera, reach: float, floor: float) -> Surface:
    """All that stands still: the floor, its grid, and the foot of the post."""
    surface = paint.canvas(size)
    surface.fill(NIGHT)

    def on_floor(points: Any) -> Any:
        return camera.project(size, np.asarray(points) * reach + (0, 0, floor))[0]

    rim = on_floor(_CIRCLE * _FLOOR_RADIUS)
    paint.polygon(surface, _FLOOR, rim)
    lines = mix(_FLOOR, TEXT, 0.13)
    for offset in np.arange(-1, 1.1, 0.25):
        half = math.sqrt(_FLOOR_RADIUS**2 - offset**2)
        paint.line(surface, lines, *on_floor([(offset, -half, 0), (offset, half, 0)]))
        paint.line(surface, lines, *on_floor([(-half, offset, 0), (half, offset, 0)]))
    paint.path(surface, lines, rim, 2)
    for height in np.linspace(0, 0.04, 12):
        colour = _POST if height == 0.04 else mix(NIGHT, _POST, 0.45)
        paint.polygon(surface, colour, on_floor(_CIRCLE * 0.17 + (0, 0, height - 0.04)))
    return surface
