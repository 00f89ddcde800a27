"""Any ordinary Gymnasium space, as a flat row of sensor readings or of motor commands."""

from collections.abc import Callable, Iterator
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from hebbsim.errors import SpaceError, StepError

MAX_SENSORS = 4096
MAX_MOTORS = 1024
# Many envs write "no bound" as the largest float32.
_UNBOUNDED = 1e30
_LEAVES = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)

Array = NDArray[Any]
Place = tuple[Any, ...]


class Layout:
    """Where each part of a space lies in a flat row. A discrete value takes one cell a choice."""

    def __init__(self, space: spaces.Space[Any], role: str, limit: int) -> None:
        self.space, self.role = space, role
        self.size = 0
        self.leaves: list[tuple[Place, Any, slice]] = []
        for place, leaf in self._walk(space, ()):
            width = sum(_choices(leaf).tolist()) if _is_discrete(leaf) else np.prod(leaf.shape)
            self.leaves.append((place, leaf, slice(self.size, self.size + int(width))))
            self.size += int(width)
        if not 0 < self.size <= limit:
            raise SpaceError(
                f"the {role} space, {self.summary[:200]}, has {self.size:,} values; "
                f"agents take 1 to {limit:,}"
            )

    @property
    def summary(self) -> str:
        """The structure without the bounds, which a checkpoint and an env must share."""
        return ", ".join(
            f"{_path(place)}{' ' * bool(place)}{type(leaf).__name__}"
            + (f"({leaf.n})" if isinstance(leaf, spaces.Discrete) else "")
            + (f"({leaf.nvec.tolist()})" if isinstance(leaf, spaces.MultiDiscrete) else "")
            + ("" if _is_discrete(leaf) else str(tuple(map(int, leaf.shape))))
            for place, leaf, _ in self.leaves
        )

    def _walk(self, space: spaces.Space[Any], place: Place) -> Iterator[tuple[Place, Any]]:
        if isinstance(space, _LEAVES):
            yield place, space
        elif isinstance(space, spaces.Dict):
            for key, part in space.spaces.items():
                yield from self._walk(part, (*place, key))
        elif isinstance(space, spaces.Tuple):
            for index, part in enumerate(space.spaces):
                yield from self._walk(part, (*place, index))
        else:
            raise SpaceError(
                f"the {self.role} space{_path(place)} is {type(space).__name__}; agents take Box, "
                "Discrete, MultiDiscrete and MultiBinary spaces, and Tuples and Dicts of them"
            )


class Sensors(Layout):
    """Turns observations into rows of float64."""

    def __init__(self, space: spaces.Space[Any]) -> None:
        super().__init__(space, "observation", MAX_SENSORS)

    @property
    def ranges(self) -> tuple[Array, Array] | None:
        """Each sensor's lowest and highest reading: 0 and 1 if all are alike, None if unbounded."""
        lowest, highest = np.zeros(self.size), np.ones(self.size)
        for _, leaf, cells in self.leaves:
            if isinstance(leaf, spaces.Box):
                lowest[cells], highest[cells], has_low, has_high = finite_bounds(leaf)
                if not (has_low & has_high).all():
                    return None
        if np.ptp(lowest) or np.ptp(highest):
            return lowest, highest
        return np.zeros(self.size), np.ones(self.size)  # wide bounds would cost precision

    def batch_shape(self, observation: Any) -> tuple[int, ...]:
        """`(n,)` if this is a batch of n observations, and `()` if it is one."""
        place, leaf, _ = self.leaves[0]
        shape = _numbers_at(observation, place).shape
        return shape[:1] if len(shape) == len(leaf.shape) + 1 else ()

    def finite_rows(self, observation: Any) -> Array:
        """A new row for one observation, or one for each of a batch."""
        rows = np.empty((*self.batch_shape(observation), self.size))
        self.read(observation, rows)
        if not np.isfinite(rows).all():
            raise StepError(self.not_finite(rows))
        return rows

    def read(self, observation: Any, rows: Array) -> None:
        """Write `observation` into `rows`, whose leading axis, if it has two, is the batch."""
        batch = rows.shape[:-1]
        for place, leaf, cells in self.leaves:
            values = _numbers_at(observation, place)
            if values.shape != batch + leaf.shape:
                raise StepError(
                    f"the observation{_path(place)} has shape {values.shape}, "
                    f"and its space has shape {leaf.shape}"
                )
            values = values.reshape((*batch, -1))
            rows[..., cells] = _one_hot(values, leaf, place) if _is_discrete(leaf) else values

    def reader(self, row: Array) -> Callable[[Any], None]:
        """`read` into one `row`, with a short cut for a sound observation of a Box."""
        if not isinstance(self.space, spaces.Box):
            return partial(self.read, rows=row)
        shape, dtype, shaped = self.space.shape, self.space.dtype, row.reshape(self.space.shape)

        def read(observation: Any) -> None:
            plain = type(observation) is np.ndarray
            if plain and observation.dtype is dtype and observation.shape == shape:
                shaped[...] = observation
            else:
                self.read(observation, row)

        return read

    def not_finite(self, rows: Array) -> str:
        """Say which reading is not finite."""
        first = np.flatnonzero(~np.isfinite(rows))[0]
        cell = first % self.size
        place, _, cells = next(leaf for leaf in self.leaves if cell < leaf[2].stop)
        return f"the observation{_path(place)} has {rows.flat[first]} at index {cell - cells.start}"


class Motors(Layout):
    """Turns rows of commands in [-1, 1] into actions."""

    def __init__(self, space: spaces.Space[Any]) -> None:
        super().__init__(space, "action", MAX_MOTORS)
        self._decoders = [(_decoder(leaf), cells) for _, leaf, cells in self.leaves]

    def action(self, commands: Array) -> Any:
        """A new action, or a batch of them if `commands` has two axes."""
        parts = [decode(commands[..., cells]) for decode, cells in self._decoders]
        return _assemble(self.space, iter(parts))

    def decoder(self, command: Array) -> Callable[[], Any]:
        """`action` for whatever one row, `command`, holds, with short cuts for common spaces."""
        space = self.space
        if isinstance(space, spaces.Discrete):
            actions = list((space.start + np.arange(space.n)).astype(space.dtype))
            return lambda: actions[command.argmax()]
        unit = isinstance(space, spaces.Box) and (space.low == -1).all() and (space.high == 1).all()
        if unit and space.dtype == command.dtype:
            return command.reshape(space.shape or ()).copy
        return partial(self.action, command)


def as_reward(reward: Any) -> float:
    if isinstance(reward, float):
        return reward
    values = np.asarray(reward, dtype=object)
    if values.size != 1 or not isinstance(values.item(), Real | np.bool_):
        raise StepError(f"the reward must be one number, not {reward!r:.80}")
    return float(values.item())


def finite_bounds(box: spaces.Box) -> tuple[Array, Array, Array, Array]:
    """A Box's flat bounds as float64, 0 where one is missing, and where each is present."""
    low, high = box.low.ravel().astype(np.float64), box.high.ravel().astype(np.float64)
    limit = _UNBOUNDED if box.dtype.kind == "f" else 2.0**53
    has_low, has_high = low > -limit, high < limit
    return np.where(has_low, low, 0.0), np.where(has_high, high, 0.0), has_low, has_high


def _is_discrete(leaf: Any) -> bool:
    return isinstance(leaf, (spaces.Discrete, spaces.MultiDiscrete))


def _choices(leaf: Any) -> Array:
    return np.ravel(leaf.n if isinstance(leaf, spaces.Discrete) else leaf.nvec).astype(np.int64)


def _path(place: Place) -> str:
    return "".join(f"[{key!r}]" for key in place)


def _numbers_at(observation: Any, place: Place) -> Array:
    try:
        for key in place:
            observation = observation[key]
    except (LookupError, TypeError):
        raise StepError(f"the observation has no part {_path(place)}") from None
    try:
        values = np.asarray(observation)
        if values.dtype.kind in "biuf":
            return values
    except ValueError:  # ragged
        pass
    raise StepError(f"the observation{_path(place)} must be numbers, not {observation!r:.80}")


def _one_hot(values: Array, leaf: Any, place: Place) -> Array:
    choices = _choices(leaf)
    chosen = values.astype(np.float64) - np.ravel(leaf.start)
    if not ((chosen >= 0) & (chosen < choices) & (chosen == np.floor(chosen))).all():
        raise StepError(f"the observation{_path(place)} is {values.squeeze()}, outside {leaf}")
    cells = np.zeros((*values.shape[:-1], choices.sum()))
    np.put_along_axis(cells, chosen.astype(np.intp) + choices.cumsum() - choices, 1.0, axis=-1)
    return cells


def _assemble(space: Any, parts: Iterator[Any]) -> Any:
    if isinstance(space, _LEAVES):
        return next(parts)
    if isinstance(space, spaces.Dict):
        return {key: _assemble(part, parts) for key, part in space.spaces.items()}
    return tuple(_assemble(part, parts) for part in space.spaces)


def _decoder(leaf: Any) -> Callable[[Array], Any]:
    if isinstance(leaf, spaces.Discrete):
        return lambda commands: (commands.argmax(-1) + leaf.start).astype(leaf.dtype)
    flat: Callable[[Array], Array]
    if isinstance(leaf, spaces.MultiDiscrete):
        flat = partial(_strongest, _choices(leaf).cumsum()[:-1], leaf.start.ravel())
    elif isinstance(leaf, spaces.MultiBinary):
        flat = partial(np.less, 0)
    else:
        flat = _box_decoder(leaf)
    return lambda commands: (
        flat(commands).astype(leaf.dtype).reshape(commands.shape[:-1] + leaf.shape)
    )


def _strongest(splits: Array, start: Array, commands: Array) -> Array:
    groups = np.split(commands, splits, axis=-1)
    chosen: Array = np.stack([group.argmax(-1) for group in groups], axis=-1) + start
    return chosen


def _box_decoder(box: spaces.Box) -> Callable[[Array], Array]:
    low, high, has_low, has_high = finite_bounds(box)
    whole = box.dtype.kind != "f"
    bounded = has_low & has_high
    all_bounded = bounded.all()
    # The extra half step gives the two ends of a whole-number range a fair share.
    centre, half = (high + low) / 2, (high - low) / 2 + 0.5 * whole
    least, most = np.where(has_low, low, -np.inf), np.where(has_high, high, np.inf)

    def decode(commands: Array) -> Array:
        values = centre + half * commands
        if not all_bounded:
            inside = np.clip(commands.astype(np.float64), -0.9999, 0.9999)
            values = np.select(
                [bounded, has_low, has_high],
                [values, low - np.log((1 - inside) / 2), high + np.log((1 + inside) / 2)],
                np.arctanh(inside),
            )
        clipped: Array = np.minimum(np.maximum(np.rint(values) if whole else values, least), most)
        return clipped

    return decode
