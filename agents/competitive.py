"""An agent that sorts a chaotic network's states, and learns what to do in each."""

from typing import Any

from hebbsim.compiled.record import make_record
from hebbsim.life import Brain

from . import chaotic_network as chaotic
from . import competitive_rule as rule
from .network import silence
from .trials import TrialAgent


class CompetitiveAgent(TrialAgent):
    """For tasks in trials: cells compete for a fixed chaotic network's states; the winner acts."""

    rule_name = "competitive"
    equation = "Δw = rate × M × e, at a trial's end"
    options_class = rule.Competition
    fixed_at_birth = ("cells",)
    own_variables = ("winner", "cells_taken", "cell_weights", "readout", "readout_traces")

    def assemble(
        self, options: Any, network: dict[str, Any], learner: dict[str, Any], motors: int
    ) -> Brain:
        activity = chaotic.new_activity(*network["weights"].shape)
        return Brain(
            policy=make_record(rule.with_cells(options, network, motors)),
            learner=make_record(learner | rule.new_learner(options.cells, motors)),
            activity=activity | rule.new_activity(options.cells),
            respond=rule.respond,
            adapt=rule.adapt,
            silence=silence,
        )

    def rule_constants(self, options: rule.Competition) -> dict[str, Any]:
        return rule.constants(options, self.dt)

    def index_ranges(self) -> dict[str, tuple[Any, Any]]:
        return {"policy.cells_taken": (0, self.settings["cells"])}

    @property
    def equations(self) -> list[str]:
        return [
            self.equation,
            "e = trace of (winner × kick)",
            "M = (R − critic) / mean |R − critic|",
            "Δv = cell_rate × winner × (pre − v)",
        ]

    def diagnose(self) -> list[str]:
        findings, cells = super().diagnose(), self.settings["cells"]
        if self.network.cells_taken == cells:
            findings.append(
                f"All {cells} competitive cells are taken, so new states share cells with old "
                "ones. Raise cells or vigilance."
            )
        return findings
