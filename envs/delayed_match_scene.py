"""A trial as a time line: the two stimuli, and the answer on its way to the target."""

from pygame import Rect, Surface

from hebbsim.viewer import paint
from hebbsim.viewer.paint import Point
from hebbsim.viewer.scene import Moment, Scene
from hebbsim.viewer.theme import CARD, MUTED, NEGATIVE, NIGHT, POSITIVE, RULE, TEXT, mix

_STIMULI = (("A", POSITIVE), ("B", NEGATIVE))


class DelayedMatchScene(Scene):
    def draw(self, surface: Surface, moment: Moment) -> None:
        surface.fill(NIGHT)
        width, height = surface.size
        font = min(width / 34, height / 24)
        plot = Rect(0.06 * width, 0.4 * height, 0.88 * width, 0.47 * height)
        lane = Rect(plot.left, 0.2 * height, plot.width, 0.14 * height)
        self._draw_targets(surface, moment, plot, font)
        now = self._at(plot, moment["steps"], moment["answer"])
        paint.line(surface, RULE, (now[0], lane.top), (now[0], plot.bottom))
        self._draw_stimuli(surface, moment, lane, font)
        steps, answers = moment.past["steps"], moment.past["answer"]
        trace = [self._at(plot, *sample) for sample in zip(steps, answers, strict=True)]
        paint.trail(surface, moment.colour, trace, font / 4)
        paint.disc(surface, moment.colour, now, font / 2.5)
        title = (width / 2, 0.1 * height)
        paint.text(surface, self._phase(moment), 1.3 * font, bold=True, room=width, center=title)
        duration = self.params.trial_steps * self.params.dt
        below = plot.bottom + 0.7 * font
        paint.text(surface, "0 s", font, MUTED, topleft=(plot.left, below))
        paint.text(surface, f"{duration:g} s", font, MUTED, topright=(plot.right, below))

    def _at(self, area: Rect, step: float, answer: float = 0.0) -> Point:
        share = min(step / self.params.trial_steps, 1)
        return float(area.left + area.width * share), float(area.centery - answer * area.height / 2)

    def _span(self, area: Rect, start: int, steps: int) -> Rect:
        left, right = self._at(area, start)[0], self._at(area, start + steps)[0]
        return Rect(left, area.top, right - left, area.height)

    def _draw_stimuli(self, surface: Surface, moment: Moment, lane: Rect, font: float) -> None:
        """A stimulus is bright while it is shown, and dim once it has to be remembered."""
        length = self.params.stimulus_steps
        for field, start in (("first", 0), ("second", length + self.params.delay_steps)):
            card, since = self._span(lane, start, length), moment["steps"] - start
            letter, colour = _STIMULI[int(moment[field])]
            if since < 0:
                letter, ground, ink = "?", CARD, MUTED
            elif since < length:
                ground, ink = colour, NIGHT
            else:
                ground, ink = mix(NIGHT, colour, 0.2), colour
            paint.box(surface, ground, card, font / 2)
            paint.text(surface, letter, 2.2 * font, ink, bold=True, center=card.center)

    def _draw_targets(self, surface: Surface, moment: Moment, plot: Rect, font: float) -> None:
        params = self.params
        start = params.trial_steps - params.response_steps
        window = self._span(plot, start, params.response_steps)
        paint.box(surface, CARD, window.inflate(0, font), font / 2)
        paint.line(surface, RULE, plot.midleft, plot.midright)
        known = moment["steps"] >= params.stimulus_steps + params.delay_steps
        for word, target in (("different", params.target), ("same", -params.target)):
            wanted = bool(known and target == moment["target"])
            level = self._at(plot, 0, target)[1]
            paint.line(surface, RULE, (plot.left, level), (plot.right, level))
            if wanted:
                paint.line(surface, TEXT, (window.left, level), (window.right, level), font / 5)
            place = (plot.left, level + (font if target > 0 else -font))
            paint.text(surface, word, font, TEXT if wanted else MUTED, wanted, midleft=place)

    def _phase(self, moment: Moment) -> str:
        params, step = self.params, moment["steps"]
        second = params.stimulus_steps + params.delay_steps
        phases = (
            (params.stimulus_steps, "First stimulus"),
            (second, "Remember it"),
            (second + params.stimulus_steps, "Second stimulus"),
            (params.trial_steps - params.response_steps, "Wait"),
            (params.trial_steps, "Answer: same or different?"),
        )
        return next((name for end, name in phases if step < end), f"Error {moment['error']:.2f}")
