"""How fast simulated time runs against the clock on the wall."""

import math
from time import perf_counter

FLAT_OUT = math.inf
SPEEDS = (0.02, 0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 64.0, 256.0, FLAT_OUT)
_LONGEST_GAP = 0.25
"""Time lost to a longer stall is not made up."""


class Pace:
    def __init__(self, dt: float, speed: float, top: float = FLAT_OUT) -> None:
        self.speed, self.paused = min(speed, top), False
        self._dt, self._top = dt, top
        self._owed, self._asked = 0.0, perf_counter()

    def __str__(self) -> str:
        return "paused" if self.paused else describe_speed(self.speed)

    def toggle(self) -> None:
        self.paused = not self.paused

    def set(self, speed: float) -> None:
        self.speed, self.paused = min(speed, self._top), False

    def faster(self) -> None:
        self.set(next((speed for speed in SPEEDS if speed > self.speed), FLAT_OUT))

    def slower(self) -> None:
        self.set(next((speed for speed in SPEEDS[::-1] if speed < self.speed), self.speed))

    def due(self, most: int) -> int:
        """The steps that have fallen due since the last call. Any beyond `most` are dropped."""
        then, self._asked = self._asked, perf_counter()
        if self.paused:
            return 0
        gap = min(max(self._asked - then, 1e-9), _LONGEST_GAP)
        steps, self._owed = divmod(min(self._owed + gap * self.speed / self._dt, most), 1)
        return int(steps)


def describe_speed(speed: float) -> str:
    return "flat out" if speed == FLAT_OUT else "real time" if speed == 1 else f"{speed:g}× speed"


def clock_face(seconds: float) -> str:
    """Minutes and seconds, or with hours once there are any."""
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    if minutes < 60:
        return f"{minutes}:{hundredths / 100:05.2f}"
    return f"{minutes // 60}:{minutes % 60:02}:{hundredths // 100:02}"
