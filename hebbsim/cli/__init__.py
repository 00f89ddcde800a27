"""The `hebbsim` command. Its modules import the engine only when they run, so help is quick."""

import atexit
import gc
import io
import logging
import pkgutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import typer

from hebbsim.cli import commands
from hebbsim.errors import HebbsimError, ParameterError

app = typer.Typer(
    help="Embodied Hebbian agents: train them, watch them, compare them.",
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _module in pkgutil.iter_modules(commands.__path__):
    _command = pkgutil.resolve_name(f"{commands.__name__}.{_module.name}:command")
    app.command(_module.name, short_help=_command.__doc__.partition("\n")[0])(_command)

_UsageError: Any = typer.BadParameter.__base__


class _CompilingNotice(logging.Handler):
    """Explains the wait, once, when some code is not in the cache."""

    def emit(self, record: logging.LogRecord) -> None:
        self.setLevel(logging.CRITICAL)
        print("Compiling. It takes some seconds, and the result is kept on disk.", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    if arguments is None:  # the process is ours
        # Searching the libraries' objects for garbage, as they load and at exit, takes 0.4 s.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        compiling = logging.getLogger("hebbsim.compiled")
        compiling.setLevel(logging.INFO)
        compiling.addHandler(_CompilingNotice())
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    # `module:Id` may name a module in this folder. Last, so that it shadows nothing.
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, a pipe's encoding has no Δ
        sys.stdout.reconfigure(errors="replace")
    try:
        command = typer.main.get_command(app)
        return int(command.main(arguments, "hebbsim", standalone_mode=False) or 0)
    except _UsageError as error:
        return _fail(error.format_message(), 2)
    except HebbsimError as error:
        return _fail(str(error), 2 if isinstance(error, ParameterError) else 1)
    except (KeyboardInterrupt, typer.Abort):
        return 130


def _fail(message: str, status: int) -> int:
    print(f"error: {' '.join(message.splitlines())}", file=sys.stderr)
    return status
