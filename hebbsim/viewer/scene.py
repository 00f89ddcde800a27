"""What a body's scene is given to draw, and what the mouse may ask of it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pygame import Surface

from hebbsim.viewer.paint import Array, Point
from hebbsim.viewer.theme import AGENTS, Colour


@dataclass(frozen=True)
class Moment:
    """A body at one step. A picture depends on this and the camera alone, so replays are exact."""

    past: Mapping[str, Array]
    """Each field of the body's state, with a row for each recent step of this episode."""
    observation: Array
    colour: Colour = AGENTS[0]

    def __getitem__(self, field: str) -> Any:
        """A field of the body's state now."""
        return self.past[field][-1]


class Scene(ABC):
    """Draws one body. A `Body` names its scene as `scene="module:Class"`."""

    def __init__(self, params: Any) -> None:
        self.params = params

    @abstractmethod
    def draw(self, surface: Surface, moment: Moment) -> None:
        """Cover all of `surface`, which may have any size."""

    def holds_source(self, size: Point, pixel: Point, moment: Moment) -> bool:
        """Whether a press at `pixel` takes hold of the source. If not, dragging orbits."""
        return False

    def source_under(self, size: Point, pixel: Point, moment: Moment) -> Array:
        """The body's `source` when it has been dragged to `pixel`."""
        raise NotImplementedError

    def orbit(self, right: float, down: float) -> None:  # noqa: B027
        """Turn the camera, for a drag given in units of the scene's height."""

    def zoom(self, notches: float) -> None:  # noqa: B027
        """Move the camera in, for a turn of the mouse wheel."""
