"""What can be seen in a network that does not learn."""

from typing import Any

import numpy as np

from hebbsim.compiled.record import Record
from hebbsim.compiled.sources import single_precision
from hebbsim.compiled.view import view

RUNAWAY_LENGTH = 50.0
"""With weights this long, a neuron's output is a step function of its input."""
_MEMORY_STEPS = 1000
_NEARLY_ALWAYS = 0.9


def new_habits(neurons: int) -> dict[str, Any]:
    """The share of recent steps that each neuron spent at either end of its range."""
    shares = np.zeros(neurons, np.float32)
    return {"steps": 0, "at_top": shares, "at_bottom": shares}


@single_precision
def note_habits(habits: Record, activity: Record) -> None:
    habits.steps += 1
    weight = 1.0 / np.float32(min(habits.steps, _MEMORY_STEPS))
    for post in range(len(activity.firing)):
        neuron, firing = view(habits, post), view(activity, post).firing
        neuron.at_top += weight * ((1.0 if firing > 0.99 else 0.0) - neuron.at_top)
        neuron.at_bottom += weight * ((1.0 if firing < 0.01 else 0.0) - neuron.at_bottom)


def diagnose(network: Record, habits: Record) -> list[str]:
    findings = []
    longest = np.linalg.norm(network.weights.astype(np.float64), axis=0).max()
    if not longest < RUNAWAY_LENGTH:
        findings.append(
            f"The weights have run away: one neuron's have length {longest:.3g}. "
            "Add balancing (such as balancing=norm), or lower the rate."
        )
    alive, motor = network.alive > 0, network.hidden == 0
    silent = habits.at_bottom > _NEARLY_ALWAYS
    saturated = (habits.at_top + habits.at_bottom > _NEARLY_ALWAYS) & ~silent
    for state, found in (("saturated", saturated & alive), ("silent", silent & alive)):
        if found[motor].any() or found.sum() > alive.sum() / 2:
            findings.append(
                f"{found.sum()} of {len(found)} neurons are {state} nearly all the time, "
                f"with {found[motor].sum()} of the {motor.sum()} motors."
            )
    if not alive.all():
        findings.append(f"{(~alive).sum()} of {len(alive)} neurons were silenced by a change.")
    return findings
