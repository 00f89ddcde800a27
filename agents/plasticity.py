"""Joins a rule's parts into one function that numba can inline and vectorise.

The function is written out as source, because each part names its own inputs. In a debugger it
reads as the loop that it is.
"""

import hashlib
import linecache
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from hebbsim.compiled.kernel import GENERATED
from hebbsim.compiled.memory import scratch_like
from hebbsim.compiled.record import Record, make_record
from hebbsim.compiled.sources import single_precision
from hebbsim.compiled.view import plain_view, view
from hebbsim.life import LARGEST

from . import diagnosis, senses
from .parts import Part, State, location

_TEMPLATE = """\
def adapt(network, learner, step, fresh):
    if fresh:
        {start_afresh}
    activity, terminated = step.activity, step.terminated
    habituate(network.senses, network.constants, activity.senses)
    note_habits(learner.habits, activity)
    reward, dt = step.reward, network.constants.dt
    pool(network, learner, activity, float32(reward), terminated, float32(dt))
    modulator = reward
    {modulator}
    learner.modulator = modulator
    {step}
    broadcast = float32(reward), float32(modulator), terminated, float32(dt)
    return adjust(network, learner, activity, *broadcast)


@single_precision
def pool(network, learner, activity, reward, terminated, dt):
    for j in range(len(activity.rates)):
        {neuron_inputs}
        {pool}


@single_precision
def adjust(network, learner, activity, reward, modulator, terminated, dt):
    sound, sizes = True, scratch_like(activity.rates)
    {neuron}
    for j in range(len(activity.rates)):
        {neuron_inputs}
        bias_change = gain_change = exploration_change = 0.0
        {bias_change}
        {gain_change}
        {exploration_change}
        neuron.bias += neuron.alive * bias_change
        neuron.gain += neuron.alive * gain_change
        neuron.exploration += neuron.alive * exploration_change
        sound &= abs(neuron.bias) + abs(neuron.gain) + abs(neuron.exploration) < LARGEST
    rows, neurons = network.weights.shape
    whole, state = rows - rows % 4, (network, learner, activity, reward, modulator, terminated, dt)
    # Four rows at a time share all that depends on the neuron alone.
    for i in range(0, whole, 4):
        a, b = row(activity, i), row(activity, i + 1)
        c, d = row(activity, i + 2), row(activity, i + 3)
        for j in range(neurons):
            size = change_synapse(*state, *a, j) + change_synapse(*state, *b, j)
            sizes[j] += size + (change_synapse(*state, *c, j) + change_synapse(*state, *d, j))
    for i in range(whole, rows):
        a = row(activity, i)
        for j in range(neurons):
            sizes[j] += change_synapse(*state, *a, j)
    # A view stores a tiny value as 0. Each row's turn comes often enough to keep denormals rare.
    for i in range(learner.habits.steps % 16, rows, 16):
        for j in range(neurons):
            {flush}
    # Summing the weights' sizes is quicker than testing each, and a small sum clears them all.
    cleared = True
    for j in range(neurons):
        cleared &= sizes[j] < LARGEST
    for i in range(0 if cleared else rows):
        for j in range(neurons):
            sound &= abs(view(network, i, j).weights) < LARGEST
    return sound


def row(activity, i):
    return activity.inputs[i], activity.motor_inputs[i], i


def change_synapse(
    network, learner, activity, reward, modulator, terminated, dt, to_hidden, to_motor, i, j
):
    {neuron_inputs}
    synapse, pre = plain_view(network, i, j), to_hidden if hidden else to_motor
    weight, eligibility = synapse.weights, pre * post
    {eligibility}
    change = -0.0
    {synapse}
    weight += {exists} * change
    synapse.weights = weight
    return abs(weight)
"""
_NEURON_INPUTS = [
    "neuron, now = view(network, j), view(activity, j)",
    "post, firing, noise, effect = now.rates, now.firing, now.noise, now.effect",
    "potential, slope, hidden = now.potential, now.slope, neuron.hidden",
    "gain, bias, exploration = neuron.gain, neuron.bias, neuron.exploration",
]
# How each method's result is used (times 1, so that None is an error), and how it sees its part.
_CALLS = {
    "pool": ("{}", "view({}, j)"),
    "modulator": ("modulator = float64({} * 1.0)", "view({})"),
    "step": ("{}", "view({})"),
    "neuron": ("{}", "view({}, j)"),
    "bias_change": ("bias_change += float32({} * 1.0)", "view({}, j)"),
    "gain_change": ("gain_change += float32({} * 1.0)", "view({}, j)"),
    "exploration_change": ("exploration_change += float32({} * 1.0)", "view({}, j)"),
    "eligibility": ("eligibility = float32({} * 1.0)", "plain_view({}, i, j)"),
    "synapse": ("change += float32({} * 1.0)", "plain_view({}, i, j)"),
}


def new_learner(
    parts: Mapping[str, Part], shape: tuple[int, int], generator: np.random.Generator
) -> Record:
    """Each part's parameters and state, for a weight matrix of `shape`."""

    def first_value(state: State) -> Any:
        if not state.axes:
            return state.start
        size = shape[-state.axes :]
        scatter = generator.normal(0, state.spread, size) if state.spread else 0
        return np.full(size, state.start + scatter, np.float32)

    fields: dict[str, Any] = {"habits": diagnosis.new_habits(shape[1])}
    for role, part in parts.items():
        fields[role] = part.as_fields() | {k: first_value(v) for k, v in part.states.items()}
    return make_record(fields | {"modulator": 0.0})


def adapt_function(parts: Mapping[str, Part], masked: bool) -> Callable[..., bool]:
    """`adapt` for a `Brain`. `masked` says that some synapses do not exist."""
    namespace: dict[str, Any] = {
        "__name__": __name__,
        "LARGEST": LARGEST,
        "float32": np.float32,
        "float64": np.float64,
        "habituate": senses.habituate,
        "note_habits": diagnosis.note_habits,
        "single_precision": single_precision,
        "view": view,
        "plain_view": plain_view,
        "scratch_like": scratch_like,
    }
    blocks: dict[str, list[str]] = {name: [] for name in (*_CALLS, "start_afresh")}
    blames, by_synapse = {}, [("network", "weights")]
    for role, part in parts.items():
        for name, state in part.states.items():
            if state.axes == 2:
                by_synapse.append((f"learner.{role}", name))
            if not state.lasting:
                target = f"learner.{role}.{name}{'[:]' * bool(state.axes)}"
                blocks["start_afresh"].append(f"{target} = {role}_{name}_start")
                namespace[f"{role}_{name}_start"] = state.start
        for method, (function, inputs) in part.methods().items():
            use, place = _CALLS[method]
            arguments = ", ".join([place.format(f"learner.{role}"), *inputs])
            line = use.format(f"{role}_{method}({arguments})")
            blocks[method] += _over_neurons(line) if method == "neuron" else [line]
            blames[line] = f"{location(function)}: {method}() must return one number"
            namespace[f"{role}_{method}"] = function
    blocks["flush"] = [f"view({owner}, i, j).{name} *= 1.0" for owner, name in by_synapse]
    blocks["neuron_inputs"] = _NEURON_INPUTS
    blocks["exists"] = ["neuron.alive * synapse.present" if masked else "neuron.alive"]
    _execute(_fill(_TEMPLATE, blocks), blames, namespace)
    adapt: Callable[..., bool] = namespace["adapt"]
    return adapt


def _over_neurons(line: str) -> list[str]:
    """A loop for one part alone, so that a sum in it keeps no other from vectorising."""
    return ["for j in range(len(activity.rates)):", *(f"    {x}" for x in (*_NEURON_INPUTS, line))]


def _fill(template: str, blocks: Mapping[str, list[str]]) -> list[str]:
    """The template's lines, with a line that holds a block's name repeated for each of its own."""
    lines = []
    for line in template.splitlines():
        name = line.partition("{")[2].partition("}")[0]
        texts = (blocks[name] or ["pass"]) if name else [""]
        lines += [line.replace(f"{{{name}}}", text) for text in texts]
    return lines


def _execute(lines: list[str], blames: Mapping[str, str], namespace: dict[str, Any]) -> None:
    shown = [
        f"{line}  # {blames[line.strip()]}\n" if line.strip() in blames else f"{line}\n"
        for line in lines
    ]
    filename = f"{GENERATED} rule {hashlib.sha256(repr(shown).encode()).hexdigest()[:8]}>"
    linecache.cache[filename] = (len(shown), None, shown, filename)
    exec(compile("\n".join(lines), filename, "exec"), namespace)
