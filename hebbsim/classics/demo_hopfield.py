"""A Hopfield network restores noisy digits, only ever loses energy, and has a capacity."""

from collections.abc import Sequence

import numpy as np

from hebbsim.classics import showing
from hebbsim.classics.hopfield import Hopfield
from hebbsim.classics.showing import BLUE, GREY, Finding, draw_lines, draw_tiles, panels, spread

STORED, FLIPPED, CUES = 5, 0.15, 20
NEURONS, LOADS = 600, np.arange(6, 25, 2) / 100


def run(seeds: Sequence[int]) -> Finding:
    pixels, labels = showing.digits()
    restored, plainly, wrong, rises = [], [], [], []
    for seed in seeds[::-1]:  # the first seed's is drawn
        generator = np.random.default_rng(seed)
        chosen = [generator.choice(np.flatnonzero(labels == digit)) for digit in range(STORED)]
        memories = pixels[chosen] > 0.4
        clean = np.tile(memories, (CUES, 1))
        cues = clean ^ (generator.random(clean.shape) < FLIPPED)
        model = Hopfield(centred=True, seed=seed).fit(memories)
        recalled = model.predict(cues)
        energies = np.array([model.energy(cues), *map(model.energy, model.settle(cues))])
        rises.append(int(np.sum(np.diff(energies, axis=0) > 1e-9)))
        restored.append(np.mean((recalled == clean).all(axis=1)))
        wrong.append(np.mean(recalled != clean))
        plain = Hopfield(seed=seed).fit(memories).predict(cues)
        plainly.append(np.mean((plain == clean).all(axis=1)))
    recall = np.array([[_recall(load, seed) for load in LOADS] for seed in seeds])
    by_load = dict(zip(LOADS, recall.mean(axis=0), strict=True))
    # Recall only falls with the load, noise aside, so the curve can be read backward.
    collapse = float(np.interp(-0.5, np.maximum.accumulate(-recall.mean(axis=0)), LOADS))

    figure, axes = panels(
        "A Hopfield network rolls downhill to a memory", "dec", height=3.9, width_ratios=[1.3, 1, 1]
    )
    rows = {"stored": memories, "noisy": cues[:STORED], "recalled": recalled[:STORED]}
    title = f"{np.mean(restored):.0%} of noisy digits restored exactly"
    draw_tiles(axes["d"], title, {name: row.reshape(-1, 8, 8) for name, row in rows.items()})
    draw_lines(axes["e"], energies.T[: 2 * STORED, : 3 * 64], BLUE)
    axes["e"].set(
        title=f"The energy rose {sum(rises)} times", xlabel="neurons updated", ylabel="energy"
    )
    draw_lines(axes["c"], recall, BLUE, x=LOADS)
    axes["c"].axvline(0.138, color=GREY, ls="--")
    axes["c"].set(title=f"Capacity of {NEURONS} neurons", xlabel="random patterns a neuron")
    axes["c"].set_ylabel("share recalled")
    axes["c"].text(0.134, 0.05, "theory: 0.138", color=GREY, ha="right")
    lines = [
        f"{STORED} digits stored by the covariance rule, {FLIPPED:.0%} of the pixels flipped: "
        f"{spread(restored, '.0%')} restored exactly, {spread(wrong)} of the pixels left wrong.",
        f"With the uncentred rule, such similar patterns merge: {spread(plainly, '.0%')} restored.",
        f"The energy rose in {sum(rises)} updates.",
        f"Random patterns in {NEURONS} neurons: {by_load[0.12]:.0%} recalled "
        f"at 0.12 patterns a neuron, half at {collapse:.2f}, and "
        f"{by_load[0.2]:.0%} at 0.20. Theory for endless size gives 0.138.",
    ]
    measures = {"restored": restored, "rises": sum(rises), "collapse": collapse}
    return Finding(lines, measures, figure)


def _recall(load: float, seed: int) -> float:
    """The share of stored patterns from which the network drifts by under 2% of its neurons."""
    patterns = np.random.default_rng(seed).integers(2, size=(round(load * NEURONS), NEURONS))
    settled = Hopfield(sweeps=15, seed=seed).fit(patterns).predict(patterns[:CUES])
    return float(np.mean(np.mean(settled != patterns[:CUES], axis=1) < 0.02))
