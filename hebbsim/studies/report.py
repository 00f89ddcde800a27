"""The figure files, and one HTML page that holds the whole study and needs no other file."""

import base64
import io
import json
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING, Any

from hebbsim.files import replacing, write_text
from hebbsim.studies import display, measures
from hebbsim.studies.curves import Curves

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = {"png": {}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}
"""Each with the metadata that makes its bytes the same every time."""
_FIGURE_FILE = re.compile(r".+-(learning|wall-clock|competent|improvement)\.(png|pdf|svg)")

Panels = Sequence[Sequence[Curves]]
Drawn = tuple[str, str, "Figure"]


def named_figures(panels: Panels) -> Iterator[list[Drawn]]:
    """For each panel, the name, the caption and the figure of each kind."""
    from hebbsim.studies import figures

    styles, taken = figures.styles_for(panels), set()
    for number, panel in enumerate(panels, 1):
        stem = re.sub(r"\W+", "-", panel[0].cell.panel_title.lower())[:60].strip("-")
        while stem in taken or not stem:
            stem = f"{stem}_{number}"
        taken.add(stem)
        drawn = figures.draw(panel, styles)
        yield [(f"{stem}-{kind}", caption, figure) for kind, caption, figure in drawn]


def remove_report(folder: Path) -> None:
    """Remove what an earlier study drew, lest it pass for this one's."""
    (folder / "report.html").unlink(missing_ok=True)
    for path in folder.glob("figures/*"):
        if _FIGURE_FILE.fullmatch(path.name):
            path.unlink()


def write_report(folder: Path, description: Mapping[str, Any], panels: Panels) -> Path:
    sections = []
    for panel, drawn in zip(panels, named_figures(panels), strict=True):
        shown = [
            _figure(_save(figure, folder / "figures", name), caption)
            for name, caption, figure in drawn
        ]
        sections.append(_section(panel, shown))
    first, count = description["first_seed"], description["seeds"]
    cells = [curves for panel in panels for curves in panel]
    failed = sum(len(curves.failures) for curves in cells)
    envs = ", ".join(dict.fromkeys(curves.cell.env for curves in cells))
    versions = [*description["versions"].items(), ("platform", description["platform"])]
    page = Template((files("hebbsim.studies") / "report.html").read_text("utf-8")).substitute(
        title=escape(description["title"] or f"A comparison on {envs}"),
        runs=f"{count * len(cells):,}",
        failed=f"{failed:,}" if failed else "none",
        seeds=f"{first:,} to {first + count - 1:,}",
        episodes=cells[0].cell.made_of["episodes"],
        resamples=f"{measures.RESAMPLES:,}",
        sections="\n".join(sections),
        versions=_each("li", (f"{name} {version}" for name, version in versions)),
    )
    write_text(folder / "report.html", page)
    return folder / "report.html"


def _save(figure: "Figure", folder: Path, name: str) -> bytes:
    """Write `figure` in each format, and return the SVG."""
    import matplotlib

    # Journals refuse Type 3 fonts, which are matplotlib's default.
    style: Any = {"pdf.fonttype": 42, "svg.hashsalt": "hebbsim"}
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        for extension, metadata in FORMATS.items():
            content = io.BytesIO()
            figure.savefig(content, format=extension, metadata=metadata)
            figure.set_layout_engine(None)  # laid out once, for all formats
            with replacing(folder / f"{name}.{extension}") as file:
                file.write(content.getvalue())
    return content.getvalue()


def _section(panel: Sequence[Curves], shown: Sequence[str]) -> str:
    settings = (
        f"<details><summary>Settings of {escape(curves.cell.agent)}</summary>"
        f"<pre>{escape(_settings(curves))}</pre></details>"
        for curves in panel
    )
    return "\n".join(
        [
            f"<section><h2>{escape(panel[0].cell.panel_title)}</h2>",
            *map(_table, display.tables_of(panel)),
            f'<ul class="notes">{_each("li", display.notes_on(panel))}</ul>',
            f'<div class="figures">{"".join(shown)}</div>',
            *map(_table, display.every_pair(panel)),
            *settings,
            "</section>",
        ]
    )


def _settings(curves: Curves) -> str:
    parts = curves.cell.made_of.items()
    return "\n".join(f"{name}: {json.dumps(part, ensure_ascii=False)}" for name, part in parts)


def _figure(svg: bytes, caption: str) -> str:
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
    text = escape(caption)
    return f'<figure><img src="{source}" alt="{text}"><figcaption>{text}</figcaption></figure>'


def _table(table: display.Table) -> str:
    rows = "".join(f"<tr>{_each('td', row)}</tr>" for row in table.rows)
    return (
        f'<p class="caption">{escape(table.caption)}</p><div class="table"><table>'
        f"<thead><tr>{_each('th', table.headings)}</tr></thead><tbody>{rows}</tbody></table></div>"
    )


def _each(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)
