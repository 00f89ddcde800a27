"""`hebbsim evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from hebbsim.cli import options, summary
from hebbsim.cli.options import AsJson, Changes, OwnRule, Sets, Settings
from hebbsim.durations import describe_time
from hebbsim.errors import ParameterError
from hebbsim.runs.failures import blaming_the_env


def command(
    checkpoint: Annotated[
        Path, typer.Argument(metavar="CHECKPOINT", help="A checkpoint, or a run's folder.")
    ],
    episodes: Annotated[int, typer.Option(metavar="N", min=1)] = 10,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Picks the episodes. [default: the agent's]")
    ] = None,
    env: Annotated[
        str | None,
        typer.Option("--env", metavar="ENV", help=f"{options.ENV_HELP} [default: the stored one]"),
    ] = None,
    rule: OwnRule = None,
    sets: Sets = None,
    changes: Changes = None,
    as_json: AsJson = False,
) -> None:
    """Score a saved agent on fresh episodes, with learning and exploration off."""
    import hebbsim

    agent = options.stored_agent(checkpoint, env, rule, Settings.parse(sets))
    for text in changes or ():
        if hebbsim.Change.parse(text).at is not None:
            raise ParameterError(f"evaluate makes a change at once; leave the time out of {text}")
        agent.change(text)
    with blaming_the_env():
        score = hebbsim.evaluate(agent, episodes=episodes, seed=seed)
    agent.env.close()
    if as_json:
        result = {
            "tracking": score.tracking,
            "competent": score.competent,
            "return": score.mean_return,
            "episodes": episodes,
            "steps": agent.steps,
            "agent": agent.name,
            "seed": agent.seed,
        }
        print(json.dumps(result, indent=2))
        return
    if score.tracking is not None:
        print(f"Tracking {score.tracking:.2f}: {summary.verdict(score.tracking)}.")
    over = "in one episode" if episodes == 1 else f"the mean of {episodes} episodes"
    print(f"Return {score.mean_return:.5g}, {over}.")
    age = f"{agent.steps:,} steps ({describe_time(agent.steps * agent.dt)})"
    print(f"{summary.title_of(agent)}, after {age}.")
