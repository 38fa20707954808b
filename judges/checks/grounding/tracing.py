"""Holds the claims of one answer, or of one call, against the evidence: the cheapest way first."""

from collections.abc import Iterable
from datetime import date
from functools import cached_property
from itertools import chain

from spanjudge.collectors.turn import ToolCall, Turn
from spanjudge.judges.checks.grounding import amounts, identifiers, moments, schedules
from spanjudge.judges.checks.grounding.claims import Claim, checked_arguments, in_argument, needs_source
from spanjudge.judges.checks.grounding.evidence import Evidence, encoded, stands_in
from spanjudge.judges.checks.grounding.values import Day, Identifier, Number, Time

# One turn may take about a second. The costs are rough, and in proportion to time.
BUDGET = 1_500_000
COST_OF_READING = 30
COST_OF_LOOKING_UP = 100
COST_OF_DERIVING = 15_000

_EPOCH = date(1970, 1, 1).toordinal()


class Tracer:
    def __init__(self, turn: Turn, evidence: Evidence) -> None:
        self._turn = turn
        self._evidence = evidence
        self._budget = BUDGET
        self.traced = 0

    @property
    def exhausted(self) -> bool:
        """Some claims were left unread."""
        return self._budget < 0

    def trace_call(self, index: int, call: ToolCall) -> list[Claim]:
        unfound = []
        for steps, text, role in checked_arguments(call):
            if len(text) > 2 and self._has_verbatim(text):
                self.traced += 1
            else:
                unfound.append(in_argument(index, steps, text, role))
        return self.trace(chain.from_iterable(unfound)) if unfound else []

    def trace(self, claims: Iterable[Claim]) -> list[Claim]:
        """The claims that have no source. Raises `TooLarge`."""
        numbers: list[Number] = []
        times: list[Claim] = []
        doubtful: dict[str, Claim] = {}
        for claim in claims:
            self._budget -= COST_OF_READING
            if self._budget < 0:
                break
            if self._is_verbatim(claim):
                self.traced += 1
            elif claim.quote in doubtful:
                continue
            elif needs_source(claim):
                if not self._is_stated(claim):
                    self._budget -= COST_OF_DERIVING + 2 * self._evidence.size
                    doubtful[claim.quote] = claim
                    continue
                self.traced += 1
            if isinstance(claim.value, Number):
                numbers.append(claim.value)
            elif isinstance(claim.value, Time) and claim.call is None:
                times.append(claim)
        left = self._underived(list(doubtful.values()), numbers) if doubtful else []
        return [*left, *schedules.on_the_wrong_day(times, self._evidence.sources)] if times else left

    def _underived(self, doubtful: list[Claim], numbers: list[Number]) -> list[Claim]:
        left = [claim for claim in doubtful if not self._is_derived(claim, numbers)]
        # A second round, as a total may come before the subtotals that it is made of.
        if 0 < len(left) < len(doubtful):
            left = [claim for claim in left if not self._is_derived(claim, numbers)]
        left = [claim for claim in left if not self._is_in_definitions(claim)]
        self.traced += len(doubtful) - len(left)
        return left

    def _is_verbatim(self, claim: Claim) -> bool:
        value, quote = claim.value, claim.quote
        if not isinstance(value, Number):
            return len(quote) > 2 and self._has_verbatim(quote)
        amount, step = value.readings[0]
        if value.unit == "money" and step == 1:
            return False  # It may be a number of cents.
        if len(quote) > 2 and self._has_verbatim(quote):
            return True
        # As a program writes it: `1249.5` for `1,249.50`. Whole money is left to the same doubt as above.
        plain = f"{amount:.15g}"
        is_whole_money = value.unit == "money" and amount % 1 == 0
        return len(plain) > 2 and plain != quote and not (is_whole_money or claim.is_id) and self._has_verbatim(plain)

    def _has_verbatim(self, text: str) -> bool:
        self._budget -= self._evidence.kilobytes
        return self._budget >= 0 and self._evidence.has_verbatim(text)

    def _is_stated(self, claim: Claim) -> bool:
        self._budget -= COST_OF_LOOKING_UP + self._evidence.size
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

    def _is_in_definitions(self, claim: Claim) -> bool:
        """The model was shown the tools too, with their defaults and choices."""
        return stands_in(self._definitions, claim.quote.encode(errors="replace"))

    @property
    def _today(self) -> int | None:
        return _EPOCH + self._turn.start_ns // (86_400 * 10**9) if 0 < self._turn.start_ns < 2**64 else None

    @cached_property
    def _asked(self) -> str:
        said = [message.text for message in self._turn.history if message.role == "user"][-3:]
        return "\n".join(text[-2000:] for text in (*said, self._turn.user_input or "")).lower()

    @cached_property
    def _definitions(self) -> bytes:
        return encoded(self._turn.tools)
