"""The agent of Miconi 2017, which learns from one reward at the end of each trial."""

from typing import Any

from hebbsim.compiled.record import make_record
from hebbsim.life import Brain

from . import chaotic_network as chaotic
from . import supralinear_rule as rule
from .network import silence
from .trials import TrialAgent


class SupralinearAgent(TrialAgent):
    """Miconi 2017, for tasks in trials: a chaotic network, whose recurrent synapses learn."""

    rule_name = "supralinear"
    equation = "Δw = clip(rate × |B| × (R − B) × e), at a trial's end"
    options_class = rule.Supralinear
    own_variables = ("fluctuation", "traces")

    def assemble(
        self, options: Any, network: dict[str, Any], learner: dict[str, Any], motors: int
    ) -> Brain:
        shape = network["weights"].shape
        records = make_record(network), make_record(learner | rule.new_learner(*shape))
        return Brain(*records, chaotic.new_activity(*shape), chaotic.respond, rule.adapt, silence)

    def rule_constants(self, options: rule.Supralinear) -> dict[str, Any]:
        return options.as_fields()

    def index_ranges(self) -> dict[str, tuple[Any, Any]]:
        rows = chaotic.ROWS_AT_ONCE
        return {"learner.kinds": (0, rule.MAX_KINDS), "learner.pending": (0, rows - 1)}

    @property
    def equations(self) -> list[str]:
        over = "this kind of trial" if self.settings["baseline"] == "kind" else "all trials"
        return [self.equation, "e ← e + (pre × (x − x̄))³", f"B = the recent return of {over}"]

    def diagnose(self) -> list[str]:
        findings, warm_up = super().diagnose(), self.settings["warm_up"]
        if 0 < self.learner.trials <= warm_up:
            findings.append(f"No weight changes in the first {warm_up:,} trials (warm_up).")
        if self.learner.kinds == rule.MAX_KINDS:
            findings.append(
                f"The trials are of {rule.MAX_KINDS} kinds or more, too many for a baseline each."
            )
        return findings
