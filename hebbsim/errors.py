"""The errors that hebbsim raises. Each message is one line that names the cause."""

from collections.abc import Iterable
from difflib import get_close_matches


class HebbsimError(Exception):
    """Something that the user can put right. The command line prints it with no traceback."""


class ParameterError(HebbsimError, ValueError):
    """A bad value, or a name that nothing answers to."""


class SpaceError(HebbsimError, ValueError):
    """An observation or action space that agents cannot serve."""


class StepError(HebbsimError, ValueError):
    """An observation, action or reward that is not finite or has the wrong shape."""


class DivergenceError(HebbsimError, ArithmeticError):
    """Learning drove a variable out of the range of numbers."""


class CompileError(HebbsimError):
    """A rule or body that cannot be loaded or compiled."""


class FileError(HebbsimError):
    """A stored file that is missing, foreign, damaged, too new, or in the way."""


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Say that `name` is no `kind`, with the nearest known name or else all of them."""
    by_lowercase = {candidate.lower(): candidate for candidate in known}
    near = get_close_matches(str(name).lower(), by_lowercase, n=1)
    if near:
        return f"unknown {kind} {name!r}; did you mean {by_lowercase[near[0]]!r}?"
    if 0 < len(by_lowercase) <= 16:
        return f"unknown {kind} {name!r}; choose from {', '.join(by_lowercase.values())}"
    return f"unknown {kind} {name!r}; see `hebbsim list`"


def missing(what: str, extra: str) -> str:
    """Say how to install `what`, which comes with one of hebbsim's extras."""
    return f'{what} is not installed; in hebbsim\'s source folder, run pip install ".[{extra}]"'
