"""`hebbsim replay`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hebbsim import catalog
from hebbsim.cli import viewing
from hebbsim.durations import describe_time
from hebbsim.errors import ParameterError


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A recording, from --record.")],
    video: viewing.VideoFile = None,
    start: Annotated[str, typer.Option(metavar="WHEN", help="A step, or a time: 45s.")] = "0",
    stop: Annotated[str | None, typer.Option(metavar="WHEN", help="Where a film ends.")] = None,
    speed: viewing.Speed = "1",
    env: Annotated[
        str | None,
        typer.Option("--env", metavar="FILE.py:Id", help="Your own body, to draw its scene."),
    ] = None,
    size: viewing.Size = None,
    fps: viewing.Fps = 25,
    out: viewing.Folder = viewing.FOLDER,
    overwrite: viewing.Overwrite = False,
) -> None:
    """Play a recording with a timeline to scrub, or turn it into a film."""
    from hebbsim.recording import Recording
    from hebbsim.runs.stopping import StopRequest
    from hebbsim.viewer.replay import ReplayWindow
    from hebbsim.viewer.video import film_recording, starting_step

    pace, pixels = viewing.parse_speed(speed), viewing.parse_size(size)
    if stop and not video:
        raise ParameterError("--stop ends a film; add --video")
    recording = Recording(file)
    if env:
        catalog.make_env(env).close()  # which registers it
    if not recording.complete:
        length = describe_time(recording.last * recording.dt)
        print(f"{file} was cut short, and holds all up to {length}.", file=sys.stderr)
    with StopRequest():
        if video:
            how = {"speed": pace, "size": pixels, "fps": fps, "overwrite": overwrite}
            film_recording(recording, video, start, stop, viewing.filming, **how)
            print(f"Wrote {video}")
        else:
            first = starting_step(recording, start)
            ReplayWindow(recording, pace, pixels or viewing.WINDOW_SIZE, out, first).run()
