"""What a key does to one agent. Each says what it did, or raises why it cannot."""

import re
from collections.abc import Callable
from itertools import count
from pathlib import Path

from hebbsim.agent import Agent
from hebbsim.body import names_of
from hebbsim.compiled_agent import CompiledAgent
from hebbsim.errors import ParameterError


def swap_sensors(agent: Agent) -> str:
    if agent.sensors.size < 2:
        raise ParameterError("there is only one sensor")
    agent.change("swap-sensors")
    return "swapped sensors {} and {}".format(*names_of(agent.env, "sensor", agent.sensors.size))


def reverse_motor(agent: Agent) -> str:
    name = names_of(agent.env, "motor", agent.motors.size)[0]
    agent.change(f"reverse-motors:{name}")
    return f"reversed motor {name}"


def toggle_silence(agent: Agent) -> str:
    if "neurons" not in agent.settings:
        raise ParameterError(f"the {agent.name} agent has no neurons to silence")
    silenced = agent.stack.changed and agent.stack.changed.silenced
    agent.change("silence=0" if silenced else "silence=0.5")
    return "all neurons fire again" if silenced else "half of the hidden neurons silenced"


def toggle_learning(agent: Agent) -> str:
    if not isinstance(agent, CompiledAgent) or not agent.settings:
        raise ParameterError(f"the {agent.name} agent's learning cannot be switched")
    agent.learning = not agent.learning
    return "learning on" if agent.learning else "learning off"


def scale(name: str, factor: float) -> Callable[[Agent], str]:
    """Multiply the setting `name`, or the actor's where there is an actor and a critic."""

    def apply(agent: Agent) -> str:
        own = next((key for key in (name, f"actor_{name}") if key in agent.settings), None)
        if own is None:
            raise ParameterError(f"the {agent.name} agent has no setting {name!r}")
        agent.set(**{own: agent.settings[own] * factor})
        return f"{own} {agent.settings[own]:.3g}"

    return apply


def save_in(folder: Path) -> Callable[[Agent], str]:
    def save(agent: Agent) -> str:
        agent.save(path := unused_path(folder, agent.name, ".npz"))
        return f"saved {path}"

    return save


def unused_path(folder: Path, name: str, suffix: str) -> Path:
    stem = re.sub(r"\W+", "-", name)[-60:].strip("-")
    paths = (folder / f"{stem}-{number}{suffix}" for number in count(1))
    return next(path for path in paths if not path.exists())
