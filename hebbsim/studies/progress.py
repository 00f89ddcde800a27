"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, SpinnerColumn

LOG_INTERVAL = 30.0


@contextmanager
def reporting(shown: bool) -> Iterator[Callable[..., None]]:
    """A function `report(phase, done=0, total=None)`."""
    console = Console(stderr=True, markup=False, highlight=False)
    live = console.is_terminal or console.is_jupyter
    text, bar, _, remaining = Progress.get_default_columns()
    columns = (SpinnerColumn(), text, bar, MofNCompleteColumn(), remaining)
    logged = perf_counter()
    with Progress(*columns, console=console, transient=True, disable=not (shown and live)) as bars:
        task = bars.add_task("", total=None)

        def report(phase: str, done: int | None = None, total: int | None = None) -> None:
            nonlocal logged
            bars.update(task, description=phase, completed=done, total=total)
            if shown and not live and total and perf_counter() - logged > LOG_INTERVAL:
                console.print(f"{phase}: {done:,} of {total:,}")
                logged = perf_counter()

        yield report
