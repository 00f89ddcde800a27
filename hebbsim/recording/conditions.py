"""Changes in mid-life, in the words that a picture has room for."""

from collections.abc import Iterable

from hebbsim.changes import KINDS, Change

_PHRASES = {
    "swap-sensors": "{who} swapped",
    "kill-sensors": "{who} dead",
    "delay-sensors": "{who} {amount} steps late",
    "swap-motors": "{who} swapped",
    "reverse-motors": "{who} reversed",
    "weaken-motors": "{who} at {amount:.0%}",
    "delay-reward": "reward {amount} steps late",
    "silence": "{amount:.0%} silenced",
}
_HARMLESS = {"delay-sensors": 0, "delay-reward": 0, "silence": 0, "weaken-motors": 1}


def conditions(changes: Iterable[Change]) -> list[str]:
    """What `changes`, made in this order, leave in effect."""
    standing: dict[tuple[str, frozenset[int | str]], str] = {}
    for change in changes:
        key = change.kind, frozenset(change.targets)
        toggles = change.kind.startswith(("swap", "reverse"))
        undone = standing.pop(key, None) is not None and toggles
        if not undone and change.amount != _HARMLESS.get(change.kind, "never"):
            standing[key] = _phrase(change)
    return list(standing.values())


def _phrase(change: Change) -> str:
    role = KINDS[change.kind].targets
    names = [name if str(name)[0].isalpha() else f"{role} {name}" for name in change.targets]
    who = " and ".join(map(str, names)) or f"{role}s"
    return _PHRASES.get(change.kind, change.kind).format(who=who, amount=change.amount)
