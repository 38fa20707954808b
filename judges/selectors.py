"""How a setting names a judge, and the agents and tools that it is for."""

from fnmatch import fnmatchcase
from typing import Annotated

from pydantic import BaseModel, Field

Pattern = Annotated[str, Field(min_length=1)]
JUDGE_NAME = r"^[a-z][a-z0-9_]{0,62}$"


def fits(value: str | None, pattern: str | None) -> bool:
    return pattern is None or (value is not None and fnmatchcase(value, pattern))


class AgentSelector(BaseModel, extra="forbid", frozen=True):
    service: Pattern | None = None
    """Only this service. `*` and `?` are wildcards, here and below."""
    environment: Pattern | None = None
    """Only this environment."""
    agent: Pattern | None = None
    """Only this agent."""

    def selects_agent(self, service: str, environment: str, agent: str) -> bool:
        return fits(agent, self.agent) and fits(service, self.service) and fits(environment, self.environment)
