"""The default Hebbian agent on Gymnasium's own tasks.

python benchmarks/control.py [--seeds 20] [--first-seed 20] [--longer 1] [--set KEY=VALUE] [TASK...]

It prints the rows of docs/control.md. LunarLander needs Box2D, and two other tasks need MuJoCo.
"""

import argparse
import ast
import sys
import time
from typing import Any

import numpy as np
from control_tasks import TASKS, Task
from hebbsim.agents import HebbianAgent

from hebbsim.evaluation import evaluate

CHECKS, EPISODES = 10, 10


def live(task: Task, seed: int, longer: int, settings: dict[str, Any]) -> np.ndarray:
    """A row of steps, CPU seconds of learning and frozen return for each check that was made."""
    agent = HebbianAgent(task.make(), seed, **settings).compile()
    checks, seconds, seeking = [], 0.0, task.goal is not None
    for check in range(1, CHECKS + 1):
        start = time.process_time()
        agent.learn(longer * task.steps // CHECKS)
        seconds += time.process_time() - start
        if seeking or longer > 1 or check == CHECKS:
            score = evaluate(agent, task.make, EPISODES).mean_return
            checks.append((agent.steps, seconds, score))
            seeking = seeking and score < task.goal
    return shown(seed, checks)


def shown(seed: int, checks: list[tuple[int, float, float]]) -> np.ndarray:
    """Print a seed's checks as progress, and return them as a table."""
    course = (f"{score:.1f} at {steps} ({seconds:.2f} s)" for steps, seconds, score in checks)
    print(f"seed {seed}: {', '.join(course)}", file=sys.stderr)
    return np.array(checks)


def first_arrival(lives: list[np.ndarray], goal: float | None) -> str:
    """The median steps and seconds to a seed's first check at the goal. The rest rank last."""
    if goal is None:
        return ""
    firsts = [
        next((check[:2] for check in life if check[2] >= goal), [np.inf] * 2) for life in lives
    ]
    steps, seconds = np.median(firsts, axis=0)
    arrived = f"{np.isfinite(firsts)[:, 0].sum()} of {len(lives)} seeds"
    return f"{seconds:.2f} s, {steps:,.0f} steps, {arrived}" if steps < np.inf else arrived


def describe(task: Task, lives: list[np.ndarray]) -> list[str]:
    ends = np.array([life[-1, 2] for life in lives])
    low, median, high = np.quantile(ends, [0.25, 0.5, 0.75])
    at_goal = "" if task.goal is None else f"{(ends >= task.goal).sum()} of {len(ends)}"
    return [f"{median:.1f} ({low:.0f} to {high:.0f})", f"{ends.min():.0f}", at_goal]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=TASKS, metavar="TASK", help=", ".join(TASKS))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=20)
    parser.add_argument("--longer", type=int, default=1, help="live this many times the steps")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    pairs = (text.split("=") for text in arguments.set)
    settings = {name: ast.literal_eval(value) for name, value in pairs}
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    print("| Task | Steps | Frozen return | Worst seed | At the goal | To the goal |")
    for task in map(TASKS.__getitem__, arguments.tasks):
        lives = [live(task, seed, arguments.longer, settings) for seed in seeds]
        if arguments.longer > 1:
            course = np.median(lives, axis=0)[:, 2]
            last = "median at each check: " + ", ".join(f"{score:.0f}" for score in course)
        else:
            last = first_arrival(lives, task.goal)
        cells = [task.title, f"{arguments.longer * task.steps:,}", *describe(task, lives), last]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
