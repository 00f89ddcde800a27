"""`hebbsim list`."""

import inspect
import math
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pkgutil import resolve_name
from typing import Annotated, Any

import typer

from hebbsim import catalog
from hebbsim.changes import KINDS
from hebbsim.errors import ParameterError, unknown
from hebbsim.parameters import Listed, Parameter

Sections = dict[str, list[Listed]]

_NAME_WIDTH, _WIDEST = 28, 120


def command(
    name: Annotated[
        str | None,
        typer.Argument(metavar="[NAME]", help="One entry in full; also hebbian:FILE.py:NAME."),
    ] = None,
) -> None:
    """Show the environments, agents, rules and changes, with their parameters."""
    from rich.console import Console

    if name and ".py:" in name and name.partition(":")[0] not in catalog.AGENTS:
        name = f"hebbian:{name}"
    console = Console(markup=False, highlight=False, emoji=False)
    width = max(min(console.width, _WIDEST), 60)
    sections = _sections(name) if name is None else _only(_sections(name), name)
    for title, entries in sections.items():
        console.print(title, style="bold underline")
        for entry in entries:
            first, *more = (line.strip() for line in entry.summary.split("\n"))
            rows = [(entry.name, first, ""), *(("", line, "") for line in more)]
            for row in rows + (_in_full if name else _in_brief)(entry.parameters):
                _print_row(console, *row, width)
        console.print()
    if name is None:
        console.print("`hebbsim list NAME` says what each parameter of one entry means.")


def _sections(name: str | None) -> Sections:
    agents = {key: Listed(key, _first_line(catalog.agent_class(key))) for key in catalog.AGENTS}
    others: Sections = {}
    for family in catalog.AGENTS:
        variant = name.partition(":")[2] if name and name.startswith(f"{family}:") else None
        for title, entries in catalog.agent_class(family).listing(variant).items():
            if [entry.name for entry in entries] == [family]:  # the agent's own settings
                note = f"\n{entries[0].summary}" * bool(name)
                agents[family] = replace(entries[0], summary=agents[family].summary + note)
            else:
                others[title] = entries
    changes = [Listed(key, kind.doc) for key, kind in KINDS.items()]
    return {
        "Environments": list(_bodies()),
        "Agents": list(agents.values()),
        **others,
        "Changes (--change KIND[:TARGETS][=AMOUNT][@WHEN])": changes,
    }


def _only(sections: Sections, name: str) -> Sections:
    def names(entry: Listed) -> set[str]:
        return {entry.name, entry.name.replace("=", ":").partition(":")[2]} - {""}

    kept = {title: [e for e in entries if name in names(e)] for title, entries in sections.items()}
    if not any(kept.values()):
        known = {each for entries in sections.values() for e in entries for each in names(e)}
        raise ParameterError(unknown("name", name, sorted(known)))
    return {title: entries for title, entries in kept.items() if entries}


def _bodies() -> Iterator[Listed]:
    for name, (env_id, entry_point) in catalog.BODIES.items():
        env_class = resolve_name(entry_point)
        body = env_class.body
        constants = {f"env.{key}": value for key, value in body.parameters.declared.items()}
        rule = f", where the default rule is {body.rule}" * bool(body.rule)
        yield Listed(name, f"{_first_line(env_class)}\n{env_id}{rule}.", constants)
    yield Listed("ID", "Any Gymnasium id, module:Id or file.py:Id.")


def _first_line(kind: type) -> str:
    return (inspect.getdoc(kind) or "").partition("\n")[0]


def _in_brief(parameters: Mapping[str, Parameter]) -> list[tuple[str, str, str]]:
    settings = " ".join(_as_set(name, parameter) for name, parameter in parameters.items())
    return [("", settings, "dim")] * bool(settings)


def _in_full(parameters: Mapping[str, Parameter]) -> list[tuple[str, str, str]]:
    return [
        (f"  {_as_set(name, parameter)}", f"{parameter.doc} {_range(parameter)}".strip(), "")
        for name, parameter in parameters.items()
    ]


def _as_set(name: str, parameter: Parameter) -> str:
    """The default, as `--set` would take it."""
    default = parameter.default
    shown = f"{default:.6g}" if isinstance(default, float) else str(default).replace(" ", "")
    return f"{name}={shown}"


def _range(parameter: Parameter) -> str:
    if parameter.choices:
        return f"[{', '.join(parameter.choices)}]"
    limits = {">": parameter.above, ">=": parameter.least, "<=": parameter.most}
    bounds = [f"{sign}{limit:.10g}" for sign, limit in limits.items() if math.isfinite(limit)]
    return f"[{', '.join(bounds)}]" * bool(bounds)


def _print_row(console: Any, label: str, words: str, style: str, width: int) -> None:
    """Two columns. A label that is too long for its own has a line to itself."""
    from rich.text import Text

    heading = Text(f"  {label}", "" if label.startswith(" ") else "bold")
    if len(label) > _NAME_WIDTH - 2:
        console.print(heading, soft_wrap=True)
        heading = Text()
    room = width - _NAME_WIDTH - 2
    for line in textwrap.wrap(words, room, break_long_words=False, break_on_hyphens=False) or [""]:
        gap = " " * (_NAME_WIDTH + 2 - len(heading)) * bool(line)
        if heading or line:
            console.print(Text.assemble(heading, gap, (line, style)), soft_wrap=True)
        heading = Text()
