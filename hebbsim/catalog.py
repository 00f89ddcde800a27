"""Names, and the code that they stand for. The engine imports no body or agent itself."""

import sys
import tomllib
import traceback
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeAlias

import gymnasium as gym

from hebbsim.errors import CompileError, HebbsimError, ParameterError, unknown

if TYPE_CHECKING:
    from hebbsim.agent import Agent

Env: TypeAlias = gym.Env[Any, Any]

MADE_WITH = "_hebbsim_made_with"
"""Marks an env as what its id makes, whatever wrappers the id brings, and holds the arguments."""
EPISODE_STEPS = 1000
OTHER_LIFE = "50k"
"""The default length of a life in an env that is not a body."""
BODIES = {
    "moth": ("hebbsim/Moth-v0", "hebbsim.envs.moth:MothEnv"),
    "arm": ("hebbsim/Arm-v0", "hebbsim.envs.arm:ArmEnv"),
    "one-sensor-moth": (
        "hebbsim/OneSensorMoth-v0",
        "hebbsim.envs.one_sensor_moth:OneSensorMothEnv",
    ),
    "delayed-match": ("hebbsim/DelayedMatch-v0", "hebbsim.envs.delayed_match:DelayedMatchEnv"),
}
AGENTS = {
    "hebbian": "hebbsim.agents.hebbian:HebbianAgent",
    "backprop": "hebbsim.agents.backprop:BackpropAgent",
    "supervised": "hebbsim.agents.supervised:SupervisedAgent",
    "ppo": "hebbsim.agents.sb3:PPOAgent",
    "sac": "hebbsim.agents.sb3:SACAgent",
    "recurrent-ppo": "hebbsim.agents.sb3:RecurrentPPOAgent",
    "reflex": "hebbsim.agents.controllers:ReflexAgent",
    "random": "hebbsim.agents.controllers:RandomAgent",
}


def register_body(env_id: str, body: Any, max_episode_steps: int = EPISODE_STEPS) -> None:
    """Register a `BodyEnv` class, or its entry point, with its native vector env."""
    vector = partial(make_vector, body)
    gym.register(env_id, body, vector_entry_point=vector, max_episode_steps=max_episode_steps)


def register_bodies() -> None:
    for name, (env_id, body) in BODIES.items():
        vector = f"hebbsim.vector_entries:{name}"
        gym.register(env_id, body, vector_entry_point=vector, max_episode_steps=EPISODE_STEPS)


def make_vector(body: Any, /, **kwargs: Any) -> Any:
    body_class = resolve_name(body) if isinstance(body, str) else body
    return resolve_name("hebbsim.vector:VectorBodyEnv")(body_class, **kwargs)


def env_id(name: str) -> str:
    """The Gymnasium id that `moth`, `arm` or an id stands for."""
    return BODIES[name][0] if name in BODIES else name


def make_env(name: str, /, **kwargs: Any) -> Env:
    """`gym.make` for `moth`, `arm`, any id, `module:Id` or `file.py:Id`, with one-line errors."""
    try:
        if ".py:" in name:
            location, _, name = name.rpartition(":")
            with warnings.catch_warnings(action="ignore"):  # it may register its ids again
                _run_file(location)
        env = gym.make(env_id(name), **kwargs)
        vars(env)[MADE_WITH] = kwargs
        return env
    except HebbsimError:
        raise
    except gym.error.UnregisteredEnv as error:
        known = [*BODIES, *gym.registry]
        raise ParameterError(unknown("environment", name.rpartition(":")[2], known)) from error
    except Exception as error:  # an env's constructor may raise anything at a bad argument
        raise ParameterError(f"cannot make {name}: {error}") from error


def agent_class(name: str) -> "type[Agent]":
    """The class behind an agent's name, such as `reflex`, `hebbian:classic` or `file.py:Class`."""
    family = name.partition(":")[0]
    if not is_own_agent(name) and family not in AGENTS:
        rules = resolve_name("hebbsim.agents.rules")
        names = [*AGENTS, *rules.RULES, *rules.WITH_OWN_NETWORK]
        if (near := get_close_matches(name.lower(), names, 1)) and near[0] not in AGENTS:
            raise ParameterError(f"unknown agent {name!r}; did you mean 'hebbian:{near[0]}'?")
        raise ParameterError(unknown("agent", name, AGENTS))
    found: type[Agent] = (
        resolve_name(AGENTS[family])
        if family in AGENTS
        else resolve_name("hebbsim.agents.own:as_agent")(_own_class(name))
    )
    return found


def is_own_agent(name: str) -> bool:
    """Whether `name` is a user's `module:Class` or `file.py:Class`."""
    family, colon, _ = name.partition(":")
    return bool(colon) and family not in AGENTS


def _own_class(name: str) -> Any:
    if ".py:" in name:
        return load_from_file(name)
    try:
        return resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        family = name.partition(":")[0]
        hint = "".join(f"; did you mean {near!r}?" for near in get_close_matches(family, AGENTS, 1))
        raise ParameterError(f"cannot import the agent {name}: {error}{hint}") from error


def agent_settings(name: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """`settings`, and the rule if `name` has the form `hebbian:RULE`."""
    if is_own_agent(name):
        return dict(settings)
    _, colon, rule = name.partition(":")
    if colon and settings.get("rule", rule) != rule:
        raise ParameterError(f"agent {name!r} names one rule, and rule={settings['rule']} another")
    return {**settings, "rule": rule} if colon else dict(settings)


def make_agent(name: str, env: Env, seed: int = 0, /, **settings: Any) -> "Agent":
    """Build an agent from its name on the command line."""
    return agent_class(name)(env, seed=seed, **agent_settings(name, settings))


def preset(agent_name: str, env_name: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """An agent's tuned settings for a body, and the env's arguments that go with them.

    Both are empty where nothing was tuned.
    """
    body = next((name for name in BODIES if env_id(name) == env_id(env_name)), None)
    settings = dict(_presets().get(agent_name, {}).get(body, {}))
    return settings, dict(settings.pop("env", {}))


@cache
def _presets() -> dict[str, Any]:
    return tomllib.loads((files("hebbsim.agents") / "presets.toml").read_text("utf-8"))


def load_from_file(reference: str) -> Any:
    """Run the file of `path/to/file.py:Name` afresh, and return `Name` from it."""
    location, _, name = reference.rpartition(":")
    module = _run_file(location)
    if name not in vars(module):
        own = [
            k for k, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__
        ]
        raise ParameterError(f"{location}: {unknown('class', name, own)}")
    return vars(module)[name]


def _run_file(location: str) -> ModuleType:
    path = Path(location).expanduser().resolve()
    if not path.is_file():
        raise ParameterError(f"no such file: {location}")
    module = ModuleType(f"_hebbsim_user_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    try:
        with _fresh_neighbours(path.parent):
            # Not imported: a .pyc misses an edit made within the second that keeps the size.
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except SyntaxError as error:
        raise CompileError(f"{error.filename}, line {error.lineno}: {error.msg}") from error
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        line = [frame.lineno for frame in frames if frame.filename == str(path)][-1]
        raise CompileError(f"{path}, line {line}: {type(error).__name__}: {error}") from error
    return module


_neighbours: set[str] = set()


@contextmanager
def _fresh_neighbours(folder: Path) -> Iterator[None]:
    """Let a file import those beside it, as a script does, and as they are now.

    Python would reuse an earlier file's, from before an edit or from another folder.
    """
    earlier = {name: sys.modules.pop(name) for name in _neighbours & sys.modules.keys()}
    known = set(sys.modules)
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        for name in sys.modules.keys() - known:
            if getattr(sys.modules[name], "__file__", None) == str(folder / f"{name}.py"):
                _neighbours.add(name)
        for name, module in earlier.items():
            sys.modules.setdefault(name, module)
