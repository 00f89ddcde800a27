"""A hidden layer learns XOR, and finds a code that passes eight patterns through three units."""

from collections.abc import Sequence

import numpy as np

from hebbsim.classics.demo_perceptron import CORNERS, GATES, draw_gate
from hebbsim.classics.multilayer import Multilayer
from hebbsim.classics.showing import BLUE, ORANGE, Finding, draw_lines, panels

PATTERNS = np.eye(8)


def run(seeds: Sequence[int]) -> Finding:
    truth, names = GATES["XOR"], np.arange(8)
    gates = [Multilayer(8, "tanh", 0.1, 1000, seed=seed).fit(CORNERS, truth) for seed in seeds]
    coders = [Multilayer(3, "sigmoid", 1.0, 1000, seed=seed).fit(PATTERNS, names) for seed in seeds]
    solved = sum(model.score(CORNERS, truth) == 1 for model in gates)
    encoded = sum(model.score(PATTERNS, names) == 1 for model in coders)
    codes = [model.transform(PATTERNS) for model in coders]
    binary = sum(len(np.unique(code.round(), axis=0)) == 8 for code in codes)

    figure, axes = panels("Backprop teaches the hidden units", "xlc", width_ratios=[1, 1.2, 1.5])
    title = f"XOR: {solved} of {len(seeds)} seeds"
    draw_gate(axes["x"], title, truth, lambda points: gates[0].predict_proba(points)[:, 1])
    draw_lines(axes["l"], (model.losses_ for model in gates), BLUE, "XOR")
    draw_lines(axes["l"], (model.losses_ for model in coders), ORANGE, "8-3-8 encoder")
    axes["l"].set(title="The error falls", xlabel="epoch", ylabel="cross-entropy", xscale="log")
    axes["l"].legend(frameon=False)
    axes["c"].imshow(codes[0].T, cmap="Blues", vmin=0, vmax=1.15)
    for (pattern, unit), value in np.ndenumerate(codes[0]):
        colour = "white" if value > 0.6 else "black"
        axes["c"].text(pattern, unit, f"{value:.2f}", ha="center", va="center", color=colour)
    axes["c"].set(title="The 8-3-8 encoder's hidden code", xlabel="input", ylabel="hidden unit")
    axes["c"].set(xticks=names, yticks=range(3))
    axes["c"].spines[:].set_visible(False)
    lines = [
        f"XOR: learned by {solved} of {len(seeds)} seeds.",
        f"8-3-8 encoder: learned by {encoded} of {len(seeds)} seeds. In {binary}, the hidden code "
        "rounds to eight different 3-bit numbers.",
    ]
    return Finding(lines, {"XOR": solved, "encoder": encoded, "binary": binary}, figure)
