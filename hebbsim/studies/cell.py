"""One agent in one env under one set of changes, as plain data that is kept with its results."""

from dataclasses import dataclass
from typing import Any

from hebbsim.changes import Change


@dataclass(frozen=True)
class Cell:
    env: str
    changes: str
    agent: str
    """These three are labels."""
    grid: dict[str, Any]
    key: str
    """A hash of `made_of`. Runs are stored under it, so old ones cannot pass for new."""
    dt: float
    tracked: bool
    """Whether it is scored by tracking. If not, it is scored by return."""
    competent: float | None
    """The score that is competent here, if the study or the env's registration names one."""
    made_of: dict[str, Any]
    """Everything on which its scores depend, but for the seed."""

    @property
    def panel(self) -> tuple[str, str]:
        """What the cells that can be compared with this one have in common."""
        return self.env, self.changes

    @property
    def panel_title(self) -> str:
        return f"{self.env}, {self.changes}" if self.changes else self.env

    @property
    def title(self) -> str:
        return f"{self.agent} on {self.panel_title}"

    @property
    def steps(self) -> list[int]:
        return list(self.made_of["checkpoints"])

    @property
    def events(self) -> dict[int, str]:
        """What happens in mid-life, by step. Changes at birth are part of the task."""
        kinds: dict[int, list[str]] = {}
        for change in map(Change.parse, self.made_of["changes"]):
            if change.at:
                kinds.setdefault(int(change.at), []).append(change.kind)
        return {step: ", ".join(names) for step, names in kinds.items()}

    def difference_from(self, earlier: "Cell") -> str:
        """The first thing in which it differs, in a word or two."""
        for part in ("files", "packages", "settings", "env_settings", *self.made_of):
            now, then = self.made_of[part], earlier.made_of.get(part)
            if now != then:
                if not (isinstance(now, dict) and isinstance(then, dict)):
                    return part
                return str(next(k for k in now | then if now.get(k, ...) != then.get(k, ...)))
        return "nothing"
