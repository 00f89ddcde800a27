"""The default Hebbian agent against every baseline, with left and right sensors swapped at 60 s.

    python benchmarks/baselines.py [--out DIR] [--seeds N] [AGENT]...

It runs the agents named, or all, and prints the tables of docs/baselines.md from every agent that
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
FROM_REWARD = ("backprop", *EXTERNAL)
SWAP, LIFE = 60, 120
GRID = (1, 2, 3, 5, 7.5, 10, 15, 20, 30, 40, 50, 60)
"""Seconds after birth, and again after the swap."""


def run(agent, folder, workers, seeds):
    study = Study(
        BODIES,
        agent,
        seeds=seeds or (20 if agent in EXTERNAL else 100),
        steps=f"{LIFE}s",
        changes=[f"swap-sensors:left,right@{SWAP}s"],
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
        "shares": [share[curves.seconds <= t][-1] for t in (0, 5, 15, SWAP - 0.01, LIFE)],
        "competence": competence and asdict(competence),
        "recovery": recovery.time and asdict(recovery.time),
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


def print_table(rows, body):
    print(
        f"\n| {body.title()} | Seeds | Competent at 0 s | 5 s | 15 s | 60 s "
        "| Experience to competence | Training time to it | Experience to recover "
        "| Competent at 120 s | A step |\n" + "|---" * 11 + "|"
    )
    for agent, row in rows.items():
        seeds = f"{row['seeds']}" + f" ({row['failed']} failed)" * bool(row["failed"])
        *early, end = (f"{share:.0%}" for share in row["shares"])
        cells = *early, *moment(row["competence"]), moment(row["recovery"])[0], end
        print(f"| `{agent}` | {seeds} | {' | '.join(cells)} | {duration(row['step_seconds'])} |")


def advantage(rows, rivals, event, clock):
    """The time of the quickest of `rivals`, over the Hebbian agent's."""
    times = {agent: row[event][clock] for agent, row in rows.items() if row[event]}
    if not times.get("hebbian"):
        return "–"
    if rival := min(times.keys() & set(rivals), key=lambda each: (times[each], each), default=None):
        ratio = times[rival] / times["hebbian"]
        return f"{float(f'{ratio:.2g}'):,g}x (`{rival}`)"
    return "no rival gets there"


def print_ratios(by_body):
    print(f"\n| The best rival's time ÷ `hebbian`'s | {' | '.join(map(str.title, by_body))} |")
    print("|---" * (len(by_body) + 1) + "|")
    for title, *how in (
        ("Experience to competence", FROM_REWARD, "competence", "seconds"),
        ("Experience to recover", FROM_REWARD, "recovery", "seconds"),
        ("Training time, Stable-Baselines3", EXTERNAL, "competence", "training_cpu_seconds"),
        ("Training time, `backprop`", ["backprop"], "competence", "training_cpu_seconds"),
    ):
        print(f"| {title} | {' | '.join(advantage(rows, *how) for rows in by_body.values())} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("agents", nargs="*", default=COMPILED + EXTERNAL)
    parser.add_argument("--out", type=Path, default=Path("runs/baselines"))
    parser.add_argument("--workers", type=int, default=0, help="0 runs it in this process")
    parser.add_argument("--seeds", type=int, help="default: 100, or 20 for Stable-Baselines3")
    arguments = parser.parse_args()
    for agent in arguments.agents:
        run(agent, arguments.out / agent, arguments.workers, arguments.seeds)
    files = {agent: arguments.out / agent / "measures.json" for agent in COMPILED + EXTERNAL}
    rows = {agent: json.loads(file.read_text()) for agent, file in files.items() if file.exists()}
    by_body = {body: {agent: rows[agent][body] for agent in rows} for body in BODIES}
    for body in BODIES:
        print_table(by_body[body], body)
    print_ratios(by_body)
