"""What can be seen in a network that does not learn."""

from typing import Any

import numpy as np

from hebbsim.compiled.record import Record
from hebbsim.compiled.sources import single_precision
from hebbsim.compiled.view import view

from .choosing import CONTINUOUS

RUNAWAY = 20.0
"""Weights this many times as long as the noise is large, or as 1, leave nothing to explore."""
_MEMORY_STEPS = 1000
_NEARLY_ALWAYS = 0.9
_NEVER_FIRES = 0.999


def new_habits(neurons: int) -> dict[str, Any]:
    """The share of recent steps that each neuron was saturated, and silent."""
    shares = np.zeros(neurons, np.float32)
    return {"steps": 0, "saturated": shares, "silent": shares}


@single_precision
def note_habits(habits: Record, activity: Record) -> None:
    habits.steps += 1
    weight = 1.0 / np.float32(min(habits.steps, _MEMORY_STEPS))
    for post in range(len(activity.firing)):
        neuron, now = view(habits, post), view(activity, post)
        # Saturated is being so far out on the curve that not even the noise moves the rate.
        saturated = (abs(now.rates) > 0.98) & (abs(now.effect) < 0.1)
        neuron.saturated += weight * ((1.0 if saturated else 0.0) - neuron.saturated)
        neuron.silent += weight * ((1.0 if now.firing < 0.01 else 0.0) - neuron.silent)


def diagnose(network: Record, habits: Record) -> list[str]:
    findings, fixed = [], network.constants
    alive, hidden = network.alive > 0, network.hidden > 0
    choosing = np.pad(fixed.choices != CONTINUOUS, (0, hidden.sum()))
    lengths = np.linalg.norm(network.weights.astype(np.float64), axis=0)
    noise = fixed.noise_size[0] * np.where(choosing, fixed.temperature, 1.0)
    if not (lengths < RUNAWAY * np.maximum(noise, 1.0)).all():
        findings.append(
            f"The weights have run away: one neuron's have length {lengths.max():.3g}. "
            "Add balancing (such as balancing=norm), or lower the rate."
        )
    # A choice is always all or nothing, and a sparse code is mostly silent by design.
    graded = alive & ~choosing
    silent = graded & (habits.silent > (_NEVER_FIRES if fixed.sparse else _NEARLY_ALWAYS))
    saturated = graded & ~silent & (habits.saturated > _NEARLY_ALWAYS)
    for state, found in (("saturated", saturated), ("silent", silent)):
        if found[~hidden].any() or found.sum() > alive.sum() / 2:
            findings.append(
                f"{found.sum()} of {len(found)} neurons are {state} nearly all the time, "
                f"with {found[~hidden].sum()} of the {(~hidden).sum()} motors."
            )
    if not alive.all():
        findings.append(f"{(~alive).sum()} of {len(alive)} neurons were silenced by a change.")
    return findings
