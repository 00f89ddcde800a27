"""The rules, their parts and the network's options, as `hebbsim list` shows them."""

import inspect
from dataclasses import replace
from pkgutil import resolve_name

from hebbsim.parameters import Listed, Parameter

from .composition import CHOICES, compose, find_rule
from .network import Network
from .rules import DEFAULT_RULE, RULES, WITH_OWN_NETWORK


def sections(own_rule: str | None) -> dict[str, list[Listed]]:
    names = [*RULES, *([own_rule] if own_rule and own_rule not in RULES | WITH_OWN_NETWORK else [])]
    return {
        "Rules (each with the defaults in which it differs)": [_rule(name) for name in names],
        "Rules with a network of their own": [
            resolve_name(agent).listed() for agent in WITH_OWN_NETWORK.values()
        ],
        "Parts of a rule (balancing takes several, with commas)": [
            Listed(f"{role}={name}", f"{part.equation}\n    {_summary(part)}", part.declared)
            for role, parts in CHOICES.items()
            for name, part in parts.items()
        ],
        "Network": [Listed("network", _summary(Network), Network.declared)],
    }


def _rule(name: str) -> Listed:
    rule = find_rule(name)[0]
    composition = compose(rule, {})
    declared = {role: Parameter(choice) for role, choice in composition.choices.items()}
    for owner in (*composition.parts.values(), composition.network):
        declared |= owner.declared
    parameters = {
        key: replace(declared[key], default=value)
        for key, value in composition.settings.items()
        if key in rule.declared or key in rule.defaults
    }
    headline = rule.equation + (
        "\nThe default, unless the body names another." if name == DEFAULT_RULE else ""
    )
    return Listed(f"hebbian:{name}", f"{headline}\n    {_summary(rule)}", parameters)


def _summary(kind: type) -> str:
    return inspect.cleandoc(kind.__doc__ or "").partition("\n")[0]
