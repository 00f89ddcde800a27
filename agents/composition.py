"""From a flat set of settings to the checked network options and parts that they describe."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hebbsim.catalog import load_from_file
from hebbsim.errors import CompileError, ParameterError, unknown
from hebbsim.parameters import Parameters

from .balancing import BALANCING
from .eligibility import ELIGIBILITIES
from .modulators import MODULATORS
from .network import Network
from .parts import Part, Rule
from .rules import RULES, WITH_OWN_NETWORK

CHOICES = {"modulator": MODULATORS, "eligibility": ELIGIBILITIES, "balancing": BALANCING}
NONE = "none"


@dataclass(frozen=True)
class Composition:
    network: Network
    parts: dict[str, Part]
    """In the order in which they run, each under a name that is an identifier."""
    choices: dict[str, str]

    @property
    def settings(self) -> dict[str, Any]:
        constants = (vars(owner) for owner in (*self.parts.values(), self.network))
        return self.choices | {name: value for each in constants for name, value in each.items()}


def find_rule(rule: Any) -> tuple[type[Rule], str]:
    """The class and the name of a built-in rule, of `path/to/file.py:Name`, or of a class."""
    if isinstance(rule, str):
        if rule in RULES:
            return RULES[rule], rule
        if rule.endswith(".py"):
            raise ParameterError(f"name the rule's class too, as in {rule}:MyRule")
        if ".py:" not in rule:
            raise ParameterError(unknown("rule", rule, [*RULES, *WITH_OWN_NETWORK]))
    found = load_from_file(rule) if isinstance(rule, str) else rule
    if not (isinstance(found, type) and issubclass(found, Rule)):
        raise ParameterError(f"rule {rule!r} is not a subclass of hebbsim.agents.Rule")
    if not found.methods():
        raise CompileError(f"rule {found.__name__} has no method; define synapse(self, ...)")
    built_in = [name for name, kind in RULES.items() if kind is found]
    own = rule if isinstance(rule, str) else f"{found.__module__}:{found.__name__}"
    return found, built_in[0] if built_in else own


def compose(rule: type[Rule], given: Mapping[str, Any]) -> Composition:
    settings = {**rule.defaults, **given}
    chosen = {role: _names(role, settings.get(role, NONE)) for role in CHOICES}
    _check_used(rule, chosen)
    classes: dict[str, type[Part]] = {
        **{name: MODULATORS[name] for name in chosen["modulator"]},
        **{name: ELIGIBILITIES[name] for name in chosen["eligibility"]},
        "rule": rule,
        **{name.replace("-", "_"): BALANCING[name] for name in chosen["balancing"]},
    }
    _check_names(rule, [Network, *classes.values()], given)
    return Composition(
        Network(**Network.select(settings)),
        {name: kind(**kind.select(settings)) for name, kind in classes.items()},
        {role: ",".join(names) or NONE for role, names in chosen.items()},
    )


def _names(role: str, choice: Any) -> list[str]:
    listed = (
        choice if isinstance(choice, list | tuple) else str(choice).replace("+", ",").split(",")
    )
    names = {str(name).strip() for name in listed} - {NONE, "None"}
    for name in sorted(names - CHOICES[role].keys()):
        raise ParameterError(unknown(role, name, [*CHOICES[role], NONE]))
    if len(names) > 1 and role != "balancing":
        raise ParameterError(f"a rule has one {role}, not {choice!r}")
    return [name for name in CHOICES[role] if name in names]


def _check_used(rule: type[Rule], chosen: Mapping[str, list[str]]) -> None:
    """Refuse a part whose result the rule would ignore."""
    methods = rule.methods()
    for role in ("modulator", "eligibility"):
        readers = [methods[role]] if role in methods else methods.values()
        if chosen[role] and not any(role in inputs for _, inputs in readers):
            raise ParameterError(
                f"{role}={chosen[role][0]} would do nothing: {rule.__name__} "
                + (f"has its own {role}()" if role in methods else f"takes no input {role!r}")
            )


def _check_names(
    rule: type[Rule], owners: list[type[Parameters]], given: Mapping[str, Any]
) -> None:
    others = {name for owner in owners if owner is not rule for name in owner.declared}
    for name in rule.declared.keys() & (others | {*CHOICES, "rule", "seed", "env"}):
        raise ParameterError(
            f"{rule.__name__}'s parameter {name!r} has a setting's name; rename it"
        )
    known = [*CHOICES, *rule.declared, *sorted(others)]
    homes = {
        name: f"{role}={choice}"
        for role, parts in CHOICES.items()
        for choice, part in reversed(parts.items())
        for name in part.declared
    }
    for name in (*given, *rule.defaults):
        if name not in known and name not in homes:
            raise ParameterError(unknown("setting", name, known))
        if name not in known and name in given:
            raise ParameterError(f"{name} belongs to {homes[name]}, which is not in use")
