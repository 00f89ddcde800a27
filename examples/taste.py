"""A taste from 15 examples: learn an embedding with no labels, and then a preference on top.

Two catalogues are tried. The songs are made up: each has a few hidden traits, which show only
through many unreliable tags. The digits are real, and need pip install ".[classics]".
Every listener's taste is made up.

    python examples/taste.py
"""

import numpy as np
from sklearn.datasets import load_digits

from hebbsim.classics import Perceptron, StackedAutoencoder

RATED, EMBEDDING, LISTENERS = 15, 8, 200


def songs(generator):
    """A listener likes one side of a random direction among the traits."""
    traits = generator.standard_normal((2000, 4))
    leanings = traits @ generator.standard_normal((4, 200)) / 2
    tags = leanings + generator.logistic(size=leanings.shape) > 2
    return tags, lambda: traits @ generator.standard_normal(4) > 0


def digits(generator):
    """A listener likes five of the ten digits."""
    pixels, labels = load_digits(return_X_y=True)
    return pixels / 16, lambda: np.isin(labels, generator.permutation(10)[:5])


def experiment(catalogue, listeners=LISTENERS, seed=0):
    """Each listener's share of held-out items guessed right, for each way of guessing."""
    generator = np.random.default_rng(seed)
    items, new_taste = catalogue(generator)
    known, held_out = np.split(generator.permutation(len(items)), [len(items) * 3 // 4])
    encoder = StackedAutoencoder(EMBEDDING, "tanh", sparsity=0, noise=0.3, seed=seed)
    embedded = encoder.fit(items[known]).transform(items)
    views = {"embedding": embedded, "raw features": items}
    views = {name: view - view[known].mean(axis=0) for name, view in views.items()}
    scores = {name: [] for name in (*views, "chance")}
    while len(scores["chance"]) < listeners:
        liked, rated = new_taste(), generator.choice(known, RATED, replace=False)
        if liked[rated].all() or not liked[rated].any():
            continue
        for name, view in views.items():
            preference = Perceptron(average=True, seed=seed).fit(view[rated], liked[rated])
            scores[name].append(preference.score(view[held_out], liked[held_out]))
        shuffled = Perceptron(average=True).fit(
            embedded[rated], generator.permutation(liked[rated])
        )
        scores["chance"].append(shuffled.score(embedded[held_out], liked[held_out]))
    return {name: np.array(shares) for name, shares in scores.items()}


if __name__ == "__main__":
    print(f"Held-out items guessed right from {RATED} ratings (mean ± standard error):")
    for catalogue in (songs, digits):
        figures = (
            f"{name} {shares.mean():.1%} ± {shares.std() / len(shares) ** 0.5:.1%}"
            for name, shares in experiment(catalogue).items()
        )
        print(f"  {catalogue.__name__}: {', '.join(figures)}")
