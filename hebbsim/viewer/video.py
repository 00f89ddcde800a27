"""Films, as MP4 or GIF, with no display. Frames go straight to ffmpeg, and none is kept."""

import base64
import math
import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from imageio_ffmpeg import get_ffmpeg_exe

from hebbsim.durations import describe_time, to_steps
from hebbsim.errors import FileError, ParameterError
from hebbsim.files import PathLike, replacing
from hebbsim.parameters import Parameter, whole_number
from hebbsim.recording import Recording
from hebbsim.recording.frame import Frame, Subject
from hebbsim.recording.writer import check_free
from hebbsim.viewer import overlays, paint
from hebbsim.viewer.lab import Lab
from hebbsim.viewer.pace import describe_speed
from hebbsim.viewer.stage import Stage
from hebbsim.viewer.window import SMALLEST

SIZES = {".mp4": (1280, 720), ".gif": (960, 540)}
LARGEST = (7680, 4320)
MOST_FRAMES = 1_000_000
_H264 = "-c:v libx264 -preset veryfast -crf 20 -pix_fmt yuv420p -movflags +faststart"
_BT709 = "-vf scale=out_color_matrix=bt709 -colorspace bt709"
_LOSSLESS = "-c:v libx264rgb -preset ultrafast -qp 0"


def check_size(size: Sequence[int]) -> tuple[int, int]:
    width, height = (
        whole_number(name, *limits)
        for name, *limits in zip(("width", "height"), size, SMALLEST, LARGEST, strict=True)
    )
    return width, height


@dataclass(frozen=True)
class Video:
    """A finished film, which a notebook shows inline. One that has no `path` is kept as `data`."""

    path: Path | None
    data: bytes = b""

    def __repr__(self) -> str:
        return f"<Video {self.path or f'of {len(self.data):,} bytes'}>"

    def _repr_html_(self) -> str:
        encoded = base64.b64encode(self.path.read_bytes() if self.path else self.data).decode()
        if self.path and self.path.suffix.lower() == ".gif":
            return f'<img alt="a hebbsim replay" src="data:image/gif;base64,{encoded}">'
        source = f"data:video/mp4;base64,{encoded}"
        return f'<video controls autoplay loop muted style="max-width:100%" src="{source}"></video>'


class Film:
    """How to film. All is checked here, before any work is done."""

    def __init__(
        self,
        path: PathLike,
        speed: float = 1.0,
        size: Sequence[int] | None = None,
        fps: int = 25,
        overwrite: bool = False,
    ) -> None:
        self.path, self._format = Path(path), Path(path).suffix.lower()
        if self._format not in SIZES:
            raise ParameterError(f"a video's name must end in .mp4 or .gif, not {self.path.name!r}")
        self.speed: float = Parameter(1.0, above=0).check("a video's speed", speed)
        self.fps = whole_number("fps", fps, 1, 50 if self._format == ".gif" else 120)
        width, height = check_size(size or SIZES[self._format])
        self.size = (width - width % 2, height - height % 2)  # H.264 needs even sides
        check_free(path, overwrite)

    def steps(self, first: int, last: int, dt: float) -> list[int]:
        """The step that each picture shows."""
        stride = self.speed / (self.fps * dt)
        if (count := (last - first) / stride) > MOST_FRAMES:
            raise ParameterError(
                f"that film would have {count:,.0f} frames, and the limit is {MOST_FRAMES:,}; "
                "raise the speed"
            )
        return [min(first + round(k * stride), last) for k in range(math.ceil(count) + 1)]

    def shoot(self, subjects: Sequence[Subject], shots: Iterable[Sequence[Frame]]) -> Video:
        raw = f"-f rawvideo -pix_fmt bgr0 -s {self.size[0]}x{self.size[1]} -r {self.fps} -i -"
        with replacing(self.path) as file, TemporaryDirectory() as folder:
            pictures, name = self._pictures(subjects, shots), f"film{self._format}"
            if self._format == ".mp4":
                _ffmpeg(f"{raw} {_BT709} {_H264} {name}", folder, pictures)
            else:  # in three passes, since ffmpeg would hold every frame to find the palette in one
                _ffmpeg(f"{raw} {_LOSSLESS} whole.mkv", folder, pictures)
                _ffmpeg("-i whole.mkv -vf palettegen=max_colors=128 palette.png", folder)
                _ffmpeg(f"-i whole.mkv -i palette.png -lavfi paletteuse=dither=none {name}", folder)
            with (Path(folder) / name).open("rb") as finished:
                shutil.copyfileobj(finished, file)
        return Video(self.path)

    def _pictures(
        self, subjects: Sequence[Subject], shots: Iterable[Sequence[Frame]]
    ) -> Iterator[Any]:
        stage, canvas = Stage(subjects, with_footer=False), paint.canvas(self.size)
        for frames in shots:
            stage.draw(canvas, frames)
            overlays.draw_badges(canvas, stage.layout(self.size), describe_speed(self.speed))
            yield canvas.get_buffer().raw


def film_lab(lab: Lab, film: Film, steps: int, track: Callable[[Any], Any] = iter) -> Video:
    """Film the lab's next `steps` steps. `track` may wrap the list of steps in a progress bar."""

    def shots(chosen: list[int]) -> Iterator[list[Frame]]:
        for step in track(chosen):
            lab.advance(step - lab.clock)
            yield lab.frames()

    chosen = film.steps(lab.clock + 1, lab.clock + steps, lab.subjects[0].dt)
    return film.shoot(lab.subjects, shots(chosen))


def starting_step(recording: Recording, start: int | str) -> int:
    step = to_steps("start", start, recording.dt)
    if step > recording.last:
        end = f"{describe_time(recording.last * recording.dt)} (step {recording.last:,})"
        raise ParameterError(f"start {start} comes after the recording's end, at {end}")
    return max(step, recording.first)


def film_recording(
    recording: Recording,
    path: PathLike | None = None,
    start: int | str = 0,
    stop: int | str | None = None,
    track: Callable[[Any], Any] = iter,
    **options: Any,
) -> Video:
    if path is None:
        with TemporaryDirectory() as folder:
            path = Path(folder) / "film.mp4"
            film_recording(recording, path, start, stop, track, **{"size": (960, 540)} | options)
            return Video(None, path.read_bytes())
    film, dt = Film(path, **options), recording.dt
    first = starting_step(recording, start)
    last = recording.last if stop is None else to_steps("stop", stop, dt)
    if last < first:
        raise ParameterError(f"stop {stop} comes before the start, at {describe_time(first * dt)}")
    chosen = film.steps(first, min(last, recording.last), dt)
    subjects = [life.subject for life in recording.lives]
    return film.shoot(subjects, map(recording.frames, track(chosen)))


def _ffmpeg(arguments: str, folder: str, pictures: Iterable[bytes] = ()) -> None:
    try:
        command = [get_ffmpeg_exe(), "-loglevel", "error", *arguments.split()]
    except RuntimeError as error:  # on a system for which imageio-ffmpeg ships no program
        raise FileError("films need the program ffmpeg; install it") from error
    with (Path(folder) / "log").open("w+", errors="replace") as log:
        process = subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stderr=log)
        assert process.stdin
        try:
            with suppress(BrokenPipeError), process.stdin:  # its log says why it broke
                for picture in pictures:
                    process.stdin.write(picture)
            process.wait()
        finally:
            process.kill()
            process.wait()
        if process.returncode:
            log.seek(0)
            raise FileError(f"ffmpeg failed: {log.readline().strip() or process.returncode}")
