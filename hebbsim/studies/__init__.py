"""Studies: many lives, over envs, agents, settings, changes and seeds, and what they show."""

from hebbsim.studies.curves import Curves
from hebbsim.studies.presets import read_preset
from hebbsim.studies.results import Results
from hebbsim.studies.running import compare
from hebbsim.studies.study import Study
from hebbsim.studies.tuning import Tuned, tune

__all__ = ["Curves", "Results", "Study", "Tuned", "compare", "read_preset", "tune"]
