"""The speed of the live lab, of recording and of video.

python benchmarks/viewer.py

It prints the tables of docs/viewer.md and docs/replays.md, in about a minute. With a display it
uses a real window; without one, the same drawing goes to SDL's dummy driver.
"""

import multiprocessing
import os
import random
import statistics
import tempfile
import threading
import time
import tracemalloc
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

from hebbsim.catalog import make_agent, make_env
from hebbsim.errors import HebbsimError
from hebbsim.recording import Recorder, Recording
from hebbsim.viewer import paint
from hebbsim.viewer.lab import Lab
from hebbsim.viewer.live import LiveWindow
from hebbsim.viewer.pace import FLAT_OUT
from hebbsim.viewer.stage import Stage
from hebbsim.viewer.window import require_display

import pygame  # isort: skip  (after hebbsim.viewer, which silences its greeting)

SIZE = (1280, 720)
SECONDS = 3.0
HOUR = 180_000


class Watched(LiveWindow):
    """A window that notes when it shows each picture, and whether the help is in it."""

    def _draw(self) -> None:
        super()._draw()
        self.pictures.append((perf_counter(), self.helping))


def watch(lab: Lab, speed: float, pressing: bool = False, seconds: float | None = SECONDS) -> dict:
    """Run the window for `seconds`, or until the first step is shown, and press H now and then."""
    window = Watched(lab, speed, SIZE, Path())
    window.pictures, delays = [], []

    def press() -> None:
        start = perf_counter()
        while perf_counter() - start < seconds if seconds else not window.frames[0].recent:
            # Timed from when the press is due, since this thread too must wait for the GIL.
            due = perf_counter() + random.uniform(0.05, 0.15)
            time.sleep(max(due - perf_counter(), 0))
            if pressing:
                wanted, seen = not window.helping, len(window.pictures)
                for kind in (pygame.KEYDOWN, pygame.KEYUP):
                    pygame.event.post(pygame.Event(kind, key=pygame.K_h, mod=0))
                while not (shown := [t for t, open_ in window.pictures[seen:] if open_ == wanted]):
                    time.sleep(0.01)
                delays.append(shown[0] - due)
        window.is_open = False

    start, clock = perf_counter(), lab.clock
    threading.Thread(target=press).start()
    window.run()
    took = perf_counter() - start
    return {
        "fps": len(window.pictures) / took,
        "rate": (lab.clock - clock) / took,
        "delays": delays,
    }


def new_lab(env: str, agents: int = 1, **settings) -> Lab:
    return Lab([make_agent("hebbian", make_env(env), 0, **settings) for _ in range(agents)])


def warm(lab: Lab, steps: int = 3000) -> Lab:
    lab.advance(steps)
    return lab


def drawing_time(lab: Lab) -> float:
    """The median CPU seconds of a picture in which every panel is new."""
    stage, canvas, times = Stage(lab.subjects), paint.canvas(SIZE), []
    for _ in range(60):
        lab.advance(10)
        frames, start = lab.frames(), time.thread_time()
        stage.draw(canvas, frames)
        times.append(time.thread_time() - start)
    return statistics.median(times)


def answer(delays: list[float]) -> str:
    median, worst = 1000 * statistics.median(delays), 1000 * max(delays)
    return f"{median:.0f} ms, at worst {worst:.0f} ms of {len(delays)}"


def while_compiling() -> list[float]:
    return watch(new_lab("moth"), 1, pressing=True, seconds=None)["delays"]


def live_rows(folder: Path) -> Iterator[tuple[str, str]]:
    for env in ("moth", "arm"):
        lab = warm(new_lab(env, 2))
        fps, drawing = watch(lab, 4)["fps"], 1000 * drawing_time(lab)
        yield (
            f"Two agents, {env}, 4× speed",
            f"{fps:.0f} frames/s; {drawing:.1f} ms of CPU to draw one",
        )
    for name, speed in (("in real time", 1), ("flat out", FLAT_OUT)):
        yield (
            f"Key to picture, {name}",
            answer(watch(warm(new_lab("moth", 2)), speed, True)["delays"]),
        )
    large = warm(new_lab("moth", neurons=1024), 1)
    yield "Key to picture, flat out, 1,024 neurons", answer(watch(large, FLAT_OUT, True)["delays"])
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "empty cache")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        yield "Key to picture, during first compilation", answer(pool.apply(while_compiling))
        pool.close()
        pool.join()
    agent = make_agent("hebbian", make_env("moth")).learn(100_000)
    start = perf_counter()
    agent.learn(10**9, stop=lambda: perf_counter() - start > SECONDS)
    headless = (agent.steps - 100_000) / (perf_counter() - start)
    rate = watch(warm(new_lab("moth"), 100_000), FLAT_OUT)["rate"]
    yield "Flat out, one moth", f"{rate:,.0f} steps/s, {rate / headless:.0%} of the headless rate"


def peak_memory(path: Path, steps: int) -> float:
    agent = make_agent("hebbian", make_env("moth")).learn(100_000)
    tracemalloc.start()
    Recorder(agent, path, overwrite=True).learn(steps).close()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def replay_rows(folder: Path) -> Iterator[tuple[str, str]]:
    path, agent = folder / "hour.rec", make_agent("hebbian", make_env("moth")).compile()
    start = perf_counter()
    Recorder(agent, path).learn(HOUR).close()
    took, size = perf_counter() - start, path.stat().st_size
    yield "Recording one simulated hour", f"{took:.1f} s, {size / 1e6:.0f} MB"
    peaks = [peak_memory(folder / "memory.rec", hours * HOUR) for hours in (1, 4)]
    yield "Peak memory of recording 1 and 4 hours", "{:.0f} MB and {:.0f} MB".format(*peaks)
    start = perf_counter()
    recording = Recording(path)
    recording.frames(1)
    yield "Opening that hour", f"{1000 * (perf_counter() - start):.0f} ms"
    stage, canvas, delays = Stage([recording.lives[0].subject]), paint.canvas(SIZE), []
    for step in random.sample(range(1, HOUR), 200):
        start = perf_counter()
        stage.draw(canvas, recording.frames(step))
        delays.append(perf_counter() - start)
    yield "Seeking anywhere in it, and drawing", answer(delays)
    start = perf_counter()
    recording.video(folder / "film.mp4", stop="20s")
    yield "MP4 export, 1280x720 at 25 frames/s", f"{20 / (perf_counter() - start):.1f}× real time"


def main() -> None:
    random.seed(0)
    try:
        require_display()
    except HebbsimError:
        pygame.display.quit()
        os.environ["SDL_VIDEODRIVER"] = "dummy"
        require_display()
    print(f"Video driver: {pygame.display.get_driver()}")
    with tempfile.TemporaryDirectory() as folder:
        for rows in (live_rows, replay_rows):
            print("\n| Measure | Result |\n|---|---|")
            for measure, result in rows(Path(folder)):
                print(f"| {measure} | {result} |", flush=True)


if __name__ == "__main__":
    main()
