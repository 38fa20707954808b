"""Which judges run, and what they are told to overlook."""

from fnmatch import fnmatchcase
from typing import Annotated, Self

from pydantic import BaseModel, Field, model_validator

from spanjudge.collectors.turn import Turn
from spanjudge.judges.checks.settings import CheckSettings
from spanjudge.judges.model.settings import Rubric
from spanjudge.judges.reference.settings import ReferenceSettings
from spanjudge.judges.verdict import Fault

Pattern = Annotated[str, Field(min_length=1)]


def fits(value: str | None, pattern: str | None) -> bool:
    return pattern is None or (value is not None and fnmatchcase(value, pattern))


class AgentSelector(BaseModel, extra="forbid", frozen=True, use_attribute_docstrings=True):
    service: Pattern | None = None
    """Only this service. `*` and `?` are wildcards, here and below."""
    environment: Pattern | None = None
    """Only this environment."""
    agent: Pattern | None = None
    """Only this agent."""

    def selects_agent(self, service: str, environment: str, agent: str) -> bool:
        return fits(agent, self.agent) and fits(service, self.service) and fits(environment, self.environment)


class Exemption(AgentSelector, frozen=True):
    judge: str
    """The judge to quiet."""
    tool: Pattern | None = None
    """Overlook faults of this tool. With neither tool nor field, the judge skips the selected agents."""
    field: Pattern | None = None
    """Overlook faults of this argument or result field."""

    @model_validator(mode="after")
    def _exempts_something(self) -> Self:
        if not (self.service or self.environment or self.agent or self.tool or self.field):
            raise ValueError(
                "name a tool, field, agent, service or environment; to stop a judge, list it under `disabled`"
            )
        return self

    def covers_turn(self, turn: Turn) -> bool:
        return self.selects_agent(turn.service, turn.environment, turn.agent)

    def covers_fault(self, fault: Fault) -> bool:
        return fits(fault.tool, self.tool) and fits(fault.field, self.field)


class JudgeSettings(BaseModel, extra="forbid", frozen=True, use_attribute_docstrings=True):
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
    rubrics: list[Rubric] = []
    """Your own questions for the model, each a judge."""
    checks: CheckSettings = CheckSettings()
    references: ReferenceSettings = ReferenceSettings()
