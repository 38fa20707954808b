import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field


def _regular_expression(pattern: str) -> str:
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    if compiled.match(""):
        raise ValueError("the pattern matches empty text")
    return pattern


class RedactionSettings(BaseModel, extra="forbid", frozen=True):
    enabled: bool = True
    """Replace keys, tokens, e-mail addresses, card and phone numbers before a model, the store or an export.
    When off, real credentials are still replaced."""
    patterns: list[Annotated[str, AfterValidator(_regular_expression)]] = Field([], max_length=100)
    """Regular expressions (Python's syntax) for more text to replace. They run on text that others write, so
    avoid nested repeats such as `(a+)+`."""
