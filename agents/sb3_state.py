"""A Stable-Baselines3 model as plain arrays. Its own `save` uses pickle, and ours may not."""

from operator import attrgetter
from typing import Any

import numpy as np

from hebbsim import checkpoint
from hebbsim.files import PathLike
from hebbsim.spaces import Array

_REPLAYED = ("observations", "next_observations", "actions", "rewards", "dones", "timeouts")


def train(model: Any, steps: int) -> None:
    """Go on from the model's age, in a fresh episode."""
    from stable_baselines3.common.logger import Logger

    model.set_logger(Logger(None, []))  # its own would leave a folder among the temporary files
    model._last_obs = None
    model.learn(steps, reset_num_timesteps=False, log_interval=None)


def arrays_of(model: Any) -> dict[str, Array]:
    """The weights, the optimisers' moments, and the filled part of any replay buffer."""
    arrays = {"age": np.array(model.num_timesteps)}
    arrays |= {name: tensor.detach().numpy() for name, tensor in _tensors(model).items()}
    for name, optimiser in _optimisers(model).items():
        for index, moments in optimiser.state_dict()["state"].items():
            arrays |= {f"moments.{name}/{index}/{key}": moments[key].numpy() for key in moments}
    if buffer := _replay_buffer(model):
        arrays["replay.position"] = np.array(buffer.pos)
        arrays |= {f"replay.{name}": getattr(buffer, name)[: buffer.size()] for name in _REPLAYED}
    return arrays


def restore(model: Any, arrays: dict[str, Array], path: PathLike) -> None:
    tensors = _tensors(model)
    live = {name: tensor.detach().numpy() for name, tensor in tensors.items()}
    checkpoint.check_fit(path, {n: arrays[n] for n in arrays if n.startswith("model.")}, live)
    for name, values in live.items():
        values[...] = arrays[name]
    try:
        model.num_timesteps = int(arrays["age"])
        for name, optimiser in _optimisers(model).items():
            _restore_moments(optimiser, arrays, f"moments.{name}/")
        if buffer := _replay_buffer(model):
            filled = len(arrays["replay.rewards"])
            buffer.full = filled == buffer.buffer_size
            buffer.pos = (
                int(arrays["replay.position"]) % buffer.buffer_size if buffer.full else filled
            )
            for name in _REPLAYED:
                getattr(buffer, name)[:filled] = arrays[f"replay.{name}"]
    except (LookupError, TypeError, ValueError) as error:
        raise checkpoint.damaged(path, repr(error)) from error


def _restore_moments(optimiser: Any, arrays: dict[str, Array], prefix: str) -> None:
    import torch

    state: dict[int, dict[str, Any]] = {}
    for name in (name for name in arrays if name.startswith(prefix)):
        index, key = name.removeprefix(prefix).split("/")
        state.setdefault(int(index), {})[key] = torch.tensor(arrays[name])
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})


def _tensors(model: Any) -> dict[str, Any]:
    loose = {name: attrgetter(name)(model) for name in model._get_torch_save_params()[1]}
    return {f"model.{name}": each for name, each in (model.policy.state_dict() | loose).items()}


def _optimisers(model: Any) -> dict[str, Any]:
    names = model._get_torch_save_params()[0]
    return {name: attrgetter(name)(model) for name in names if name.endswith("optimizer")}


def _replay_buffer(model: Any) -> Any:
    buffer = getattr(model, "replay_buffer", None)
    plain = all(isinstance(getattr(buffer, name, None), np.ndarray) for name in _REPLAYED)
    return buffer if plain else None
