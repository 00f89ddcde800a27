"""A committee of 2x2 units learns vertical stripes from corrections."""

from collections.abc import Sequence

import numpy as np

from hebbsim.classics.model import Array
from hebbsim.classics.showing import BLUE, GREY, Finding, draw_tiles, panels, spread
from hebbsim.classics.stripes import MOTIFS, StripeDetector

SIDE, LESSONS, SHOWN = 8, 100, 6


def run(seeds: Sequence[int]) -> Finding:
    models, scores, corrections = [], [], []
    for seed in seeds:
        generator = np.random.default_rng(seed)
        every_striped = generator.permutation(np.arange(2**SIDE))[:, None] >> np.arange(SIDE) & 1
        taught, held_out = (_kinds(rows, generator) for rows in np.split(every_striped, [LESSONS]))
        striped = np.concatenate([[kind == "vertical"] * len(taught[kind]) for kind in taught])
        model = StripeDetector(seed=seed).fit(np.concatenate(list(taught.values())), striped)
        models.append(model)
        corrections.append(sum(model.mistakes_))
        scores.append(
            {k: np.mean(model.predict(held_out[k]) == (k == "vertical")) for k in held_out}
        )
    right = {kind: [score[kind] for score in scores] for kind in scores[0]}

    title = "Each unit sees one 2x2 patch, and all must agree"
    figure, axes = panels(title, "ia;im", height=4.6, height_ratios=[5, 1])
    verdicts = {kind: "accepted" if kind == "vertical" else "refused" for kind in right}
    rows = {f"{k}\n{np.mean(right[k]):.0%} {verdicts[k]}": held_out[k][:SHOWN] for k in right}
    draw_tiles(axes["i"], "Images that it was never shown", rows)
    accepting = np.mean([model.accepted_.mean(axis=0) for model in models], axis=0)
    axes["a"].bar(range(16), accepting, color=BLUE)
    axes["a"].axhline(0, color=GREY, lw=0.5)
    title = f"What the units accept, after {np.mean(corrections):.0f} corrections"
    axes["a"].set(title=title, ylabel="share of the units", xticks=[], xlim=(-0.67, 15.67))
    draw_tiles(axes["m"], "", {"motif": MOTIFS})
    lines = [
        f"{(SIDE - 1) ** 2} units needed {spread(corrections, '.0f')} corrections, on made-up "
        f"{SIDE}x{SIDE} images. Right on images that they were never shown:",
        *(f"  {kind}: {spread(right[kind])}" for kind in right),
        f"Most units accept {np.sum(accepting > 0.5)} of the 16 motifs.",
    ]
    return Finding(lines, right | {"accepting": accepting}, figure)


def _kinds(columns: Array, generator: np.random.Generator) -> dict[str, Array]:
    """Striped images with these columns, and three kinds that are not vertically striped."""
    vertical = np.repeat(columns[:, None, :], SIDE, axis=1)
    spots = np.arange(SIDE**2) == generator.integers(SIDE**2, size=(len(columns), 1))
    plain = np.ptp(columns, axis=1) == 0  # turned, it would still be vertically striped
    return {
        "vertical": vertical,
        "one pixel off": vertical ^ spots.reshape(vertical.shape),
        "horizontal": vertical[~plain].transpose(0, 2, 1),
        "noise": generator.integers(2, size=vertical.shape),
    }
