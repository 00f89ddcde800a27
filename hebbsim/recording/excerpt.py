"""The part of a weight matrix that is drawn, at the precision of a picture."""

from collections.abc import Mapping

import numpy as np

from hebbsim.recording.blocks import Rows
from hebbsim.spaces import Array

MOST_NEURONS = 48
MOST_SENSORS = 8
_CELLS_A_SENSOR = 3


class Excerpt:
    """Chooses the rows and columns of `variables[name]`, a matrix `[pre, post]`.

    In a recurrent network the last rows are the neurons, and the first are cells that the
    sensors feed in turn. `feeds` is then the sensor behind each chosen cell; otherwise, empty.
    """

    def __init__(self, variables: Mapping[str, Array], name: str, sensors: int) -> None:
        self.names = [name, "alive"] if "alive" in variables else [name]
        inputs, neurons = variables[name].shape
        self._columns = min(neurons, MOST_NEURONS)
        cells, firing = inputs - neurons, variables.get("firing")
        if firing is None or firing.shape != (neurons,) or cells < sensors:
            self._rows, self.feeds = list(range(min(inputs, MOST_NEURONS))), []
        else:
            fed = range(min(cells // sensors, _CELLS_A_SENSOR) * sensors)
            chosen = [cell for cell in fed if cell % sensors < MOST_SENSORS]
            others = list(range(len(fed), cells))[:MOST_SENSORS]
            self._rows = [*chosen, *others, *range(cells, cells + self._columns)]
            self.feeds = [cell % sensors for cell in chosen] + [-1] * len(others)
        # Copying a matrix costs about as much as a step, and the eye needs no more than this.
        self.every = 5 if neurons <= 128 else 25

    def __call__(self, samples: Rows) -> Rows:
        weights = np.nan_to_num(samples[self.names[0]][:, self._rows, : self._columns])
        largest = np.abs(weights).max(axis=(1, 2))
        shares = weights / np.maximum(largest, 1e-30)[:, None, None]
        rows = {"step": samples["step"], "largest": largest}
        if "alive" in samples:
            rows["alive"] = samples["alive"] > 0
        return rows | {"synapses": np.rint(127 * shares).astype(np.int8)}
