"""How a rule finds its values, and how most rules are ruled out without being run."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar

import msgspec
import re2

LONG_TEXT = 2_000
WORTH_REMEMBERING = range(LONG_TEXT, 32_000)
LONGEST_LEAD = 500
"""No rule's match begins further than this before its sign."""

_BYTES = re2.Options()
_BYTES.encoding = re2.Options.Encoding.LATIN1
_T = TypeVar("_T")


@lru_cache(128)
def _findings(text: str) -> dict[object, list[Any]]:
    return {}


def _once(scan: Callable[[str], Iterable[_T]], text: str) -> Iterable[_T]:
    """A long result is read by `secret_leak`, to clear the verdicts, for redaction, and again in the next turn."""
    if len(text) not in WORTH_REMEMBERING:
        return scan(text)
    if scan not in (known := _findings(text)):
        known[scan] = list(scan(text))
    return known[scan]


@dataclass(frozen=True, slots=True)
class Rule:
    kind: str
    pattern: re.Pattern[str]
    sign: str = ""
    """Python's patterns are slow, so one runs only where RE2 finds this, whether the text is plain or in JSON."""
    accepts: Callable[[str], object] = bool
    parts: re.Pattern[str] | None = None
    """Finds the values inside a match that holds several."""

    @property
    def by_label(self) -> bool:
        """The value is the pattern's group `value`: known by the label before it, and not where it stands alone."""
        return self.kind != "REDACTED" and "value" in self.pattern.groupindex

    def spans(self, text: str) -> Iterable[tuple[int, int]]:
        # A rule without a sign may be made for one turn, and those would pile up beside a text that every turn has.
        return _once(self._search, text) if self.sign else self._search(text)

    def _search(self, text: str) -> Iterator[tuple[int, int]]:
        position, group = self._first_chance(text), "value" if self.by_label else 0
        while position < len(text) and (match := self.pattern.search(text, position)):
            start, end = match.span(group)
            position = max(end, start + 1)
            if self.parts:
                yield from (part.span(1) for part in self.parts.finditer(text, start, end))
            elif self.accepts(text[start:end]):
                yield start, end
            elif self.kind == "CARD":  # Four groups of digits that are no card may still overlap one.
                position = start + 1

    def _first_chance(self, text: str) -> int:
        if len(text) < LONG_TEXT or not self.sign:
            return 0
        encoded = text.encode(errors="replace")
        sign = re2.compile(self.sign.encode(), _BYTES).search(encoded)
        return max(0, len(encoded[: sign.start()].decode(errors="ignore")) - LONGEST_LEAD) if sign else len(text)


class Rules:
    """Tells in one pass which rules might match."""

    def __init__(self, *rules: Rule) -> None:
        self._rules = rules
        self._signs = re2.Set.SearchSet(_BYTES)
        for rule in rules:
            self._signs.Add(rule.sign or "^")
        self._signs.Compile()

    def likely(self, value: Any) -> list[Rule]:
        return list(_once(self._search, value)) if isinstance(value, str) else self._search(value)

    def _search(self, value: Any) -> list[Rule]:
        try:
            encoded = value.encode(errors="replace") if isinstance(value, str) else msgspec.json.encode(value)
        except (TypeError, ValueError, RecursionError):
            return list(self._rules)
        found = self._signs.Match(encoded)
        return [self._rules[index] for index in sorted(found)] if found else []
