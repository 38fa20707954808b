from collections.abc import Callable
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from spanjudge.judges.rules.expressions import AnswerPattern, Condition
from spanjudge.judges.selectors import JUDGE_NAME, AgentSelector, Pattern

_FORMS = (
    ("call", "after"),
    ("call", "at_most"),
    ("call", "at_most", "per"),
    ("never",),
    ("answer_matches", "needs"),
    ("call", "require"),
)


def _compiles(compile_: Callable[[str], object]) -> AfterValidator:
    def check(text: str) -> str:
        compile_(text)
        return text

    return AfterValidator(check)


class Rule(AgentSelector, frozen=True):
    name: str = Field(pattern=JUDGE_NAME)
    """The judge's name in verdicts and metrics."""
    call: Pattern | None = None
    """The tool that `after`, `at_most` or `require` is about."""
    after: Pattern | None = None
    """A call of this tool must have succeeded first."""
    at_most: int | None = Field(None, ge=1)
    """How often the tool may be called in a conversation."""
    per: Pattern | None = None
    """Count `at_most` for each value of this argument."""
    require: Annotated[str, Field(min_length=1), _compiles(Condition)] | None = None
    """A CEL condition on `arguments`, `result` and `tool`, which each call must meet. It needs the extra `cel`."""
    never: Pattern | None = None
    """A tool that must not be called."""
    answer_matches: Annotated[str, Field(min_length=1), _compiles(AnswerPattern)] | None = None
    """An RE2 pattern. An answer that holds it `needs` a call."""
    needs: Pattern | None = None
    """A call of this tool must have succeeded in the conversation."""
    page_at_once: bool = False
    """One fail pages."""

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        given = {key for form in _FORMS for key in form if getattr(self, key) is not None}
        if given not in map(set, _FORMS):
            raise ValueError(
                "a rule has one of these forms: `call` with `after`; `call` with `at_most`, and perhaps `per`; "
                "`call` with `require`; `never`; `answer_matches` with `needs`"
            )
        return self

    @property
    def tools(self) -> list[str]:
        """Its patterns for tools' names."""
        return [pattern for pattern in (self.call, self.after, self.never, self.needs) if pattern]
