"""Stacked sparse autoencoders denoise digits, and give a perceptron a code to classify."""

from collections.abc import Sequence

import numpy as np

from hebbsim.classics import showing
from hebbsim.classics.autoencoder import StackedAutoencoder
from hebbsim.classics.perceptron import Perceptron
from hebbsim.classics.showing import BLUE, Finding, draw_tiles, panels, spread

TAUGHT, NOISE, SHOWN = 1200, 0.3, 10


def run(seeds: Sequence[int]) -> Finding:
    pixels, labels = showing.digits()
    runs = []
    for seed in seeds[::-1]:  # the first seed's is drawn
        generator = np.random.default_rng(seed)
        taught, held = np.split(generator.permutation(len(pixels)), [TAUGHT])
        model = StackedAutoencoder(seed=seed).fit(pixels[taught])
        clean = pixels[held]
        noisy = clean + NOISE * generator.standard_normal(clean.shape)
        restored, codes = model.predict(noisy), model.codes(clean)
        found = {"active": np.mean([np.mean(code > 0) for code in codes])}
        guesses = {"noisy": noisy, "restored": restored, "mean digit": pixels[taught].mean(axis=0)}
        for name, guess in guesses.items():
            found[name] = np.mean((guess.clip(0, 1) - clean) ** 2)
        for name, features in (("pixels", pixels), ("code", model.transform(pixels))):
            reader = Perceptron(20, average=True, seed=seed).fit(features[taught], labels[taught])
            found[name] = reader.score(features[held], labels[held])
        runs.append(found)
    measures = {name: [found[name] for found in runs] for name in runs[0]}

    title = "Sparse autoencoders, stacked, learn digits with no labels"
    figure, axes = panels(title, "dc;fa", height=6, width_ratios=[2, 1])
    rows = {"held out": clean, "noisy": noisy, "restored": restored}
    draw_tiles(
        axes["d"], "Denoising", {k: row[:SHOWN].reshape(-1, 8, 8) for k, row in rows.items()}
    )
    strokes = model.stages_[0].network.weights[1][np.argsort(-codes[0].mean(axis=0))[: 3 * SHOWN]]
    strokes = (strokes / np.abs(strokes).max(axis=1, keepdims=True)).reshape(3, SHOWN, 8, 8)
    title = "What the busiest units of the first layer stand for"
    draw_tiles(
        axes["f"], title, dict(zip(("", " ", "  "), strokes, strict=True)), cmap="RdBu_r", vmin=-1
    )
    order = np.argsort(labels[held][:200], kind="stable")
    axes["c"].imshow(codes[-1][order] > 0, cmap="Blues", aspect="auto", interpolation="nearest")
    axes["c"].set_yticks(np.searchsorted(labels[held][order], np.arange(10)) + 9, range(10))
    title = f"{np.mean(measures['active']):.0%} of the units are active"
    axes["c"].set(title=title, xlabel="unit of the top layer", ylabel="digit")
    axes["a"].plot(100 * np.array([measures["pixels"], measures["code"]]), "o-", color=BLUE)
    axes["a"].set_xticks([0, 1], ["raw pixels", "top code"])
    axes["a"].set(title="A perceptron on top, by seed", ylabel="held-out digits right (%)")
    axes["a"].set(xlim=(-0.4, 1.4))
    errors = {name: spread(measures[name], ".3f") for name in guesses}
    lines = [
        f"Two layers of 128 units, of which {spread(measures['active'])} are active for a digit.",
        f"Mean squared error on held-out digits: {errors['noisy']} noisy, {errors['restored']} "
        f"restored, {errors['mean digit']} for the mean digit.",
        f"A perceptron gets {spread(measures['code'])} of them right from the top code, and "
        f"{spread(measures['pixels'])} from the raw pixels.",
    ]
    return Finding(lines, measures, figure)
