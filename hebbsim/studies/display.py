"""Results as people read them: the tables that the terminal and the report share."""

import math
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.cells import cell_len

from hebbsim.durations import describe_time
from hebbsim.life import SETTLING_TIME
from hebbsim.studies.curves import REGAINED, Curves, Moment
from hebbsim.studies.measures import Estimate, probability_of_improvement
from hebbsim.studies.study import TUNING_SEEDS
from hebbsim.studies.tables import at_end

_MOST_ERRORS = 5
_MOST_PAIRED = 12


@dataclass(frozen=True)
class Table:
    caption: str
    headings: list[str]
    """Each may have two lines."""
    rows: list[list[str]]

    def __str__(self) -> str:
        halves = [["", *heading.split("\n")][-2:] for heading in self.headings]
        lines = [*map(list, zip(*halves, strict=True)), *self.rows]
        widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
        lines.insert(2, ["-" * width for width in widths])
        return "\n".join([self.caption, *(_aligned(line, widths) for line in lines if any(line))])


def as_text(panels: Sequence[Sequence[Curves]]) -> str:
    blocks = []
    for panel in panels:
        first, *others = tables_of(panel)
        blocks += [f"{panel[0].cell.panel_title}\n{first}", *map(str, others)]
        blocks += filter(None, ["\n".join(f"- {note}" for note in notes_on(panel))])
    return "\n\n".join(blocks)


def tables_of(panel: Sequence[Curves]) -> list[Table]:
    return [_learning(panel), *(_recovery(panel, n) for n in range(len(panel[0].recoveries)))]


def every_pair(panel: Sequence[Curves]) -> Iterator[Table]:
    """The probability of improvement of each agent over each, if there are few enough to read."""
    if 2 < len(panel) <= _MOST_PAIRED:
        ends = {curves.cell.agent: curves.scores[:, -1] for curves in panel}
        rows = [
            [agent] + [f"{probability_of_improvement(own, other):.2f}" for other in ends.values()]
            for agent, own in ends.items()
        ]
        headings = ["\n".join(textwrap.wrap(agent, 16)) for agent in ("agent", *ends)]
        yield Table("P(the row beats the column), at the end.", headings, rows)


def notes_on(panel: Sequence[Curves]) -> Iterator[str]:
    """What a reader must know before quoting the tables."""
    first = panel[0]
    if any(curves.failures for curves in panel):
        yield f"A failed seed is counted, with {first.measure} {first.floor:.4g} from then on."
    for curves in panel:
        counts = Counter(status for status, _ in curves.failures.values())
        for status, count in counts.items():
            seeds = [seed for seed, failure in curves.failures.items() if failure[0] == status]
            listed = ", ".join(map(str, seeds[:_MOST_ERRORS])) + ", ..." * (count > _MOST_ERRORS)
            yield (
                f"{curves.cell.agent}: {count} of {len(curves.seeds)} seeds {status} ({listed}). "
                f"Seed {seeds[0]}: {curves.failures[seeds[0]][1]}"
            )
    if first.cell.tracked and (unscored := sum(curves.unscored for curves in panel)):
        yield (
            f"In {unscored:,} of the evaluations, every episode ended in the {SETTLING_TIME:g} s "
            "that tracking leaves out. They count as 0, and results.csv has their returns."
        )
    given = {curves.cell.agent: curves.cell.made_of["env_settings"] for curves in panel}
    candidates = given[first.cell.agent].items()
    shared = [item for item in candidates if all(item in each.items() for each in given.values())]
    for agent, settings in given.items():
        if own := [f"{key}={each}" for key, each in settings.items() if (key, each) not in shared]:
            yield f"{agent} has an env of its own: {', '.join(own)}."
    if first.seeds[-1] >= TUNING_SEEDS:
        yield f"Seeds from {TUNING_SEEDS:,} up are those of tuning; report on others."


def experience(curves: Curves, steps: int) -> str:
    return describe_time(steps * curves.cell.dt) if curves.cell.tracked else f"{steps:,} steps"


def _learning(panel: Sequence[Curves]) -> Table:
    first, rows = panel[0], []
    for curves in panel:
        row = {
            "agent": curves.cell.agent,
            "at\nbirth": _score(curves, curves.iqm.value[0]),
            "at the end\n[95% interval]": _with_interval(curves, at_end(curves.iqm)),
        }
        if share := curves.share_competent:
            row["competent\nbirth, end"] = f"{share.value[0]:.0%}, {share.value[-1]:>4.0%}"
            row |= _moment("time to\ncompetence", curves, curves.time_to_competence, 0)
        else:
            row["training\ntime"] = _wall(curves.cost()[-1])
        if len(panel) > 1:
            beats = "" if curves is first else f"{curves.improvement_over(first).value:.2f}"
            row["P(beats\nfirst)"] = beats
        if any(each.failures for each in panel):
            row["failed"] = str(len(curves.failures))
        rows.append(row)
    seeds, life = len(first.seeds), experience(first, first.steps[-1])
    caption = f"Frozen {first.measure} in {life}: interquartile mean of {seeds:,} seed"
    caption += "s." if seeds > 1 else "."
    if first.threshold is not None:
        caption += f" Competent is {first.threshold:g}."
    return _table(caption, rows)


def _recovery(panel: Sequence[Curves], number: int) -> Table:
    rows = []
    for curves in panel:
        recovery = curves.recoveries[number]
        scores = {name: getattr(recovery, name) for name in ("before", "drop", "after")}
        rows.append(
            {"agent": curves.cell.agent}
            | {name: _score(curves, score) for name, score in scores.items()}
            | _moment("time to\nrecover", curves, recovery.time, number + 1)
            | {"seeds not\nrecovered": f"{recovery.never:,} of {len(curves.seeds):,}"}
        )
    caption = f"After {recovery.change} at {experience(curves, recovery.step)}."
    if curves.threshold is None:
        caption += f" To recover is to regain {REGAINED:.0%} of the drop."
    return _table(caption, rows)


def _table(caption: str, rows: Sequence[dict[str, str]]) -> Table:
    return Table(caption, list(rows[0]), [list(row.values()) for row in rows])


def _moment(heading: str, curves: Curves, moment: Moment | None, phase: int) -> dict[str, str]:
    times = [0, *curves.cell.events, curves.cell.steps[-1]]
    watched = experience(curves, times[phase + 1] - times[phase])
    return {
        heading: experience(curves, moment.steps) if moment else f"> {watched}",
        "training\ntime": _wall(moment.training_seconds) if moment else "-",
    }


def _score(curves: Curves, score: float) -> str:
    return f"{score:z.2f}" if curves.cell.tracked else f"{float(f'{score:.4g}'):,g}"


def _with_interval(curves: Curves, estimate: Estimate) -> str:
    value, low, high = (_score(curves, part) for part in estimate)
    return value if math.isnan(estimate.low) else f"{value} [{low}, {high}]"


def _wall(seconds: float) -> str:
    if math.isnan(seconds):
        return "-"
    return (
        f"{1000 * seconds:.3g} ms" if seconds < 0.9995 else describe_time(float(f"{seconds:.3g}"))
    )


def _aligned(line: Sequence[str], widths: Sequence[int]) -> str:
    gaps = [" " * (width - cell_len(text)) for text, width in zip(line, widths, strict=True)]
    right = (gap + text for gap, text in zip(gaps[1:], line[1:], strict=True))
    return "  ".join([line[0] + gaps[0], *right]).rstrip()
