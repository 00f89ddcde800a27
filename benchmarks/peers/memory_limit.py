"""The loads and stores of a step with next to no arithmetic: what the caches and memory allow."""

import numba
import numpy as np

from hebbsim.compiled.record import make_record


@numba.njit(fastmath=True)
def _sweep(weights, traces, steps):
    seen = np.uint32(0)
    bits = weights.view(np.uint32)
    for _ in range(steps):
        for synapse in range(len(bits)):  # acting reads each weight
            seen = np.uint32(seen ^ bits[synapse])
        for synapse in range(len(weights)):  # learning reads and writes it, and its trace
            weights[synapse] += traces[synapse]
            traces[synapse] = -traces[synapse]
    return seen


def sweeper(synapses):
    ones = np.ones(synapses, np.float32)
    aligned = make_record({"weights": ones, "traces": ones})
    return lambda steps: _sweep(aligned.weights, aligned.traces, steps)
