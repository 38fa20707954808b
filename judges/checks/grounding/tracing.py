"""Holds the claims of one answer, or of one call, against the evidence: the cheapest way first."""

from collections.abc import Iterable
from datetime import date
from functools import cached_property

from spanjudge.collectors.turn import Turn
from spanjudge.judges.checks.grounding import amounts, identifiers, moments
from spanjudge.judges.checks.grounding.claims import Claim, needs_source
from spanjudge.judges.checks.grounding.evidence import Evidence, TooLarge, words_of
from spanjudge.judges.checks.grounding.values import Day, Identifier, Number, Time

MAX_CLAIMS = 20_000
MAX_LOOKED_UP = 1_000
MAX_WORKED_OUT = 60
"""For each turn. The three steps cost about 5 µs, 50 µs and 1 ms a value."""

_EPOCH = date(1970, 1, 1).toordinal()


class Tracer:
    def __init__(self, turn: Turn, evidence: Evidence) -> None:
        self._turn = turn
        self._evidence = evidence
        self._seen = self._looked_up = self._worked_out = 0
        self.traced = 0

    def trace(self, claims: Iterable[Claim]) -> list[Claim]:
        """The claims that have no source. Raises `TooLarge`."""
        numbers: list[Number] = []
        doubtful: dict[str, Claim] = {}
        for claim in claims:
            self._seen += 1
            if self._seen > MAX_CLAIMS:
                raise TooLarge
            if self._is_verbatim(claim):
                self.traced += 1
            elif claim.quote in doubtful:
                continue
            elif needs_source(claim):
                if not self._is_stated(claim):
                    doubtful[claim.quote] = claim
                    continue
                self.traced += 1
            if isinstance(claim.value, Number):
                numbers.append(claim.value)
        if not doubtful:
            return []
        # A second round, as a total may come before the subtotals that it is made of.
        left = [claim for claim in doubtful.values() if not self._is_derived(claim, numbers)]
        if 0 < len(left) < len(doubtful):
            left = [claim for claim in left if not self._is_derived(claim, numbers)]
        left = [claim for claim in left if claim.quote.lower().encode(errors="replace") not in self._tool_words]
        self.traced += len(doubtful) - len(left)
        return left

    def _is_verbatim(self, claim: Claim) -> bool:
        if isinstance(claim.value, Number) and claim.value.unit == "money" and claim.value.readings[0].step == 1:
            return False  # It may be a number of cents.
        return claim.value.end - claim.value.start > 2 and self._evidence.has_word(claim.quote)

    def _is_stated(self, claim: Claim) -> bool:
        self._looked_up += 1
        if self._looked_up > MAX_LOOKED_UP:
            raise TooLarge
        match value := claim.value:
            case Identifier():
                return identifiers.is_traced(claim, value, self._evidence.index())
            case Number():
                return amounts.is_stated(claim, value, self._evidence.index())
            case Day():
                return moments.is_stated_day(value, self._evidence.index())
            case Time():
                return not self._evidence.index().times.keys().isdisjoint(value.readings)

    def _is_derived(self, claim: Claim, numbers: list[Number]) -> bool:
        self._worked_out += 1
        if self._worked_out > MAX_WORKED_OUT:
            raise TooLarge
        index = self._evidence.index()
        match value := claim.value:
            case Number() if amounts.is_worked_out(claim, value, index, numbers, self._today):
                numbers.append(value)
                return True
            case Day():
                return moments.is_derived_day(claim, value, index, numbers, self._asked, self._today)
            case Time():
                return moments.is_derived_time(claim, value, index, numbers)
        return False

    @property
    def _today(self) -> int | None:
        return _EPOCH + self._turn.start_ns // (86_400 * 10**9) if 0 < self._turn.start_ns < 2**64 else None

    @cached_property
    def _asked(self) -> str:
        said = [message.text for message in self._turn.history if message.role == "user"][-3:]
        return "\n".join(text[-2000:] for text in (*said, self._turn.user_input or "")).lower()

    @cached_property
    def _tool_words(self) -> set[bytes]:
        """The model was shown the definitions too, with their defaults and choices."""
        return set(words_of(self._turn.tools))
