"""Results as the terminal shows them. Tracking comes first, because return does not measure it."""

import shlex
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from hebbsim.catalog import BODIES
from hebbsim.durations import describe_time

if TYPE_CHECKING:
    from hebbsim.agent import Agent

_BAR_WIDTH = 20
_TRACKING_HEAD = f"{'experience':>12}  {'frozen tracking':<{_BAR_WIDTH + 5}}  live"
_RETURN_HEAD = f"{'steps':>12}  {'frozen return':>13}  {'live return':>13}"


def title_of(agent: "Agent") -> str:
    spec = agent.env.unwrapped.spec
    env = spec.id if spec else type(agent.env.unwrapped).__name__
    short = {env_id: name for name, (env_id, _) in BODIES.items()}
    return f"{agent.name} on {short.get(env, env)}, seed {agent.seed}"


def verdict(tracking: float) -> str:
    from hebbsim.evaluation import COMPETENT

    return "competent" if tracking >= COMPETENT else f"not competent, which takes {COMPETENT}"


def training_summary(
    result: Mapping[str, Any], title: str, changes: Mapping[int, str], own_code: Sequence[str]
) -> str:
    """`own_code` is the arguments that `live` needs to be given the user's own files."""
    rows = result["evaluations"]
    first, last = rows[0], rows[-1]
    if tracked := last["frozen_tracking"] is not None:
        headline = (
            f"Tracking {last['frozen_tracking']:.2f} after {describe_time(last['seconds'])} of "
            f"experience, from {first['frozen_tracking'] or 0:.2f} at birth: "
            f"{verdict(last['frozen_tracking'])}."
        )
    else:
        headline = (
            f"Return {last['frozen_return']:.5g} after {last['step']:,} steps, "
            f"from {first['frozen_return']:.5g} at birth."
        )
    seconds, folder = result["training_seconds"], result["folder"]
    head, line = (_TRACKING_HEAD, _tracking_line) if tracked else (_RETURN_HEAD, _return_line)
    table = [head]
    for row in rows:
        if row["step"] in changes:
            table.append(f"{'':12}  --- {changes[row['step']]} ---")
        table.append(line(row))
    return "\n".join(
        [
            headline,
            f"{title}: {last['step']:,} steps, learned in {seconds:.3f} s.",
            "",
            *table,
            "",
            "Frozen: on fresh episodes, with no learning or noise. Live: since the row above.",
            *(f"- {finding}" for finding in result["diagnosis"]),
            f"Saved in {folder}, with a picture of the learning curve.",
            f"To watch it: hebbsim live {shlex.join([*own_code, '--load', folder])}",
        ]
    )


def _tracking_line(row: Mapping[str, Any]) -> str:
    frozen, live = row["frozen_tracking"] or 0.0, _figure(row["live_tracking"], ".2f")
    bar = ("#" * round(frozen * _BAR_WIDTH)).ljust(_BAR_WIDTH, ".")
    return f"{describe_time(row['seconds']):>12}  {frozen:.2f} {bar}  {live:>4}"


def _return_line(row: Mapping[str, Any]) -> str:
    live = _figure(row["live_return"], ".5g")
    return f"{row['step']:>12,}  {row['frozen_return']:>13.5g}  {live:>13}"


def _figure(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)
