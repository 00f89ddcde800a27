"""The default Hebbian agent against every baseline, with left and right sensors swapped at 60 s.

    python benchmarks/baselines.py [--out DIR] [--seeds N] [AGENT]...

It runs the agents named, or all, and prints the tables of docs/baselines.md from every agent that
DIR has results for. Each agent is a resumable study of its own, so one can be run again alone.
The compiled agents take about a minute each, and the others about half an hour together.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hebbsim.studies import Results, Study, compare

BODIES = ("moth", "arm")
COMPILED = ("hebbian", "backprop", "supervised")
EXTERNAL = ("ppo", "sac", "recurrent-ppo")
FROM_REWARD = ("backprop", *EXTERNAL)
SWAP, LIFE = 60, 120
GRID = (1, 2, 3, 5, 7.5, 10, 15, 20, 30, 40, 50, 60)
"""Seconds after birth, and again after the swap."""
CPU = "training_cpu_seconds"


class Times(NamedTuple):
    """Until half the seeds stay competent, and until half first are. None is never."""

    lasting: float | None
    first: float | None


def run(agent, folder, workers, seeds):
    study = Study(
        BODIES,
        agent,
        seeds=seeds or (20 if agent in EXTERNAL else 100),
        steps=f"{LIFE}s",
        changes=[f"swap-sensors:left,right@{SWAP}s"],
        checkpoints=[f"{t}s" for t in (*GRID[: GRID.index(SWAP)], *(SWAP + t for t in GRID))],
    )
    compare(study, folder, workers=workers, update=True, report=False)


def times_of(curves):
    learned, recovered = curves.time_to_competence, curves.recoveries[0].time
    half, swapped = curves.share_competent.value >= 0.5, curves.seconds >= SWAP

    def at_first(reached, values):
        return values[np.argmax(reached)] if reached.any() else None

    return {
        "learning": Times(learned and learned.seconds, at_first(half & ~swapped, curves.seconds)),
        "training": Times(
            learned and getattr(learned, CPU), at_first(half & ~swapped, curves.cost(CPU))
        ),
        "recovery": Times(
            recovered and recovered.seconds, at_first(half & swapped, curves.seconds - SWAP)
        ),
    }


def rounded(number):
    return f"{float(f'{number:.2g}'):,g}"


def duration(seconds):
    if seconds is None:
        return "–"
    size, unit = (1, "s") if seconds >= 1 else (1e-3, "ms") if seconds >= 1e-3 else (1e-6, "µs")
    return f"{rounded(seconds / size)} {unit}"


def both(lasting, first):
    return lasting if lasting == first else f"{lasting} ({first})"


def print_row(*cells, heading=False):
    print("\n" * heading + f"| {' | '.join(cells)} |" + f"\n{'|---' * len(cells)}|" * heading)


def print_table(body, agents):
    shares = "Competent at 0 s", "5 s", "15 s", "60 s", "120 s"
    times = "Experience to competence", "Training time to it", "Experience to recover"
    print_row(body.title(), "Seeds", *shares, *times, "A step", heading=True)
    for agent, curves in agents.items():
        seeds = f"{len(curves.seeds)}" + f" ({len(curves.failures)} failed)" * bool(curves.failures)
        share = curves.share_competent.value
        print_row(
            f"`{agent}`",
            seeds,
            *(f"{share[curves.seconds <= t][-1]:.0%}" for t in (0, 5, 15, SWAP - 0.01, LIFE)),
            *(both(*map(duration, pair)) for pair in times_of(curves).values()),
            duration(curves.cost(CPU)[-1] / curves.steps[-1]),
        )


def advantage(agents, rivals, measure):
    """The quickest rival's time over the Hebbian agent's, whose competence must always last."""
    own = times_of(agents["hebbian"])[measure].lasting
    theirs = {agent: times_of(agents[agent])[measure] for agent in rivals if agent in agents}

    def ratio(kind):
        times = [(time, name) for name in theirs if (time := getattr(theirs[name], kind))]
        if not (own and times):
            return "no rival" if own else "–"
        time, name = min(times)
        return f"{rounded(time / own)}x `{name}`"

    return both(*map(ratio, Times._fields))


def print_ratios(by_body):
    print_row("The quickest rival's time ÷ `hebbian`'s", *map(str.title, by_body), heading=True)
    for title, *how in (
        ("Experience to competence", FROM_REWARD, "learning"),
        ("Experience to recover", FROM_REWARD, "recovery"),
        ("Training time, against Stable-Baselines3", EXTERNAL, "training"),
        ("Training time, against compiled backprop", ["backprop"], "training"),
    ):
        print_row(title, *(advantage(agents, *how) for agents in by_body.values()))


def print_all(folder):
    finished = (agent for agent in COMPILED + EXTERNAL if (folder / agent / "summary.csv").exists())
    results = {agent: Results.load(folder / agent) for agent in finished}
    by_body = {
        body: {agent: results[agent].curves(env=body) for agent in results} for body in BODIES
    }
    for body, agents in by_body.items():
        print_table(body, agents)
    if "hebbian" in results:
        print_ratios(by_body)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("agents", nargs="*", default=COMPILED + EXTERNAL)
    parser.add_argument("--out", type=Path, default=Path("runs/baselines"))
    parser.add_argument("--workers", type=int, default=0, help="0 runs it in this process")
    parser.add_argument("--seeds", type=int, help="default: 100, or 20 for Stable-Baselines3")
    arguments = parser.parse_args()
    for agent in arguments.agents:
        run(agent, arguments.out / agent, arguments.workers, arguments.seeds)
    print_all(arguments.out)
