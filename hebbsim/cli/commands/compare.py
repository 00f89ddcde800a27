"""`hebbsim compare`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hebbsim.cli import options, studies
from hebbsim.cli.options import AsJson, Changes
from hebbsim.cli.studies import Episodes, Scheduler, Steps, Workers
from hebbsim.errors import ParameterError, unknown

if TYPE_CHECKING:
    from hebbsim.studies import Study

SEED_FAILED = 3
"""The exit status of a study that is complete, but in which a seed diverged or crashed."""


def command(
    envs: Annotated[
        list[str],
        typer.Argument(metavar="ENV...|STUDY.toml", help=f"A study file, or {options.ENV_HELP}"),
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="For the results. A study that is there goes on.")
    ],
    agents: Annotated[
        list[str] | None,
        typer.Option("--agent", metavar="NAME", help=f"{options.AGENT_HELP} Repeatable."),
    ] = None,
    seeds: Annotated[int | None, typer.Option(metavar="N", min=1, help="[default: 20]")] = None,
    first_seed: Annotated[int | None, typer.Option(metavar="N", help="[default: 0]")] = None,
    steps: Steps = None,
    sets: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="A setting of every agent, AGENT.KEY=VALUE of one, or env.KEY=VALUE. Repeatable.",
        ),
    ] = None,
    grids: Annotated[
        list[str] | None,
        typer.Option(
            "--grid", metavar="KEY=A,B,...", help="As --set, with each value in turn. Repeatable."
        ),
    ] = None,
    changes: Changes = None,
    episodes: Episodes = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    update: Annotated[
        bool, typer.Option("--update", help="Run again what has changed, and what crashed.")
    ] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Run everything again.")] = False,
    report: Annotated[bool, typer.Option(help="Draw the figures and report.html.")] = True,
    as_json: AsJson = False,
) -> None:
    """Compare agents over many seeds: a table, figures and a report."""
    from hebbsim.studies import Study, compare

    given = studies.given(
        seeds=seeds, first_seed=first_seed, steps=steps, changes=changes, episodes=episodes
    )
    if any(env.lower().endswith(".toml") for env in envs):
        if len(envs) > 1 or agents or sets or grids:
            raise ParameterError("a study file names its own envs, agents, settings and grids")
        study = replace(Study.read(envs[0]), **given)
    else:
        study = _from_flags(envs, agents or ["hebbian"], sets or [], grids or [], given)
    with studies.resumable(out):
        results = compare(
            study,
            out,
            workers=workers,
            scheduler=scheduler,
            update=update,
            overwrite=overwrite,
            report=report,
        )
    if as_json:
        print(json.dumps(results.summary(), indent=2))
    else:
        print(f"{results}\n\nSaved in {out / ('report.html' if report else 'results.csv')}")
    if results.failed:
        raise typer.Exit(SEED_FAILED)


def _from_flags(
    envs: list[str], agents: list[str], sets: list[str], grids: list[str], given: dict[str, Any]
) -> "Study":
    from hebbsim.studies.study import Study, short_name

    def answers_to(name: str) -> tuple[str, ...]:
        return "", name, short_name(name), name.rpartition(":")[2]

    def entry(name: str) -> dict[str, Any]:
        return {"name": name, "settings": {}, "grid": {}}

    of_envs, of_agents = [*map(entry, envs)], [*map(entry, agents)]
    parts = {"settings": studies.flat_settings(sets), "grid": studies.flat_grid(grids)}
    for part, values in parts.items():
        for key in sorted(values, key=len):  # an agent's own value overrides that of them all
            owner, _, name = key.rpartition(".")
            agent = owner.removesuffix(".env")
            owners = [each for each in of_agents if agent in answers_to(each["name"])]
            if owner != "env" and not owners:
                raise ParameterError(f"{key}: {unknown('agent', agent, map(short_name, agents))}")
            for each in of_envs if owner == "env" else owners:
                each[part][name if agent == owner else f"env.{name}"] = values[key]
    return Study(of_envs, of_agents, **given)
