"""`hebbsim tune`."""

import json
import re
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hebbsim.cli import options, studies
from hebbsim.cli.options import AsJson, Changes, Sets
from hebbsim.cli.studies import Episodes, Scheduler, Steps, Workers

if TYPE_CHECKING:
    from hebbsim.studies import Tuned


def command(
    env: Annotated[str, typer.Argument(metavar="ENV", help=options.ENV_HELP)],
    agents: options.OneAgent = None,
    searches: Annotated[
        list[str] | None,
        typer.Option(
            "--search",
            metavar="KEY=LOW..HIGH|KEY=A,B,...",
            help="What to vary. Repeatable. [default: each fractional setting, around its value]",
        ),
    ] = None,
    trials: Annotated[int, typer.Option(metavar="N", min=1)] = 50,
    seeds: Annotated[int, typer.Option(metavar="N", min=1, help="Of each trial.")] = 16,
    steps: Steps = None,
    sets: Sets = None,
    changes: Changes = None,
    episodes: Episodes = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="A tuning that is there goes on. [default: runs/tune-ENV-AGENT]"
        ),
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the tuning in --out.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Search for an agent's best settings, and write them as a preset."""
    from hebbsim.studies import tune
    from hebbsim.studies.study import short_name

    agent = options.only_agent(agents) or "hebbian"
    words = (re.sub(r"\W+", "-", re.split(r"[/\\]", name)[-1]) for name in (env, agent))
    out = out or Path("runs", "-".join(["tune", *words]))
    with studies.resumable(out):
        tuned = tune(
            env,
            agent,
            out,
            search=_search(searches or []),
            settings=studies.flat_settings(sets),
            trials=trials,
            seeds=seeds,
            workers=workers,
            scheduler=scheduler,
            overwrite=overwrite,
            **studies.given(steps=steps, changes=changes, episodes=episodes),
        )
    if as_json:
        result = {"preset": str(tuned.preset), "measure": tuned.measure}
        print(json.dumps(result | asdict(tuned.best), indent=2))
        return
    preset = f"{short_name(agent)}.preset={tuned.preset}"
    life = ["--steps", steps] if steps else []
    life += [word for change in changes or () for word in ("--change", change)]
    again = ["compare", env, *life, "--agent", agent, "--set", preset, "--out", "DIR"]
    print(f"{_summary(tuned, 2 * seeds)}\n\nSaved in {tuned.preset}")
    print(f"For a figure to quote, use other seeds: hebbsim {shlex.join(again)}")


def _search(texts: list[str]) -> dict[str, Any]:
    search: dict[str, Any] = {}
    for text in texts:
        ((key, values),) = studies.flat_grid([text.replace("..", ",")]).items()
        search[key] = tuple(values) if ".." in text else values
    return search


def _summary(tuned: "Tuned", seeds: int) -> str:
    from hebbsim.studies.display import Table

    start, best = tuned.trials[0], tuned.best
    score = f"mean frozen {tuned.measure} along the life, on {seeds} fresh tuning seeds"
    if best is start:
        return f"No trial beat the starting settings: {start.final_score:.4g} ({score})."
    caption = (
        f"Trial {best.number}: {best.final_score:.4g}, from {start.final_score:.4g} ({score})."
    )
    rows = [[name, str(start.values[name]), str(value)] for name, value in best.values.items()]
    return str(Table(caption, ["setting", "start", "tuned"], rows))
