"""`render()` for a body's Gymnasium env."""

from collections import deque
from pkgutil import resolve_name

import numpy as np
import pygame

from hebbsim.body import BodyEnv
from hebbsim.compiled.record import arrays_of
from hebbsim.viewer import paint
from hebbsim.viewer.scene import Moment, Scene

SIZE = (512, 512)
TRAIL_STEPS = 150


class EnvRenderer:
    """Draws an env's scene into an array, or into a window of its own at the env's pace."""

    def __init__(self, env: BodyEnv) -> None:
        assert env.body.scene
        self._env = env
        self._scene: Scene = resolve_name(env.body.scene)(env.params)
        self._canvas = paint.canvas(SIZE)
        self._past: deque[dict[str, paint.Array]] = deque(maxlen=TRAIL_STEPS)
        self._ticks = 0
        self._window: pygame.Window | None = None
        self._dismissed = False
        self._clock = pygame.Clock()

    def render(self) -> paint.Array | None:
        if self._dismissed:
            return None
        self._scene.draw(self._canvas, self._moment())
        if self._env.render_mode == "rgb_array":
            return paint.pixels(self._canvas)
        self._show()
        return None

    def close(self) -> None:
        """Close this env's window, and leave pygame running for the others."""
        if self._window:
            self._window.destroy()
        self._window = None

    def _moment(self) -> Moment:
        world, past = self._env.world, self._past
        now = {name: value.copy() for name, value in arrays_of(world.state).items()}
        # A reset adds a tick but no step, so a gap between the two means a new episode.
        if past and now["steps"] - past[-1]["steps"] != world.ticks - self._ticks:
            past.clear()
        elif past and world.ticks == self._ticks:
            past.pop()
        past.append(now)
        self._ticks = world.ticks
        while now["steps"] - past[0]["steps"] >= TRAIL_STEPS:
            past.popleft()
        rows = {name: np.array([state[name] for state in past]) for name in now}
        return Moment(rows, world.observation)

    def _show(self) -> None:
        if self._window is None:
            pygame.display.init()
            pygame.register_quit(self.close)  # another env's close() may call pygame.quit()
            self._window = pygame.Window(f"hebbsim: {type(self._env).__name__}", SIZE)
        self._window.get_surface().blit(self._canvas)
        self._window.flip()
        for event in pygame.event.get(pygame.WINDOWCLOSE):
            if event.window is self._window:
                self._dismissed = True
                self.close()
            elif event.window is not None:
                pygame.event.post(event)
        self._clock.tick(self._env.metadata["render_fps"])
