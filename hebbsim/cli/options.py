"""Options that several commands share, and the envs and agents that they describe."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hebbsim import catalog
from hebbsim.errors import ParameterError

if TYPE_CHECKING:
    from hebbsim.agent import Agent

ENV_HELP = "moth, arm, a Gymnasium id, module:Id or file.py:Id."
AGENT_HELP = (
    "hebbian, hebbian:RULE, hebbian:FILE.py:NAME, another from `hebbsim list`, "
    "or your own as FILE.py:CLASS or MODULE:CLASS."
)

OneAgent = Annotated[list[str] | None, typer.Option("--agent", metavar="NAME", help=AGENT_HELP)]
"""A list, so that `only_agent` can refuse a second one, where Typer would keep the last."""
Sets = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="A setting of the agent, or env.KEY=VALUE for one of the env. Repeatable.",
    ),
]
Changes = Annotated[
    list[str] | None,
    typer.Option(
        "--change",
        metavar="CHANGE",
        help="KIND[:TARGETS][=AMOUNT][@WHEN], such as swap-sensors@60s. Repeatable.",
    ),
]
OwnRule = Annotated[
    str | None,
    typer.Option(
        "--rule",
        "--agent",
        metavar="FILE.py:NAME",
        help="Your own rule or agent, if a checkpoint needs it.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


@dataclass
class Settings:
    """What the `--set` options say."""

    agent: dict[str, Any] = field(default_factory=dict)
    env: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def parse(cls, texts: Iterable[str] | None) -> "Settings":
        settings = cls()
        for text in texts or ():
            key, equals, value = (part.strip() for part in text.partition("="))
            if not key or not equals:
                raise ParameterError(f"--set takes KEY=VALUE, not {text!r}")
            owner = settings.env if key.startswith("env.") else settings.agent
            owner[key.removeprefix("env.")] = _literal(value)
        return settings

    def over_preset(self, agent_name: str, env_name: str) -> "Settings":
        """These settings, and the agent's preset for the env wherever they are silent."""
        from hebbsim.studies.presets import over_presets

        return Settings(*over_presets(agent_name, env_name, self.agent, self.env))


def only_agent(names: list[str] | None) -> str | None:
    if names and len(names) > 1:
        raise ParameterError("this command takes one --agent; `compare` and `live` take several")
    return names[0] if names else None


def new_agent(
    name: str, env: catalog.Env, seed: int, settings: Settings, changes: Iterable[str] | None = None
) -> "Agent":
    for key in settings.agent.keys() & {"seed", "env"}:
        raise ParameterError(f"{key} is not a setting; see --help")
    try:
        agent = catalog.make_agent(name, env, seed, **settings.agent)
    except ParameterError as error:
        constants = getattr(getattr(env.unwrapped, "params", None), "declared", {})
        own = [key for key in settings.agent if key in constants or hasattr(env.unwrapped, key)]
        if meant := next((key for key in own if repr(key) in str(error)), None):
            raise ParameterError(f"{meant} belongs to the env; write env.{meant}=...") from error
        raise
    for change in changes or ():
        agent.change(change)
    return agent


def stored_agent(
    path: Path, env_name: str | None, rule: str | None, settings: Settings, same_env: bool = False
) -> "Agent":
    """The agent in a checkpoint or a run's folder, in its own env or in `env_name`."""
    from hebbsim import checkpoint, storage
    from hebbsim.agent import Agent
    from hebbsim.runs.folder import CHECKPOINT

    path = path / CHECKPOINT if path.is_dir() else path
    description, _ = checkpoint.read(path)
    env = storage.stored_env(description, path, env_name, **settings.env)
    stored, spec = description.env.get("id"), env.unwrapped.spec
    if same_env and spec and spec.id != stored:
        raise ParameterError(f"{path} was made on {stored}, not on {spec.id}")
    if description.agent in catalog.AGENTS:
        own = {"rule": rule.removeprefix(f"{description.agent}:")} if rule else {}
        return Agent.load(path, env, **settings.agent | own)
    if rule is None:
        raise ParameterError(
            f"{path} holds the agent {description.agent!r}, and loading runs no code that a file "
            "names; supply its class yourself, as --agent FILE.py:CLASS (in `live`, as --rule)"
        )
    return catalog.agent_class(rule).load(path, env, **settings.agent)


def _literal(text: str) -> Any:
    """A number, a boolean, a list or whatever else Python would read; otherwise the text."""
    try:
        return ast.literal_eval({"true": "True", "false": "False"}.get(text.lower(), text))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text
