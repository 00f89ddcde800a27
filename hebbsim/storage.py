"""What of an agent and of its env goes into a checkpoint, and how both come back."""

import inspect
import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, TypeVar

import gymnasium as gym

from hebbsim import checkpoint
from hebbsim.catalog import AGENTS, Env, agent_class, env_id, make_env
from hebbsim.changed import Changed
from hebbsim.changes import Change
from hebbsim.checkpoint import Description
from hebbsim.errors import FileError, ParameterError, SpaceError
from hebbsim.files import PathLike
from hebbsim.stack import Recipe, Stack

if TYPE_CHECKING:
    from hebbsim.agent import Agent

A = TypeVar("A", bound="Agent")


def save(agent: "Agent", path: PathLike) -> None:
    stack, arrays = agent.stack, agent.stored()
    changed, recipe = stack.changed, stack.recipe
    description = Description(
        agent=agent.family,
        seed=agent.seed,
        settings=agent.settings,
        spaces=_spaces(agent),
        dt=agent.dt,
        env=(_as_json(asdict(recipe)) if recipe else None) or {},
        body=_body(stack),
        changes=[str(change) for change in changed.changes] if changed else [],
        clock=int(arrays.get("wiring.clock", changed.clock)) if changed else 0,
        notes=agent.notes,
    )
    checkpoint.write(path, description, arrays)


def load(kind: type[A], path: PathLike, env: Env | None, supplied: dict[str, Any]) -> A:
    description, arrays = checkpoint.read(path)
    found: Any = kind
    if description.agent != kind.family or inspect.isabstract(kind):
        if kind.family or description.agent not in AGENTS:
            raise FileError(f"{path} holds a {description.agent!r} agent, not a {kind.__name__}")
        found = agent_class(description.agent)
    settings = found.settings_to_load(description.settings, supplied, path)
    env, same_changes = _with_changes(env or stored_env(description, path), description, path)
    agent: A = found(env, seed=description.seed, **settings)
    if (spaces := _spaces(agent)) != description.spaces:
        role = next((key for key in spaces if spaces[key] != description.spaces.get(key)), "action")
        raise SpaceError(
            f"{path} was made for the {role} space {description.spaces.get(role)}, "
            f"and this env has {spaces[role]}"
        )
    same_body = description.body == _body(agent.stack)
    elsewhere = (
        () if same_body and same_changes else ("wiring.",) if same_body else ("body.", "wiring.")
    )
    agent.restore({name: arrays[name] for name in arrays if not name.startswith(elsewhere)}, path)
    agent.notes = description.notes
    return agent


def stored_env(
    description: Description, path: PathLike, name: str | None = None, /, **kwargs: Any
) -> Env:
    """The env that a checkpoint was made in, or the env `name`, with any new `kwargs`."""
    if not description.env and name is None:
        raise ParameterError(f"{path} was made on an env that no id describes; supply the env")
    try:
        recipe = Recipe(**description.env or {"id": "", "kwargs": {}})
        stored_kwargs = {**recipe.kwargs}
        registered = recipe.id in gym.registry  # so that no `module:Id` in a file is imported
    except TypeError as error:
        raise checkpoint.damaged(path, error) from error
    if name is None and not registered:
        raise ParameterError(
            f"{path} was made on {recipe.id}, which is not registered; supply the env, "
            f"as with --env MODULE:{recipe.id}"
        )
    same = name is None or env_id(name).rpartition(":")[2] == recipe.id
    return make_env(name or recipe.id, **(stored_kwargs if same else {}) | kwargs)


def _with_changes(env: Env, description: Description, path: PathLike) -> tuple[Env, bool]:
    """`env` with the stored changes, unless it has others, and whether it has the stored ones."""
    changed = Stack(env).changed
    if not description.changes:
        return env, False
    try:
        stored = [Change.parse(text) for text in description.changes]
    except ParameterError as error:
        raise checkpoint.damaged(path, error) from error
    if changed is None:
        env = changed = Changed(env, stored)
    if changed.changes != stored:
        return env, False
    changed.set_clock(description.clock)
    return env, True


def _spaces(agent: "Agent") -> dict[str, str]:
    return {layout.role: layout.summary for layout in (agent.sensors, agent.motors)}


def _body(stack: Stack) -> dict[str, Any]:
    if stack.body is None:
        return {}
    described: dict[str, Any] = _as_json(
        {"class": type(stack.body).__name__, "constants": vars(stack.body.params)}
    )
    return described


def _as_json(value: Any) -> Any:
    """`value` as it would come back from a file, or None if it cannot be written."""
    try:
        return json.loads(json.dumps(value, default=_plain_number))
    except (TypeError, ValueError):
        return None


def _plain_number(value: Any) -> Any:
    if getattr(value, "shape", None) != ():
        raise TypeError(type(value).__name__)
    return value.item()
