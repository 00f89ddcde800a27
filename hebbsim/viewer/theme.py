"""Colours. Those that carry meaning are Okabe and Ito's, which stay apart for colour-blind eyes."""

from pygame import Color

Colour = tuple[int, int, int]

BACKGROUND: Colour = (11, 14, 22)
CARD: Colour = (21, 26, 39)
NIGHT: Colour = (13, 16, 32)
RULE: Colour = (48, 57, 78)
MUTED: Colour = (150, 161, 184)
TEXT: Colour = (238, 241, 247)

POSITIVE: Colour = (230, 159, 0)
NEGATIVE: Colour = (86, 180, 233)
FIRING: Colour = (255, 246, 214)
EXPLORING: Colour = (222, 141, 186)
ALARM: Colour = (240, 120, 50)
AGENTS: tuple[Colour, ...] = ((86, 180, 233), (240, 228, 66), (222, 141, 186), (40, 190, 145))


def mix(start: Colour | Color, end: Colour, share: float) -> Colour:
    """The colour that lies `share` of the way from `start` to `end`."""
    share = min(max(share, 0.0), 1.0)
    return (
        int(start[0] + (end[0] - start[0]) * share),
        int(start[1] + (end[1] - start[1]) * share),
        int(start[2] + (end[2] - start[2]) * share),
    )


def signed(value: float, base: Colour = CARD) -> Colour:
    """The colour of a value in [-1, 1]."""
    return mix(base, POSITIVE if value > 0 else NEGATIVE, abs(value))
