"""How heat looks, in both scenes."""

from functools import lru_cache

import numpy as np
import pygame
from pygame import Surface

from hebbsim.viewer import paint
from hebbsim.viewer.theme import NIGHT, Colour

EMBER: Colour = (255, 150, 50)
FLAME: Colour = (255, 244, 200)
_HEATS = (0.05, 0.2, 0.4, 0.65, 0.88, 1.0)
_COLOURS = (NIGHT, (30, 20, 50), (66, 26, 68), (122, 40, 64), (190, 76, 46), (240, 146, 52))
_BANDS = 22
"""Heat is drawn in steps, whose edges are isotherms."""


@lru_cache(maxsize=2)
def heat_map(reach: int, heat_radius: float) -> Surface:
    """The heat within `reach` pixels of a source at the centre."""
    axis = (np.arange(reach, dtype=np.float32) + 0.5) / np.float32(heat_radius)
    heat = 1 / (1 + axis[:, None] ** 2 + axis[None, :] ** 2)
    levels = (np.arange(_BANDS + 1) + 0.5) / _BANDS
    palette = np.stack([np.interp(levels, _HEATS, part) for part in np.transpose(_COLOURS)], 1)
    quarter = paint.picture(palette.astype(np.uint8)[(heat * _BANDS).astype(np.uint8)])
    whole = paint.canvas((2 * reach, 2 * reach))
    for left in (False, True):
        for top in (False, True):
            corner = (0 if left else reach, 0 if top else reach)
            whole.blit(pygame.transform.flip(quarter, left, top), corner)
    return whole


def draw_source(surface: Surface, centre: paint.Point, radius: float) -> None:
    paint.stamp(surface, paint.halo(round(radius) * 4, (255, 214, 120)), centre)
    paint.disc(surface, FLAME, centre, radius)
