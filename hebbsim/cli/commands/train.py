"""`hebbsim train`."""

import json
import shlex
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hebbsim import catalog
from hebbsim.cli import options, summary
from hebbsim.cli.options import AsJson, Changes, Sets, Settings
from hebbsim.durations import to_steps
from hebbsim.errors import ParameterError
from hebbsim.runs.failures import blaming_the_env

if TYPE_CHECKING:
    from hebbsim.agent import Agent
    from hebbsim.runs.training import History, Training


def command(
    env: Annotated[str, typer.Argument(metavar="ENV", help=options.ENV_HELP)],
    agents: options.OneAgent = None,
    steps: Annotated[
        str | None,
        typer.Option(
            metavar="N",
            help=f"The life's whole length: 3000, 50k, 60s, 5min. "
            f"[default: 60s on the moth and the arm, and off a body {catalog.OTHER_LIFE}]",
        ),
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="[default: 0]")] = None,
    sets: Sets = None,
    changes: Changes = None,
    episodes: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Of each evaluation. [default: 10]")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="[default: a new folder in runs/]")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in --out.")] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the run in --out, and the --record file.")
    ] = False,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Record the life, for `hebbsim replay`.")
    ] = None,
    debug: Annotated[
        bool, typer.Option("--debug", help="Run the rule as Python, for breakpoint() and print().")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Train one agent with no display, and save the run."""
    from hebbsim.recording import Recorder
    from hebbsim.recording.writer import check_free
    from hebbsim.runs.folder import RunFolder
    from hebbsim.runs.stopping import StopRequest
    from hebbsim.runs.training import History, Training

    agent, settings = options.only_agent(agents), Settings.parse(sets)
    if record:
        check_free(record, overwrite)
        if out and record.resolve() in RunFolder(out.resolve()).files:
            raise ParameterError(f"the run itself writes {record}; give --record another name")
    if resume:
        if overwrite or out is None:
            raise ParameterError("--resume takes the run's folder as --out, and no --overwrite")
        learner = _resumed_agent(out, env, agent, seed, settings, changes)
        folder, history = RunFolder(out), History.of(learner, out)
        _require_same("--episodes", episodes, history.episodes)
        if steps is not None:
            history.steps = to_steps("the whole life's --steps", steps, learner.dt, learner.steps)
    else:
        settings = settings.over_preset(agent or "hebbian", env)
        made = catalog.make_env(env, **settings.env)
        learner = options.new_agent(agent or "hebbian", made, seed or 0, settings, changes)
        life = steps or learner.stack.default_life
        history = History(to_steps("--steps", life, learner.dt), episodes or 10)
        if overwrite:  # a rule that does not compile must not cost the earlier run
            learner.debug = debug
            learner.compile()
        folder = (
            RunFolder.claim(out, overwrite)
            if out
            else RunFolder.claim_new(Path("runs"), env, agent or "hebbian", f"seed{learner.seed}")
        )
    learner.debug = debug
    _note_files(learner, history)
    own = agent if agent and (".py:" in agent or catalog.is_own_agent(agent)) else None
    env_errors = nullcontext() if debug else blaming_the_env("; --debug shows the traceback")
    stop, recorder = StopRequest(), None
    try:
        recorder = Recorder(learner, record, overwrite=overwrite) if record else None
        training = Training(learner, folder, history, recorder.probes if recorder else ())
        with stop, recorder or nullcontext():
            with _progress(training, shown=not debug) as report, env_errors:
                training.run(stop, report)
            result = _conclude(training)
    except KeyboardInterrupt:
        own_code = ["--agent", own] if own else []
        again = shlex.join([env, *own_code, "--out", str(folder.path), "--resume"])
        print(
            f"Stopped at step {learner.steps:,}. To go on: hebbsim train {again}", file=sys.stderr
        )
        raise typer.Exit(128 + (stop.signal or signal.SIGINT)) from None
    except Exception:
        if not (resume or history.rows):  # it never began, so it must not block the next try
            folder.clear()
            if recorder and record:
                record.unlink()
            if out is None:
                folder.path.rmdir()
        raise
    finally:
        learner.env.close()
    if changed := learner.stack.changed:
        for change in changed.changes:
            if change not in changed.in_effect:
                late = f"{change} has not come: the life has {learner.steps:,} steps."
                print(late, file=sys.stderr)
    if as_json:
        print(json.dumps(result, indent=2))
        return
    own_code = [env] * (":" in env) + (["--rule", own.removeprefix("hebbian:")] if own else [])
    print(summary.training_summary(result, summary.title_of(learner), _marks(learner), own_code))


def _resumed_agent(
    folder: Path,
    env: str,
    name: str | None,
    seed: int | None,
    settings: Settings,
    changes: list[str] | None,
) -> "Agent":
    """The run's agent. Options may be repeated, but must say what they said at the start."""
    from hebbsim import checkpoint
    from hebbsim.changes import Change
    from hebbsim.runs.folder import RunFolder

    wanted = catalog.agent_settings(name or "", settings.agent)
    own_rule = wanted.pop("rule") if ".py:" in str(wanted.get("rule")) else None
    own_agent = name if catalog.is_own_agent(name or "") else None
    if own_rule:  # its file may have moved, so only the class's name is compared
        first = str(checkpoint.read(RunFolder(folder).checkpoint)[0].settings.get("rule"))
        _require_same("rule", own_rule.rpartition(":")[2], first.rpartition(":")[2])
    agent = options.stored_agent(folder, env, own_rule or own_agent, Settings(), same_env=True)
    stack = agent.stack
    _require_same("--agent", name and catalog.agent_class(name).family, agent.family)
    _require_same("--seed", seed, agent.seed)
    _require_same("rule", wanted.get("rule"), agent.settings.get("rule"))
    if wanted:
        asked = type(agent)(agent.env.unwrapped, **agent.settings | wanted).settings
        for key in wanted:
            _require_same(key, asked[key], agent.settings[key])
    stored = (stack.recipe.kwargs if stack.recipe else {}) | (
        vars(stack.body.params) if stack.body else {}
    )
    for key, value in settings.env.items():
        _require_same(f"env.{key}", *json.loads(json.dumps([value, stored.get(key)], default=repr)))
    for text in changes or ():  # a change that the run does not have yet may be added
        if (
            not stack.changed
            or Change.parse(text).in_steps(agent.dt, 0) not in stack.changed.changes
        ):
            agent.change(text)
    return agent


def _note_files(agent: "Agent", history: "History") -> None:
    """An edit is pointed out and not refused, since it may be the cure for what stopped the run."""
    from hebbsim.studies.code import Code, is_loose

    kinds = (type(agent), getattr(agent, "rule", None), type(agent.env.unwrapped))
    own = [kind for kind in kinds if kind and is_loose(sys.modules[kind.__module__])]
    files = Code.behind(own).files if own else {}
    if edited := [name for name in history.files if files.get(name) != history.files[name]]:
        print(
            f"Edited since the run stopped: {', '.join(edited)}. "
            f"From step {agent.steps:,} on, it runs the new code.",
            file=sys.stderr,
        )
    history.files = files


def _require_same(option: str, given: Any, stored: Any) -> None:
    if given is not None and given != stored:
        raise ParameterError(f"cannot resume with {option} {given}: the run has {stored}")


@contextmanager
def _progress(training: "Training", shown: bool) -> Iterator[Callable[[str], None]]:
    """A bar on standard error, and the function that moves it."""
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn

    console = Console(stderr=True)
    columns = (SpinnerColumn(), *Progress.get_default_columns())
    hidden = not (shown and console.is_terminal)
    with Progress(*columns, console=console, transient=True, disable=hidden) as bar:
        task = bar.add_task("", total=training.history.steps)

        def report(phase: str) -> None:
            text = "compiling (once; it is kept on disk)" if phase == "compiling" else phase
            bar.update(task, description=f"{text:<10}", completed=training.agent.steps)

        yield report


def _marks(agent: "Agent") -> dict[int, str]:
    """The changes that have come, by step."""
    marks: dict[int, str] = {}
    for change in agent.stack.changed.in_effect if agent.stack.changed else ():
        at = int(change.at or 0)
        marks[at] = f"{marks[at]}, {change.kind}" if at in marks else change.kind
    return marks


def _conclude(training: "Training") -> dict[str, Any]:
    """Draw the learning curve, and return the result."""
    from hebbsim.evaluation import COMPETENT
    from hebbsim.runs.curve import draw_curve

    agent, rows = training.agent, training.history.rows
    draw_curve(training.folder.curve, summary.title_of(agent), rows, _marks(agent), agent.dt)
    tracking = rows[-1]["frozen_tracking"]
    competent = None if tracking is None else tracking >= COMPETENT
    return {
        "tracking": tracking,
        "competent": competent,
        "return": rows[-1]["frozen_return"],
        "steps": agent.steps,
        "training_seconds": training.history.training_seconds,
        "agent": agent.name,
        "seed": agent.seed,
        "settings": agent.settings,
        "diagnosis": [] if competent else agent.diagnose(),
        "folder": str(training.folder.path),
        "evaluations": rows,
    }
