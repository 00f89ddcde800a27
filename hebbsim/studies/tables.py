"""Results as tidy rows of plain values, and as CSV files."""

import csv
import io
import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from hebbsim.files import replacing
from hebbsim.studies.curves import Curves, Moment, Recovery
from hebbsim.studies.living import COLUMNS, OK
from hebbsim.studies.measures import Estimate

Row = dict[str, Any]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def result_rows(all_curves: Sequence[Curves]) -> Iterator[Row]:
    """A failed run has all its rows too, with no scores from the failure on."""
    for curves, labels in zip(all_curves, _labels(all_curves), strict=True):
        competent, steps, seconds = curves.competent, curves.cell.steps, curves.seconds.tolist()
        for row, seed in enumerate(curves.seeds):
            status, error = curves.failures.get(seed, (OK, None))
            for column, values in enumerate(curves.values[row].tolist()):
                yield {
                    **labels,
                    "seed": seed,
                    "step": steps[column],
                    "seconds": seconds[column],
                    "status": status,
                    "competent": None if competent is None else bool(competent[row, column]),
                    **dict(zip(COLUMNS, map(_number, values), strict=True)),
                    "error": error,
                }


def summary_rows(panels: Sequence[Sequence[Curves]]) -> Iterator[Row]:
    labels = iter(_labels([curves for panel in panels for curves in panel]))
    for panel in panels:
        for curves in panel:
            share, first = curves.share_competent, panel[0]
            improvement = None if curves is first else curves.improvement_over(first)
            row = {
                **next(labels),
                "seeds": len(curves.seeds),
                "failed": len(curves.failures),
                "measure": curves.measure,
                "birth_iqm": _number(curves.iqm.value[0]),
                **_estimate("final_iqm", at_end(curves.iqm)),
                "birth_competent": share and _number(share.value[0]),
                **_estimate("final_competent", share and at_end(share)),
                **_moment("competence", curves.time_to_competence),
                "training_seconds": _number(curves.cost()[-1]),
                **_estimate("beats_first", improvement),
            }
            recoveries: Sequence[Recovery | None] = curves.recoveries
            for recovery in recoveries or [None]:
                yield row | _recovery(recovery)


def at_end(estimate: Estimate) -> Estimate:
    return Estimate(*(part[-1] for part in estimate))


def write_csv(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    rows = iter(rows)
    first = next(rows)
    with replacing(path) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(map(_as_field, first))
        writer.writerows(map(_as_field, row.values()) for row in chain([first], rows))
        text.detach()


def _as_field(value: Any) -> Any:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value


def _labels(all_curves: Sequence[Curves]) -> list[Row]:
    """Which cell a row is from. Returns can be compared only where `env_settings` agree."""
    cells = [curves.cell for curves in all_curves]
    varied = dict.fromkeys(key for cell in cells for key in cell.grid)
    return [
        {
            "env": cell.env,
            "changes": cell.changes,
            "agent": cell.agent,
            **{f"grid.{key}": cell.grid.get(key) for key in varied},
            "env_settings": json.dumps(given) if (given := cell.made_of["env_settings"]) else None,
        }
        for cell in cells
    ]


def _number(value: Any) -> float | None:
    return None if value is None or math.isnan(value) else float(value)


def _estimate(name: str, estimate: Estimate | None) -> Row:
    names = (name, f"{name}_low", f"{name}_high")
    return dict(zip(names, map(_number, estimate or [None] * 3), strict=True))


def _moment(name: str, moment: Moment | None) -> Row:
    parts = ("steps", "seconds", "training_seconds")
    return {f"{name}_{part}": moment and getattr(moment, part) for part in parts}


def _recovery(recovery: Recovery | None) -> Row:
    parts = {"change": "change", "change_step": "step", "iqm_before": "before", "drop": "drop"}
    parts |= {"iqm_after": "after", "never_recovered": "never"}
    row = {name: recovery and getattr(recovery, part) for name, part in parts.items()}
    return row | _moment("recovery", recovery.time if recovery else None)
