"""Makes the recordings in this folder, and the pictures and the film in docs/media/.

python replays/make.py

Each shows the default agent with its default settings. The seed is the first that is born unable
to track and is competent after each stage, so that there is learning to see.
"""

from itertools import count
from pathlib import Path

from hebbsim import evaluate
from hebbsim.catalog import make_agent, make_env, preset
from hebbsim.recording import Recorder, Recording
from hebbsim.viewer import paint
from hebbsim.viewer.lab import Lab
from hebbsim.viewer.stage import Stage

import pygame  # isort: skip  (after hebbsim.viewer, which silences its greeting)

HERE = Path(__file__).parent
MEDIA = HERE.parent / "docs" / "media"
HELPLESS = 0.05


def first_learner(env: str, *stages: tuple[str, str | None]) -> int:
    """The first seed that starts helpless, and is competent after each (time, change after it)."""
    for seed in count():
        agent = make_agent("hebbian", make_env(env), seed)
        fits = evaluate(agent).tracking < HELPLESS
        for time, change in stages:
            fits = fits and evaluate(agent.learn(time)).competent
            if change:
                agent.change(change)
        if fits:
            return seed
        if seed == 1000:
            raise SystemExit(f"no seed learns {env} in {stages}")


def record(name: str, env: str, *stages: tuple[str, str | None]) -> Recording:
    agent = make_agent("hebbian", make_env(env), first_learner(env, *stages))
    with Recorder(agent, HERE / name, weights_every="10s", overwrite=True) as recorder:
        for time, change in stages:
            recorder.learn(time)
            if change:
                agent.change(change)
    print(f"{name}: seed {agent.seed}, {(HERE / name).stat().st_size / 1e6:.2f} MB")
    return Recording(HERE / name)


def race(env: str, seed: int, steps: int) -> list:
    """The frames of `hebbsim live ENV --agent hebbian --agent backprop`, presets included."""
    racers = []
    for name in ("hebbian", "backprop"):
        settings, arguments = preset(name, env)
        racers.append(make_agent(name, make_env(env, **arguments), seed, **settings))
    lab = Lab(racers)
    lab.advance(steps)
    return lab.frames()


def photograph(name: str, frames: list) -> None:
    canvas = paint.canvas((1280, 720))
    Stage([frame.subject for frame in frames], with_footer=False).draw(canvas, frames)
    pygame.image.save(canvas, MEDIA / name)


def main() -> None:
    moth = record("moth.rec", "moth", ("10s", None), ("30s", None))
    arm = record("arm.rec", "arm", ("10s", None), ("30s", None))
    recovery = record("recovery.rec", "moth", ("30s", "swap-sensors"), ("30s", None))
    photograph("lab.png", recovery.frames(recovery.last - 350))
    photograph("race.png", race("arm", arm.lives[0].events[0].seed, 900))
    film = MEDIA / "learning.gif"
    moth.video(film, stop="16s", speed=2, fps=16, size=(800, 450), overwrite=True)
    print(f"{film.name}: {film.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
