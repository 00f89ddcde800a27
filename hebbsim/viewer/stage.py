"""Draws frames. The live lab, a replay and a video all show this one picture."""

import traceback
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Any

import gymnasium as gym
import pygame
from pygame import Rect, Surface

from hebbsim.body import BodyEnv
from hebbsim.catalog import BODIES
from hebbsim.errors import HebbsimError, ParameterError
from hebbsim.recording.frame import STOPPED, Frame, Subject
from hebbsim.viewer import paint, signals
from hebbsim.viewer.chart import Curve, draw_chart
from hebbsim.viewer.equations import draw_equations
from hebbsim.viewer.layout import MOST_AGENTS, LaneLayout, Layout, lay_out
from hebbsim.viewer.network import NetworkPanel, draw_weights
from hebbsim.viewer.pace import clock_face
from hebbsim.viewer.scene import Moment, Scene
from hebbsim.viewer.theme import AGENTS, ALARM, BACKGROUND, CARD, MUTED, NIGHT, Colour


def check_count(agents: int) -> None:
    if agents > MOST_AGENTS:
        raise ParameterError(f"at most {MOST_AGENTS} agents fit side by side, not {agents}")


def short_name(subject: Subject) -> str:
    return next((name for name, (id_, _) in BODIES.items() if id_ == subject.env), subject.env)


def scene_for(subject: Subject) -> Scene | None:
    """The scene of a registered body. Nothing is imported that a recording names."""
    spec = gym.registry.get(subject.env)
    if spec is None or not subject.constants:
        return None
    entry = spec.entry_point
    kind: Any = resolve_name(entry) if isinstance(entry, str) else entry
    if not (isinstance(kind, type) and issubclass(kind, BodyEnv) and kind.body.scene):
        return None
    parameters = kind.body.parameters
    scene: Scene = resolve_name(kind.body.scene)(parameters(**parameters.select(subject.constants)))
    return scene


def moment_of(frame: Frame, colour: Colour = AGENTS[0]) -> Moment:
    recent = frame.recent
    this_episode = slice(-max(int(recent["episode_steps"][-1]), 1), None)
    past = {k[5:]: rows[this_episode] for k, rows in recent.items() if k.startswith("body.")}
    return Moment(past, recent["next_observation"][-1], colour)


class Stage:
    """Holds the cameras, and what is worth keeping from one picture to the next."""

    def __init__(self, subjects: Sequence[Subject], with_footer: bool = True) -> None:
        check_count(len(subjects))
        self.scenes = [scene_for(subject) for subject in subjects]
        self._networks = [NetworkPanel() for _ in subjects]
        self._equations = tuple(tuple(subject.equations) for subject in subjects)
        self._with_footer = with_footer
        self._chart: tuple[object, Surface] | None = None

    def layout(self, size: tuple[int, int]) -> Layout:
        return lay_out(size, self._equations, self._with_footer)

    def draw(self, surface: Surface, frames: Sequence[Frame]) -> None:
        layout = self.layout(surface.size)
        unit, curves = layout.unit, [Curve.of(frame) for frame in frames]
        surface.fill(BACKGROUND)
        _draw_header(surface, layout.header, frames, unit)
        for index, (lane, frame) in enumerate(zip(layout.lanes, frames, strict=True)):
            paint.box(surface, CARD, lane.card, 10 * unit)
            score = curves[index] if len(frames) > 1 else None
            _draw_title(surface, lane.title, frame, AGENTS[index], score, unit)
            draw_equations(surface, lane.equations, frame.subject.equations, len(frames) == 1, unit)
            if frame.recent:
                self._draw_lane(surface, lane, index, frame, unit)
            else:
                paint.box(surface, NIGHT, lane.scene, 10 * unit)
                _draw_waiting(surface, lane.scene, frame, unit)
        key = layout, [curve.content for curve in curves], [frame.events for frame in frames]
        if self._chart is None or self._chart[0] != key:
            draw_chart(surface, layout.chart, frames, curves, unit)
            self._chart = key, surface.subsurface(layout.chart).copy()
        surface.blit(self._chart[1], layout.chart)

    def _draw_lane(
        self, surface: Surface, lane: LaneLayout, index: int, frame: Frame, unit: float
    ) -> None:
        view, scene = surface.subsurface(lane.scene), self.scenes[index]
        if scene:
            _draw_scene(view, scene, frame, AGENTS[index])
        elif frame.pictures:
            picture = paint.picture(frame.pictures["picture"][0])
            fitted = picture.get_rect().fit(view.get_rect())
            view.fill(NIGHT)
            view.blit(pygame.transform.smoothscale(picture, fitted.size), fitted)
        else:
            signals.draw_traces(view, frame, unit)
        paint.round_off(view, CARD if lane.card.contains(lane.scene) else BACKGROUND, 10 * unit)
        corner: tuple[float, float] = (12 * unit, 12 * unit)
        for condition in _conditions(frame):
            chip = paint.pill(view, condition, 17 * unit, NIGHT, ALARM, topleft=corner)
            corner = (12 * unit, chip.bottom + 6 * unit)
        network = lane.network
        if lane.matrix and frame.synapses and frame.subject.feeds:
            draw_weights(surface, lane.matrix, frame, unit)
        elif lane.matrix:
            network = network.union(lane.matrix)
        self._networks[index].draw(surface, network, frame, unit)
        signals.draw_reward(surface, lane.signals, frame, unit)


def _draw_scene(surface: Surface, scene: Scene, frame: Frame, colour: Colour) -> None:
    try:
        scene.draw(surface, moment_of(frame, colour))
    except Exception as error:  # as when a body has been edited since it was recorded
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise HebbsimError(
            f"{type(scene).__name__} cannot draw step {frame.step:,}: {type(error).__name__}: "
            f"{error} ({place.filename}, line {place.lineno})"
        ) from error


def _draw_header(surface: Surface, area: Rect, frames: Sequence[Frame], unit: float) -> None:
    subject, y = frames[0].subject, area.centery
    mark = paint.text(surface, "hebbsim", 26 * unit, bold=True, midleft=(area.left + 2, y))
    spot: paint.Point = (mark.right + 14 * unit, y)
    paint.text(surface, short_name(subject), 26 * unit, MUTED, room=330 * unit, midleft=spot)
    seconds = max(frame.step for frame in frames) * subject.dt
    clock = paint.text(surface, clock_face(seconds), 30 * unit, bold=True, midright=(area.right, y))
    spot = (clock.left - 10 * unit, y + 4 * unit)
    paint.text(surface, "simulated", 14 * unit, MUTED, midright=spot)


def _conditions(frame: Frame) -> list[str]:
    if not frame.events:
        return []
    return frame.events[-1].conditions + [STOPPED] * (frame.events[-1].what == STOPPED)


def _draw_waiting(surface: Surface, area: Rect, frame: Frame, unit: float) -> None:
    if STOPPED not in _conditions(frame):
        x, y = area.center
        paint.text(surface, "Compiling…", 26 * unit, bold=True, midbottom=(x, y))
        paint.text(surface, "once; it is kept on disk", 15 * unit, MUTED, midtop=(x, y + 6 * unit))


def _draw_title(
    surface: Surface, area: Rect, frame: Frame, colour: Colour, score: Curve | None, unit: float
) -> None:
    y, right = area.centery, float(area.right)
    if score:
        right = paint.text(surface, score.latest, 26 * unit, colour, True, midright=(right, y)).left
    size, room = min(20 * unit, area.width / 17), right - area.left - 8 * unit
    words = frame.subject.agent
    if paint.text_width(words, size, bold=True) > room:
        words = words.rpartition(":")[2]
    name = paint.text(surface, words, size, colour, True, room, midleft=(area.left, y))
    facts, x = _facts(frame), name.right + 14 * unit
    if score and score.exploration is not None:
        facts.insert(len(facts) - 1, f"exploring {score.exploration[-1]:.0%}")
    while facts and paint.text_width(" · ".join(facts), 14 * unit) > right - x - 8 * unit:
        facts.pop()
    paint.text(surface, " · ".join(facts), 14 * unit, MUTED, midleft=(x, y + 2 * unit))


def _facts(frame: Frame) -> list[str]:
    """What is said beside an agent's name, the most important first."""
    if not frame.events:
        return []
    event = frame.events[-1]
    settings = frame.subject.settings | event.settings
    shown = [name for name in ("rate", "actor_rate", "noise") if name in settings]
    facts = [f"{name} {settings[name]:.3g}" for name in shown if isinstance(settings[name], float)]
    age = clock_face(int((frame.step - event.born) * frame.subject.dt)).removesuffix(".00")
    return [f"age {age}"] * bool(event.born) + facts + [f"seed {event.seed}"]
