"""The gradients of the layers, of the policy and of the losses, against finite differences."""

import math

import numpy as np
import pytest
from gymnasium import spaces
from hebbsim.agents import choosing, intentional
from hypothesis import given, settings
from hypothesis import strategies as st

from hebbsim import layers
from hebbsim.classics.descent import cross_entropy, squared_error
from hebbsim.compiled.record import make_record
from hebbsim.spaces import Motors

quick = settings(derandomize=True, deadline=None, max_examples=25, database=None)
SEEDS = st.integers(0, 2**32)
MIXED = Motors(spaces.Tuple([spaces.Box(-1, 1, (2,)), spaces.MultiDiscrete([3, 2])]))


def in_float64(fields):
    def widened(value):
        if isinstance(value, dict):
            return {name: widened(each) for name, each in value.items()}
        return np.float64(value) if np.asarray(value).dtype == np.float32 else value

    return make_record(widened(fields))


def slopes(function, values, step=1e-6):
    found = np.zeros_like(values)
    for place, value in np.ndenumerate(values.copy()):
        values[place] = value + step
        above = function()
        values[place] = value - step
        found[place] = (above - function()) / (2 * step)
        values[place] = value
    return found


@pytest.mark.parametrize("activation", layers.ACTIVATIONS)
@quick
@given(st.lists(st.integers(3, 6), min_size=2, max_size=4), st.booleans(), SEEDS)
def test_backward_gives_the_gradient_of_forward(activation, sizes, normalised, seed):
    generator, depth = np.random.default_rng(seed), len(sizes) - 1
    network = in_float64(layers.new_layers(sizes, activation, generator, normalised))
    signals = in_float64(layers.new_signals(sizes))
    network.alive[0] = depth == 1  # a silenced neuron
    inputs, weighting = generator.normal(size=sizes[0]), generator.normal(size=sizes[-1])

    def objective():
        outputs = np.zeros(sizes[-1])
        layers.forward_function(depth)(network, signals, inputs, outputs)
        return outputs @ weighting

    wanted = [slopes(objective, layer.weights) for layer in layers.unlinked(network)]
    objective()
    layers.backward_function(depth)(network, signals, weighting)
    before = [layer.weights.copy() for layer in layers.unlinked(network)]
    layers.descend_function(depth)(network, signals, 0.5)
    for layer, old, gradient in zip(layers.unlinked(network), before, wanted, strict=True):
        np.testing.assert_allclose((old - layer.weights) / 0.5, gradient, rtol=1e-4, atol=1e-6)


@quick
@given(SEEDS, st.floats(-1, 1))
def test_the_score_is_the_gradient_of_log_probability_entropy_and_restraint(seed, bonus):
    choices, noise = choosing.choices_of(MIXED), 0.7
    outputs, drawn = 2 * np.random.default_rng(seed).normal(size=14), np.zeros(7)
    with np.errstate(over="ignore"):
        choosing.choose(choices, outputs, noise, np.uint64(seed), True, drawn)

    def objective():
        widths = 1e-3 + noise * np.logaddexp(0, outputs[7:9]) / math.log(2)
        total = np.sum((bonus - 1) * np.log(widths) - ((drawn[:2] - outputs[:2]) / widths) ** 2 / 2)
        for group in (slice(2, 5), slice(5, 7)):
            logs = outputs[group] - np.logaddexp.reduce(outputs[group])
            total += logs @ drawn[group] - bonus * np.exp(logs) @ logs
        return total - 0.3 * np.sum((outputs - outputs.clip(-1, 1)) ** 2) / 2

    found = np.full(14, np.nan)
    choosing.score(choices, outputs, noise, drawn, bonus, found)
    choosing.restrain(outputs, 0.3, found)
    np.testing.assert_allclose(found, slopes(objective, outputs), rtol=1e-4, atol=1e-6)


def test_actions_are_drawn_from_the_policy():
    outputs = np.array([0.5, -2, *np.log([0.6, 0.3, 0.1, 0.2, 0.8]), *[0] * 7])
    drawn, choices = np.zeros((3000, 7)), choosing.choices_of(MIXED)
    with np.errstate(over="ignore"):
        for key, row in zip(np.random.PCG64(0).random_raw(len(drawn)), drawn, strict=True):
            choosing.choose(choices, outputs, 0.4, key, True, row)
    np.testing.assert_allclose(drawn.mean(axis=0), [0.5, -2, 0.6, 0.3, 0.1, 0.2, 0.8], atol=0.03)
    np.testing.assert_allclose(np.cov(drawn[:, :2].T), 0.16 * np.eye(2), atol=0.015)


@pytest.mark.parametrize("loss, target", [(cross_entropy, [2]), (squared_error, [1, -2, 0, 3, 1])])
def test_a_loss_writes_its_gradient(loss, target):
    outputs, errors = np.random.default_rng(0).normal(size=5), np.zeros(5)
    wanted = slopes(lambda: loss(outputs, target, errors), outputs)
    loss(outputs, target, errors)
    np.testing.assert_allclose(errors, wanted, atol=1e-6)


@pytest.mark.parametrize("scale", [0.01, 1, 100])
def test_an_intentional_step_moves_the_output_by_what_was_intended(scale):
    sizes, generator = [3, 5, 1], np.random.default_rng(0)
    network = in_float64(layers.new_layers(sizes, "leaky", generator))
    signals, optimiser = map(
        in_float64, (layers.new_signals(sizes), intentional.new_optimiser(sizes))
    )
    inputs, before, after = scale * generator.normal(size=3), np.zeros(1), np.zeros(1)
    layers.forward_function(2)(network, signals, inputs, before)
    layers.backward_function(2)(network, signals, np.ones(1))
    assert intentional.update_function(2)(network, signals, optimiser, 0.8, True, 1e-3)
    layers.forward_function(2)(network, signals, inputs, after)
    assert after - before == pytest.approx(1e-3, rel=0.01)
