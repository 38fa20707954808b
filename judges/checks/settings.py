from pydantic import BaseModel, Field, field_validator

from spanjudge.judges.checks.phrases import phrasebook


class CheckSettings(BaseModel, extra="forbid", frozen=True):
    loop_repeats: int = Field(3, ge=2, le=100)
    """How many times in a row a call, or a cycle of calls, must get the same result for `tool_loop` to fail."""
    side_effects: dict[str, bool] = {}
    """Whether a tool changes anything, as in `{"sync_*": true}`, where its MCP annotation or its name would mislead.
    The first pattern that fits counts."""
    phrases: dict[str, dict[str, list[str]]] = {}
    """More phrases for the checks that read wording, by language and list, as in
    `{en: {refusal: [above my pay grade]}}`."""

    @field_validator("phrases")
    @classmethod
    def _can_be_used(cls, phrases: dict[str, dict[str, list[str]]]) -> dict[str, dict[str, list[str]]]:
        phrasebook(phrases)
        return phrases
