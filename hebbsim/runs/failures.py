"""One line for an error that a user's code raised."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hebbsim.errors import HebbsimError, StepError

OLD_STEP = (
    "the env's step returned four values, as in the old Gym; it must return "
    "(observation, reward, terminated, truncated, info)"
)


def is_old_step(error: BaseException) -> bool:
    """Whichever wrapper or loop first unpacks such a step raises this, so none has to check."""
    return isinstance(error, ValueError) and "unpack (expected 5, got 4)" in str(error)


def explain(error: BaseException) -> str:
    """One line about an error. One that is not ours comes with its type and its place."""
    text = " ".join(str(error).split())[:500]
    if isinstance(error, HebbsimError):
        return text
    if is_old_step(error):
        return OLD_STEP
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {text} ({Path(frame.filename).name}, line {frame.lineno})"


@contextmanager
def blaming_the_env(advice: str = "") -> Iterator[None]:
    """Make a `HebbsimError` of whatever an env raises through the wrappers of `gym.make`.

    Any other error is a fault of ours, and keeps its traceback.
    """
    try:
        yield
    except HebbsimError:
        raise
    except Exception as error:
        if is_old_step(error):
            raise StepError(OLD_STEP) from error
        frames = traceback.walk_tb(error.__traceback__)
        modules = (frame.f_globals.get("__name__", "") for frame, _ in frames)
        if not any(module.startswith("gymnasium.") for module in modules):
            raise
        raise HebbsimError(f"the env raised {explain(error)}{advice}") from error
