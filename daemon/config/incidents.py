"""What the watcher slices traffic by, and its pace."""

from pydantic import BaseModel, Field


class IncidentSettings(BaseModel, extra="forbid", frozen=True, allow_inf_nan=False):
    by: list[str] = Field([], max_length=5)
    """Span or resource attributes to slice by, besides version and model, like `tenant.id`."""
    max_slices: int = Field(30, ge=2, le=1000)
    """The most values of one attribute that an agent is watched in: the busiest, and those that fail most."""
    warm_up_seconds: float = Field(1800.0, ge=0)
    """How long an agent, or a judge's new version, is only learnt from."""
    warm_up_turns: int = Field(200, ge=20)
    """How many turns an agent is only learnt from. Probes need 20."""
    step_seconds: float = Field(10.0, ge=0.1, le=60)
    """How often the judges are looked at. The waits for an incident to close are counted in these steps."""
    late_seconds: float = Field(900.0, gt=0)
    """A turn that arrives this long after it ended opens no incident."""
    new_normal_seconds: float = Field(86400.0, gt=0)
    """A change that has been a ticket for this long becomes the usual. A page takes seven times as long."""
