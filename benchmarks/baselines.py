"""The default Hebbian agent against every baseline, on both bodies, with sensors swapped at 60 s.

    python benchmarks/baselines.py [--out DIR] [AGENT]...

It runs the agents named, or all, and prints the table of docs/baselines.md from every agent that
DIR has results for. Each agent is a resumable study of its own, so one can be run again alone.
The compiled agents take about a minute each, and the others about 15 minutes together.
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from hebbsim.files import write_text
from hebbsim.studies import Study, compare

BODIES = ("moth", "arm")
COMPILED = ("hebbian", "backprop", "supervised")
EXTERNAL = ("ppo", "sac", "recurrent-ppo")
SWAP, LIFE = 60, 120
GRID = (1, 2, 3, 5, 7.5, 10, 15, 20, 30, 40, 50, 60)
"""Seconds after birth, and again after the swap."""


def run(agent, folder, workers):
    study = Study(
        BODIES,
        agent,
        seeds=20 if agent in EXTERNAL else 100,
        steps=f"{LIFE}s",
        changes=[f"swap-sensors@{SWAP}s"],
        checkpoints=[f"{t}s" for t in (*GRID[: GRID.index(SWAP)], *(SWAP + t for t in GRID))],
    )
    results = compare(study, folder, workers=workers, update=True, report=False)
    rows = {body: measures(results.curves(env=body)) for body in BODIES}
    write_text(folder / "measures.json", json.dumps(rows, indent=2))


def measures(curves):
    share, recovery = curves.share_competent.value, curves.recoveries[0]
    competence = curves.time_to_competence
    return {
        "seeds": len(curves.seeds),
        "failed": len(curves.failures),
        "birth": share[0],
        "early": share[curves.seconds == 10][0],
        "before": share[curves.seconds < SWAP][-1],
        "competence": competence and asdict(competence),
        "drop": recovery.drop,
        "recovery": recovery.time and asdict(recovery.time),
        "end": share[-1],
        "step_seconds": curves.cost("training_cpu_seconds")[-1] / curves.steps[-1],
    }


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size or unit == "µs":
            return f"{float(f'{seconds / size:.2g}'):g} {unit}"


def moment(found):
    if not found:
        return f"over {SWAP} s", "–"
    return f"{found['seconds']:g} s", duration(found["training_cpu_seconds"])


def print_table(rows):
    print(
        "| Body | Agent | Seeds | Competent at 0 s | 10 s | 60 s | Experience to competence "
        "| Training time to it | Drop at the swap | Experience to recover | Competent at 120 s "
        "| A step |\n" + "|---" * 12 + "|"
    )
    for body in BODIES:
        for agent, row in ((agent, rows[agent][body]) for agent in rows):
            seeds = f"{row['seeds']}" + f" ({row['failed']} failed)" * bool(row["failed"])
            shares = (f"{row[when]:.0%}" for when in ("birth", "early", "before"))
            after = f"{row['drop']:.2f}", moment(row["recovery"])[0], f"{row['end']:.0%}"
            cells = *shares, *moment(row["competence"]), *after, duration(row["step_seconds"])
            print(f"| {body} | `{agent}` | {seeds} | {' | '.join(cells)} |")


def print_ratios(rows):
    for body in BODIES:
        times = {
            agent: found["training_cpu_seconds"]
            for agent in rows
            if (found := rows[agent][body]["competence"])
        }
        rival = min((agent for agent in EXTERNAL if agent in times), key=times.get, default=None)
        if rival and times.get("hebbian"):
            print(
                f"\nOn the {body}, the fastest Stable-Baselines3 agent is `{rival}`, which takes "
                f"{times[rival] / times['hebbian']:,.0f} times the training time of `hebbian`."
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("agents", nargs="*", default=COMPILED + EXTERNAL)
    parser.add_argument("--out", type=Path, default=Path("runs/baselines"))
    parser.add_argument("--workers", type=int, default=0, help="0 runs it in this process")
    arguments = parser.parse_args()
    for agent in arguments.agents:
        run(agent, arguments.out / agent, arguments.workers)
    files = {agent: arguments.out / agent / "measures.json" for agent in COMPILED + EXTERNAL}
    rows = {agent: json.loads(file.read_text()) for agent, file in files.items() if file.exists()}
    print_table(rows)
    print_ratios(rows)
