"""`hebbsim list`."""

import inspect
from collections.abc import Iterable, Iterator, Mapping
from pkgutil import resolve_name
from typing import Annotated, Any

import typer

from hebbsim import catalog
from hebbsim.changes import KINDS
from hebbsim.errors import ParameterError, unknown
from hebbsim.parameters import Listed


def command(
    name: Annotated[
        str | None,
        typer.Argument(metavar="[NAME]", help="Only this entry; also hebbian:FILE.py:NAME."),
    ] = None,
) -> None:
    """Show the environments, agents, rules and changes, with their parameters."""
    from rich.console import Console

    sections = {"Environments": list(_bodies()), "Agents": list(_agents())}
    for family in catalog.AGENTS:
        variant = name.partition(":")[2] if name and name.startswith(f"{family}:") else None
        sections |= catalog.agent_class(family).listing(variant)
    sections["Changes (--change KIND[:TARGETS][=AMOUNT][@WHEN])"] = list(_changes())
    if name is not None:
        sections = _only(sections, name)
    console = Console(markup=False, highlight=False, emoji=False)
    for title, entries in sections.items():
        console.print(title, style="bold underline")
        for entry in entries:
            console.print(f"\n  {entry.name}", style="bold", end="  ")
            console.print(entry.summary)
            if entry.parameters:
                console.print(_table(entry.parameters))
        console.print()


def _only(sections: Mapping[str, list[Listed]], name: str) -> dict[str, list[Listed]]:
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
        declared = env_class.body.parameters.declared
        constants = {f"env.{key}": value for key, value in declared.items()}
        yield Listed(name, f"{env_id}. {_first_line(env_class)}", constants)
    yield Listed("ID", "Any Gymnasium id, module:Id or file.py:Id.")


def _agents() -> Iterator[Listed]:
    return (Listed(name, _first_line(catalog.agent_class(name))) for name in catalog.AGENTS)


def _changes() -> Iterable[Listed]:
    return (Listed(name, kind.doc) for name, kind in KINDS.items())


def _first_line(kind: type) -> str:
    return (inspect.getdoc(kind) or "").partition("\n")[0]


def _table(parameters: Mapping[str, Any]) -> Any:
    from rich.padding import Padding
    from rich.table import Table
    from rich.text import Text

    table = Table.grid(padding=(0, 2))
    table.add_column(min_width=20, no_wrap=True)
    table.add_column(min_width=12, no_wrap=True)
    for name, parameter in parameters.items():
        default = parameter.default
        shown = f"{default:.6g}" if isinstance(default, float) else str(default)
        choices = f": {', '.join(parameter.choices)}" if parameter.choices else ""
        table.add_row(Text(name), Text(shown), Text(parameter.doc + choices))
    return Padding(table, (0, 0, 0, 6), expand=False)
