"""A Boltzmann machine learns bars and stripes with a local rule, and dreams them."""

from collections.abc import Sequence

import numpy as np

from hebbsim.classics.boltzmann import BoltzmannMachine
from hebbsim.classics.showing import BLUE, Finding, draw_lines, draw_tiles, panels, spread

_LINES = np.arange(8)[:, None] >> np.arange(3) & 1
TARGET = np.unique(np.vstack([np.repeat(_LINES, 3, axis=1), np.tile(_LINES, 3)]), axis=0)
"""The 14 images of 3x3 pixels that are all rows or all columns."""
CYCLES = np.arange(0, 1501, 100)


def run(seeds: Sequence[int]) -> Finding:
    curves, true_dreams, shown = [], [], {}
    for seed in seeds[::-1]:  # the first seed's is drawn
        machine = BoltzmannMachine(cycles=0, seed=seed).fit(TARGET)
        curve, shown["dreams\nat birth"] = [machine.divergence(TARGET)], machine.dream(len(TARGET))
        for cycles in np.diff(CYCLES):
            curve.append(machine.set_params(cycles=cycles).partial_fit(TARGET).divergence(TARGET))
        dreams = machine.dream(500)
        curves.append(curve)
        true_dreams.append(np.mean((dreams[:, None] == TARGET).all(axis=2).any(axis=1)))
    first, last = np.array(curves)[:, 0], np.array(curves)[:, -1]

    title = "A Boltzmann machine learns awake, and unlearns asleep"
    figure, axes = panels(title, "kd", height=3.8, width_ratios=[1, 1.9])
    draw_lines(axes["k"], curves, BLUE, x=CYCLES)
    axes["k"].set(title="Divergence from the target, exactly", ylabel="bits", ylim=(0, None))
    axes["k"].set_xlabel("cycles of wake and sleep")
    trained = np.split(dreams[: 2 * len(TARGET)], 2)
    rows = {"target": TARGET, **shown, "dreams\nin the end": trained[0], "": trained[1]}
    title = f"{np.mean(true_dreams):.0%} of its dreams are target patterns"
    draw_tiles(axes["d"], title, {name: row.reshape(-1, 3, 3) for name, row in rows.items()})
    lines = [
        f"9 visible and {machine.hidden} hidden units, on {len(TARGET)} made-up patterns.",
        f"The divergence fell from {spread(first, '.2f')} to {spread(last, '.2f')} bits.",
        f"{spread(true_dreams, '.0%')} of the dreams are target patterns. "
        f"Chance is {len(TARGET) / 512:.0%}.",
    ]
    return Finding(lines, {"first": first, "last": last, "dreams": true_dreams}, figure)
