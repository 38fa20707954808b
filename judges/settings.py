"""Which judges run, and what they are told to overlook."""

from typing import Annotated

from pydantic import BaseModel, Field

from spanjudge.judges.checks.settings import CheckSettings
from spanjudge.judges.exemptions import Exemption
from spanjudge.judges.model.settings import Rubric
from spanjudge.judges.reference.settings import ReferenceSettings
from spanjudge.judges.rules.settings import Rule


class JudgeSettings(BaseModel, extra="forbid", frozen=True):
    sampled: list[str] = ["tool_output_utilization", "tool_selection"]
    """The model judges that run once a model is named. Your own rubrics run without being listed."""
    disabled: list[str] = []
    """Judges that don't run."""
    report_only: list[str] = []
    """Judges that are rated and shown, but never alert."""
    thresholds: dict[str, Annotated[float, Field(gt=0, le=1)]] = {}
    """The score at which a graded judge passes, by judge: 1 by default, and 0.8 for `answer_f1`."""
    exemptions: list[Exemption] = []
    """Known false alarms to overlook."""
    rules: list[Rule] = []
    """Your own policy, each rule a judge that needs no model."""
    rubrics: list[Rubric] = []
    """Your own questions for the model, each a judge."""
    checks: CheckSettings = CheckSettings()
    references: ReferenceSettings = ReferenceSettings()

    @property
    def active_rules(self) -> list[Rule]:
        return [rule for rule in self.rules if rule.name not in self.disabled]
