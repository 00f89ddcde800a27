"""Trials to criterion on delayed-match, and what the recurrence contributes.

python benchmarks/delayed_match.py [--seeds 20] [--first-seed 0] [RULE...]

It prints the tables of docs/delayed-match.md. All rows take about eight minutes on one core.
"""

import argparse
import time
from typing import Any

import numpy as np

from hebbsim.catalog import make_agent, make_env
from hebbsim.evaluation import evaluate
from hebbsim.probes import Probe

WINDOW, NEEDED = 100, 95
PUBLISHED_ERROR, STRICT_ERROR = 1.0, 0.5
TRIAL_STEPS = 1000
TRIALS = {"supralinear": 2000, "competitive": 400}
ROWS: dict[str, dict[str, dict[str, Any]]] = {
    "supralinear": {
        "As published": {},
        "Recurrent weights frozen": {"plastic": "readout"},
        "Recurrent weights zeroed": {"plastic": "readout", "spread": 0},
        "One baseline for all pairs": {"baseline": "mean"},
    },
    "competitive": {
        "Default (recurrent weights frozen)": {},
        "Recurrent weights zeroed": {"spread": 0},
        "Readout does not learn": {"rate": 0},
        "Pairs in random order": {"order": "random"},
        "Hidden neurons kicked, as Miconi's": {"kick_rate": 3},
    },
}


def trials_to_criterion(errors: np.ndarray, limit: float) -> float:
    """The trial that ends the first 100 of which 95 have an error below `limit`, or infinity."""
    good = np.concatenate([[0], np.cumsum(errors < limit)])
    met = np.flatnonzero(good[WINDOW:] - good[:-WINDOW] >= NEEDED)
    return float(met[0] + WINDOW) if len(met) else np.inf


def live(rule: str, seed: int, order: str = "cycle", **settings: Any) -> list[float]:
    """Trials to each criterion, the frozen error at the end, and the CPU seconds of a trial."""
    env = make_env("delayed-match", order=order)
    agent = make_agent(f"hebbian:{rule}", env, seed, **settings).compile()
    probe, start = Probe("reward", every=TRIAL_STEPS), time.process_time()
    agent.learn(TRIALS[rule] * TRIAL_STEPS, probe)
    seconds = (time.process_time() - start) / TRIALS[rule]
    frozen = evaluate(agent, lambda: make_env("delayed-match"), episodes=4)
    counts = [trials_to_criterion(-probe["reward"], e) for e in (PUBLISHED_ERROR, STRICT_ERROR)]
    return [*counts, -frozen.mean_return, seconds]


def describe(counts: np.ndarray, most: int) -> str:
    """The median, the quartiles and the seeds that got there. Those that did not rank last."""
    if not (reached := np.isfinite(counts).sum()):
        return f"none of {len(counts)}"
    quartiles = np.quantile(np.minimum(counts, 100 * most), [0.25, 0.5, 0.75])
    low, median, high = (f"{q:,.0f}" if q <= most else f">{most:,}" for q in quartiles)
    return f"{median} ({low} to {high}), {reached} of {len(counts)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rules", nargs="*", default=list(ROWS), metavar="RULE")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    for rule in arguments.rules:
        most = TRIALS[rule]
        print(
            f"| `{rule}`, {most:,} trials | Trials to E < {PUBLISHED_ERROR:g} | "
            f"Trials to E < {STRICT_ERROR:g} | Frozen E | ms a trial |\n|---|---|---|---|---|"
        )
        for label, settings in ROWS[rule].items():
            lives = np.array([live(rule, seed, **settings) for seed in seeds])
            published, strict, frozen, seconds = lives.T
            print(
                f"| {label} | {describe(published, most)} | {describe(strict, most)} | "
                f"{np.median(frozen):.2f} | {1000 * np.median(seconds):.1f} |",
                flush=True,
            )
        print()


if __name__ == "__main__":
    main()
