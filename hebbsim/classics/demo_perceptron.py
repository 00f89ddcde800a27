"""The perceptron learns AND and OR, cannot learn XOR, and sorts messages by their words."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes

from hebbsim.classics.messages import bags_of_words
from hebbsim.classics.model import Array
from hebbsim.classics.perceptron import Perceptron
from hebbsim.classics.showing import BLUE, RED, Finding, panels, spread

CORNERS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
GATES = {"AND": [0, 0, 0, 1], "OR": [0, 1, 1, 1], "XOR": [0, 1, 1, 0]}
FOLDS, SHOWN = 5, 7


def run(seeds: Sequence[int]) -> Finding:
    figure, axes = panels(
        "The perceptron draws one line", "aoxw", width_ratios=[1, 1, 1, 1.2], height=3.7
    )
    lines, learned = [], {}
    for (gate, truth), panel in zip(GATES.items(), "aox", strict=True):
        models = [Perceptron(seed=seed).fit(CORNERS, truth) for seed in seeds]
        learned[gate] = sum(model.score(CORNERS, truth) == 1 for model in models)
        lines.append(f"{gate}: learned by {learned[gate]} of {len(seeds)} seeds.")
        title = f"{gate}: {learned[gate]} of {len(seeds)} seeds"
        draw_gate(axes[panel], title, truth, models[0].decision_function)

    bags, junk, words = bags_of_words()
    accuracy = [_held_out(seed) for seed in seeds]
    models = [Perceptron(average=True, seed=seed).fit(bags, junk) for seed in seeds]
    weights = np.mean([model.weights_[:, 0] for model in models], axis=0)
    order = weights.argsort()
    shown = np.concatenate([order[:SHOWN], order[-SHOWN:]])
    axes["w"].barh(words[shown], weights[shown], color=[BLUE] * SHOWN + [RED] * SHOWN)
    title = f"New messages: {np.mean(accuracy):.0%} right"
    axes["w"].set(title=title, xlabel="← wanted      a word's weight      junk →")
    lines += [
        f"{len(bags)} made-up messages: {spread(accuracy)} of held-out ones sorted right.",
        f"Junk words: {', '.join(words[order[::-1][:SHOWN]])}.",
        f"Wanted words: {', '.join(words[order[:SHOWN]])}.",
    ]
    return Finding(lines, learned | {"messages": accuracy}, figure)


def draw_gate(axes: Axes, title: str, truth: list[int], vote: Callable[[Array], Array]) -> None:
    """The four cases, on the plane as `vote` divides it: 0 or less is no, and 1 or more is yes."""
    x, y = np.meshgrid(*[np.linspace(-0.5, 1.5, 80)] * 2)
    votes = vote(np.column_stack([x.ravel(), y.ravel()])).reshape(x.shape)
    axes.contourf(x, y, votes, [-99, 0.5, 99], colors=[BLUE, RED], alpha=0.18)
    axes.scatter(CORNERS[:, 0], CORNERS[:, 1], 400, [RED if each else BLUE for each in truth])
    for (left, up), answer in zip(CORNERS, truth, strict=True):
        axes.text(left, up, str(answer), color="white", ha="center", va="center", weight="bold")
    axes.set(title=title, xlabel="first input", ylabel="second input")
    axes.set(xticks=[0, 1], yticks=[0, 1], aspect=1)


def _held_out(seed: int) -> float:
    bags, junk, _ = bags_of_words()
    folds = np.random.default_rng(seed).permutation(len(bags)) % FOLDS
    scores = []
    for held in (folds == fold for fold in range(FOLDS)):
        model = Perceptron(average=True, seed=seed).fit(bags[~held], junk[~held])
        scores.append(model.score(bags[held], junk[held]))
    return float(np.mean(scores))
