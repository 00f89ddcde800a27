"""`hebbsim live`."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hebbsim import catalog
from hebbsim.changes import Change
from hebbsim.cli import options, viewing
from hebbsim.cli.options import Changes, Sets, Settings
from hebbsim.durations import to_steps
from hebbsim.errors import ParameterError, unknown

if TYPE_CHECKING:
    from hebbsim.agent import Agent

FILM_SECONDS = 30


def command(
    env: Annotated[
        str | None, typer.Argument(metavar="[ENV]", help=f"{options.ENV_HELP} [default: moth]")
    ] = None,
    agents: Annotated[
        list[str] | None,
        typer.Option("--agent", metavar="NAME", help=f"{options.AGENT_HELP} Up to 4 can race."),
    ] = None,
    checkpoints: Annotated[
        list[Path] | None,
        typer.Option("--load", metavar="CHECKPOINT", help="A saved agent or run. Repeatable."),
    ] = None,
    rule: Annotated[
        str | None,
        typer.Option(metavar="FILE.py:NAME", help="Your own rule or agent, if --load needs it."),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N")] = 0,
    sets: Sets = None,
    changes: Changes = None,
    steps: Annotated[
        str | None,
        typer.Option(
            metavar="N",
            help=f"Pause or end the film after 3000, 60s. [default: {FILM_SECONDS} s of film]",
        ),
    ] = None,
    speed: viewing.Speed = "1",
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Record it all, for `hebbsim replay`.")
    ] = None,
    video: viewing.VideoFile = None,
    size: viewing.Size = None,
    fps: viewing.Fps = 25,
    out: viewing.Folder = viewing.FOLDER,
    overwrite: viewing.Overwrite = False,
) -> None:
    """Watch agents learn, break them, and watch them recover. H lists the keys."""
    from hebbsim.runs.stopping import StopRequest
    from hebbsim.viewer.lab import Lab
    from hebbsim.viewer.live import LiveWindow
    from hebbsim.viewer.stage import check_count
    from hebbsim.viewer.video import Film, film_lab
    from hebbsim.viewer.window import require_display

    pace, pixels = viewing.parse_speed(speed), viewing.parse_size(size)
    film = Film(video, pace, pixels, fps, overwrite) if video else None
    if video and record and video.resolve() == record.resolve():
        raise ParameterError("--video and --record must name two files")
    names = agents or ([] if checkpoints else ["hebbian"])
    check_count(len(names) + len(checkpoints or ()))
    racers = _racers(env, names, checkpoints or [], rule, seed, Settings.parse(sets))
    youngest = min(racer.steps for racer in racers)
    for text in changes or ():  # it befalls all at one moment, whatever their ages
        change = Change.parse(text).in_steps(racers[0].dt, youngest)
        for racer in racers:
            racer.change(replace(change, at=int(change.at or 0) + racer.steps - youngest))
    length = None if steps is None else to_steps("--steps", steps, racers[0].dt, least=1)
    if not film:
        require_display()
    with StopRequest(), closing(Lab(racers, record, overwrite)) as lab:
        if film:
            length = length or max(1, round(FILM_SECONDS * pace / racers[0].dt))
            print(f"Wrote {film_lab(lab, film, length, viewing.filming).path}")
        else:
            end = length and lab.clock + length
            LiveWindow(lab, pace, pixels or viewing.WINDOW_SIZE, out, end).run()
    if record:
        print(f"Recorded in {record}")
    if lab.fault:
        raise lab.fault


def _racers(
    env: str | None,
    names: list[str],
    checkpoints: list[Path],
    rule: str | None,
    seed: int,
    settings: Settings,
) -> "list[Agent]":
    """The loaded agents, then the new ones, all about to meet the same episodes."""
    from hebbsim.runs.folder import CHECKPOINT

    if rule and not checkpoints:
        raise ParameterError(f"--rule is for a checkpoint; write --agent hebbian:{rule}")
    path = Path(env or "")  # a run's folder may be called moth, so a bare name stays an env
    if path.suffix == ".npz" or (len(path.parts) > 1 and (path / CHECKPOINT).exists()):
        raise ParameterError(f"{env} is a saved agent, not an env; write --load {env}")
    racers = []
    for path in checkpoints:  # beside new agents, the agent's settings are meant for those
        given = Settings({} if names else settings.agent, settings.env)
        racer = options.stored_agent(path, env, rule, given)
        if drawing := _drawing(racer.env):
            racer = options.stored_agent(
                path, env, rule, Settings(given.agent, drawing | given.env)
            )
        racers.append(racer)
    if racers and env is None and (recipe := racers[0].stack.recipe):
        # The newborn share its body, but not a reward that only its preset chose.
        preset = catalog.preset(racers[0].family, recipe.id)[1].items()
        shared = dict(item for item in recipe.kwargs.items() if item not in preset)
        env, settings = recipe.id, Settings(settings.agent, shared | settings.env)
    racers += _newborn(env or "moth", names, seed, settings)
    if len({(racer.dt, type(racer.env.unwrapped).__name__) for racer in racers}) > 1:
        raise ParameterError("agents can race only in one env; name it, as in `hebbsim live moth`")
    if len(racers) > 1:
        for racer in racers:
            racer.restart(seed)
    return racers


def _newborn(env: str, names: list[str], seed: int, settings: Settings) -> "list[Agent]":
    """In a race, each agent takes those of the settings that it has."""

    def build(name: str, own: Settings) -> "Agent":
        own = own.over_preset(name, env)
        made = catalog.make_env(env, **own.env)
        if drawing := _drawing(made):
            made.close()
            made = catalog.make_env(env, **drawing | own.env)
        return options.new_agent(name, made, seed, own)

    if len(names) < 2 or not settings.agent:
        return [build(name, settings) for name in names]
    known = [build(name, Settings(env=settings.env)).settings for name in names]
    for key in settings.agent.keys() - {key for each in known for key in each}:
        raise ParameterError(unknown("setting", key, {key for each in known for key in each}))
    return [
        build(name, Settings({k: v for k, v in settings.agent.items() if k in own}, settings.env))
        for name, own in zip(names, known, strict=True)
    ]


def _drawing(env: catalog.Env) -> dict[str, str]:
    """The argument that makes an env with no scene draw its own picture, if it can."""
    from hebbsim.recording.wrapper import has_scene

    if env.render_mode == "human":
        raise ParameterError("`live` opens the window itself; leave out env.render_mode")
    able = "rgb_array" in env.metadata.get("render_modes", ()) and not has_scene(env)
    return {"render_mode": "rgb_array"} if able and env.render_mode is None else {}
