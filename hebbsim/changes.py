"""Changes in mid-life, as plain data: what happens, to which sensors or motors, and when."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from hebbsim.durations import to_steps
from hebbsim.errors import ParameterError, unknown
from hebbsim.parameters import Parameter

MAX_DELAY = 500
"""The longest delay of a sensor or of the reward, in steps."""


class Kind(NamedTuple):
    targets: str
    """What it acts on: `sensor`, `motor`, or nothing that can be named."""
    amount: str
    """What its amount is: a `delay`, a `share`, or nothing."""
    doc: str


KINDS = {
    "swap-sensors": Kind("sensor", "", "two sensors exchange their readings"),
    "kill-sensors": Kind("sensor", "", "sensors read 0, or the bound nearest to it"),
    "delay-sensors": Kind("sensor", "delay", "sensors read what they read AMOUNT ago"),
    "swap-motors": Kind("motor", "", "two motors exchange their commands"),
    "reverse-motors": Kind("motor", "", "commands are mirrored about the middle of their range"),
    "weaken-motors": Kind("motor", "share", "commands keep the share AMOUNT of their size"),
    "delay-reward": Kind("", "delay", "the reward comes AMOUNT late; an episode's end pays all"),
    "silence": Kind("", "share", "the share AMOUNT of the hidden neurons stops firing"),
}
_SYNTAX = re.compile(r"([^:=@]+)(?::([^=@]*))?(?:=([^@]*))?(?:@(.*))?")


@dataclass(frozen=True)
class Change:
    """One change. Its text form is `KIND[:TARGETS][=AMOUNT][@WHEN]`.

    `at` and a delay are steps, or simulated time such as `"60s"`; no `at` means at once.
    `targets` are names or indices; none means all, or the first two for a swap.
    """

    kind: str
    at: int | str | None = None
    targets: tuple[int | str, ...] = ()
    amount: float | str | None = None

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise ParameterError(unknown("change", self.kind, KINDS))
        kind = KINDS[self.kind]
        several = isinstance(self.targets, tuple | list)
        vars(self)["targets"] = tuple(self.targets) if several else (self.targets,)
        if self.targets and not kind.targets:
            raise ParameterError(f"{self.kind} takes no targets")
        if self.kind.startswith("swap") and len(self.targets) not in (0, 2):
            raise ParameterError(f"{self.kind} takes two targets, not {len(self.targets)}")
        if self.amount is not None and not kind.amount:
            raise ParameterError(f"{self.kind} takes no amount")
        if self.amount is None and kind.amount:
            example = "0.2s" if kind.amount == "delay" else "0.5"
            raise ParameterError(f"{self.kind} needs an amount, as in {self.kind}={example}")
        if kind.amount == "share":
            share = Parameter(0.0, least=0, most=1).check(f"{self.kind}'s share", self.amount)
            vars(self)["amount"] = share

    @classmethod
    def parse(cls, text: "str | Change") -> "Change":
        if isinstance(text, Change):
            return text
        match = _SYNTAX.fullmatch(text.strip()) if isinstance(text, str) else None
        if not match:
            raise ParameterError(f"a change reads KIND[:TARGETS][=AMOUNT][@WHEN], not {text!r}")
        kind, targets, amount, at = match.groups()
        named = tuple(map(_number_or_text, targets.split(","))) if targets else ()
        return cls(kind.strip(), _number_or_text(at), named, _number_or_text(amount))

    def __str__(self) -> str:
        targets = f":{','.join(map(str, self.targets))}" if self.targets else ""
        amount = "" if self.amount is None else f"={self.amount}"
        return f"{self.kind}{targets}{amount}{'' if self.at is None else f'@{self.at}'}"

    def in_steps(self, dt: float, now: int) -> "Change":
        """The same change with its time and its delay counted in steps."""
        amount = self.amount
        if KINDS[self.kind].amount == "delay":
            amount = to_steps(f"{self.kind}'s delay", amount, dt, most=MAX_DELAY)
        at = now if self.at is None else to_steps(f"{self.kind}'s time", self.at, dt)
        return Change(self.kind, at, self.targets, amount)


def _number_or_text(text: str | None) -> Any:
    if text is None:
        return None
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return text.strip()
