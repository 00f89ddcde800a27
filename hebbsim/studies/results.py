"""The results of a finished study."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from hebbsim.errors import FileError, ParameterError, unknown
from hebbsim.files import PathLike
from hebbsim.studies import display, report, store, tables
from hebbsim.studies.cell import Cell
from hebbsim.studies.curves import Curves

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Results:
    """`print` it for the table. `pandas.DataFrame(results.rows())` is results.csv."""

    folder: Path
    description: dict[str, Any]
    """The content of study.json."""
    panels: list[list[Curves]]
    """For each env and set of changes, the curves of its agents."""

    @classmethod
    def load(cls, folder: PathLike) -> Self:
        """The results in a study's folder. Nothing is run."""
        with store.opened(Path(folder)) as runs:
            return cls.of(runs, Path(folder))

    @classmethod
    def of(cls, runs: store.Store, folder: Path) -> Self:
        if not (description := runs.note("study")):
            raise FileError(f"{folder} holds no study")
        seeds = range(first := description["first_seed"], first + description["seeds"])
        panels: dict[tuple[str, str], list[Curves]] = {}
        for cell in (Cell(**each) for each in description["cells"]):
            curves = Curves(cell, seeds, runs.runs(cell.key, seeds))
            if (curves.reached < 0).any():  # the quick seeds alone would be a biased sample
                raise FileError(f"the study in {folder} is unfinished; run it again to go on")
            panels.setdefault(cell.panel, []).append(curves)
        for panel in panels.values():
            set_floor(panel)
        return cls(folder, description, list(panels.values()))

    def __iter__(self) -> Iterator[Curves]:
        return (curves for panel in self.panels for curves in panel)

    def __str__(self) -> str:
        return display.as_text(self.panels)

    def __repr__(self) -> str:
        return f"Results.load({str(self.folder)!r})"

    @property
    def failed(self) -> int:
        """The runs that diverged or crashed."""
        return sum(len(curves.failures) for curves in self)

    def curves(
        self, agent: str | None = None, env: str | None = None, changes: str | None = None
    ) -> Curves:
        """The curves with these labels. Leave out any that the study has only one of."""
        found = list(self)
        for part, label in (("env", env), ("changes", changes), ("agent", agent)):
            labels = dict.fromkeys(getattr(curves.cell, part) for curves in found)
            if label is None and len(labels) > 1:
                raise ParameterError(f"name the {part}: one of {', '.join(labels)}")
            if label is not None and label not in labels:
                raise ParameterError(unknown(part, label, labels))
            found = [curves for curves in found if label in (None, getattr(curves.cell, part))]
        return found[0]

    def rows(self) -> Iterator[dict[str, Any]]:
        """One row for each run and checkpoint, as in results.csv."""
        return tables.result_rows(list(self))

    def summary(self) -> list[dict[str, Any]]:
        """One row for each cell, or for each of its changes, as in summary.csv."""
        return list(tables.summary_rows(self.panels))

    def figures(self) -> dict[str, "Figure"]:
        """The matplotlib figures by name, to restyle for a paper."""
        drawn = report.named_figures(self.panels)
        return {name: figure for panel in drawn for name, _, figure in panel}

    def write_report(self) -> Path:
        """Write the figures and report.html in the study's folder."""
        return report.write_report(self.folder, self.description, self.panels)


def set_floor(panel: list[Curves]) -> None:
    """A return has no natural worst, so a failed seed takes the lowest that any agent had."""
    if not panel[0].cell.tracked:
        returns = [np.fmin.reduce(curves.column("frozen_return"), axis=None) for curves in panel]
        for curves in panel:
            curves.floor = float(np.nan_to_num(np.fmin.reduce(returns)))
