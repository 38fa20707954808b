from pathlib import Path
from typing import Literal

from pydantic import BaseModel

Order = Literal["exact", "in_order", "any_order"]


class ReferenceSettings(BaseModel, extra="forbid", frozen=True):
    file: Path | None = None
    """Cases with known outcomes (JSON Lines, YAML or CSV), matched to turns by case id or by user input."""
    trajectory: Order = "exact"
    """What `tool_trajectory` asks of the calls. `in_order` and `any_order` allow extra ones."""
    tool_catalog: Path | None = None
    """The definition of every tool that could be retrieved, from which `tool_retrieval` counts the tokens saved."""
