"""Holds the claims of one answer, or of one call, against the evidence: the cheapest way first."""

from collections.abc import Iterable, Iterator
from datetime import date
from functools import cached_property, partial
from itertools import islice

from spanjudge.collectors.turn import ToolCall, Turn
from spanjudge.judges.checks.grounding import amounts, identifiers, moments, schedules, spellings
from spanjudge.judges.checks.grounding.asides import is_aside
from spanjudge.judges.checks.grounding.claims import Claim, checked_arguments, claims_in, needs_source
from spanjudge.judges.checks.grounding.evidence import LITTLE, Budget, Evidence, stands_in
from spanjudge.judges.checks.grounding.index import Index
from spanjudge.judges.checks.grounding.passages import Source, TooLarge, encoded
from spanjudge.judges.checks.grounding.values import Day, Identifier, Number, Time
from spanjudge.judges.checks.history import said_by_user

OPERANDS = 48_000
"""How many bytes of the newest evidence a value may have been worked out from."""
COST_OF_CLAIM = 25

_EPOCH = date(1970, 1, 1).toordinal()


class Tracer:
    def __init__(self, turn: Turn, sources: list[Source]) -> None:
        self._turn = turn
        self._budget = Budget(50_000)
        self._deriving = Budget(35_000)
        """Apart, so that a turn that was hard to search can still fail."""
        self.evidence = self._from_others = Evidence(sources, self._budget)
        if turn.history and any(source.role == "assistant" for source in sources):
            self._from_others = Evidence([source for source in sources if source.role != "assistant"], self._budget)
        self.traced = 0

    def show(self, sources: list[Source]) -> None:
        self.evidence.sources += sources
        if self._from_others is not self.evidence:
            self._from_others.sources += sources

    def unfound_in(self, index: int, call: ToolCall) -> list[Iterator[Claim]]:
        """The claims of each argument that does not stand in the evidence just as it is."""
        unfound = []
        for steps, text, role in checked_arguments(call):
            self._budget.check(COST_OF_CLAIM)
            if len(text) <= 2 or not self._from_others.has_verbatim(text):
                unfound.append(claims_in(text, steps, index, role))
            elif role == "id" and len(text) > 4:
                self.traced += 1
            else:
                self.traced += any(map(needs_source, islice(claims_in(text, steps, index, role), 20)))
        return unfound

    def trace(self, claims: Iterable[Claim]) -> Iterator[Claim]:
        """The claims that have no source. Then raises `TooLarge` if some were left unread."""
        accepted: list[Claim] = []
        doubtful: dict[str, list[Claim]] = {}
        traced_before, unread = self.traced, None
        try:
            for claim in claims:
                self._budget.check(COST_OF_CLAIM)
                if claim.quote in doubtful:
                    doubtful[claim.quote].append(claim)
                elif not needs_source(claim):
                    accepted.append(claim)
                elif self._is_verbatim(claim) or self._is_stated(claim):
                    self.traced += 1
                    accepted.append(claim)
                else:
                    doubtful[claim.quote] = [claim]
        except TooLarge as error:
            unread = error
        if doubtful:
            numbers = [claim.value for claim in accepted if isinstance(claim.value, Number)]
            yield from self._unexplained(doubtful.values(), numbers, self.traced > traced_before)
        if len(times := [claim for claim in accepted if isinstance(claim.value, Time) and claim.call is None]) > 1:
            yield from schedules.on_the_wrong_day(times, self.evidence.latest_passages(OPERANDS))
        if unread:
            raise unread

    def _unexplained(self, doubtful: Iterable[list[Claim]], numbers: list[Number], reports: bool) -> Iterator[Claim]:
        """Each value is judged where it is first written. Once explained, it may explain others."""
        left: list[tuple[Claim, int]] = []
        try:
            for first, *repeats in doubtful:
                self._deriving.check()
                is_derived = self._is_derived(first, numbers)
                self.traced += is_derived
                if is_derived or self._is_aside(first, numbers, reports):
                    numbers += (claim.value for claim in (first, *repeats) if isinstance(claim.value, Number))
                else:
                    left.append((first, len(numbers)))
        finally:
            # Once more, as a total may come before the subtotals that it is made of.
            yield from (claim for claim, known in left if known == len(numbers) or not self._is_derived(claim, numbers))

    def _evidence_for(self, claim: Claim) -> Evidence:
        """To repeat its own words is no new fault, but to act on an id that only it has ever said is."""
        is_used = claim.call is not None and (claim.is_id or isinstance(claim.value, Identifier))
        return self._from_others if is_used else self.evidence

    def _is_verbatim(self, claim: Claim) -> bool:
        value, quote, has_verbatim = claim.value, claim.quote, self._evidence_for(claim).has_verbatim
        day = value.readings[0] if isinstance(value, Day) else None
        if day and day.year and has_verbatim(f"{day.year}-{day.month:02}-{day.day:02}"):
            return True
        if not isinstance(value, Number):
            return len(quote) > 2 and has_verbatim(quote)
        amount, step = value.readings[0]
        if value.unit == "money" and step == 1:
            return False  # It may be a number of cents.
        if len(quote) > 1 and has_verbatim(quote):
            return True
        # As a program writes it: `1249.5` for `1,249.50`. Whole money is left to the same doubt as above.
        plain = f"{amount:.15g}"
        is_whole_money = value.unit == "money" and amount % 1 == 0
        return len(plain) > 2 and plain != quote and not (is_whole_money or claim.is_id) and has_verbatim(plain)

    def _is_stated(self, claim: Claim) -> bool:
        return self._evidence_for(claim).search(partial(_spellings, claim), partial(self._is_in, claim))

    def _is_in(self, claim: Claim, index: Index) -> bool:
        self._budget.spend(20 + index.size / 10)
        match value := claim.value:
            case Identifier():
                return identifiers.is_traced(claim, value, index)
            case Number():
                return amounts.is_stated(claim, value, index)
            case Day():
                return moments.is_stated_day(value, index)
            case Time():
                return not index.times.keys().isdisjoint(value.readings)

    def _is_derived(self, claim: Claim, numbers: list[Number]) -> bool:
        # The model was shown the tools too, with their defaults and choices.
        if stands_in(self._definitions, claim.quote.encode(errors="replace")):
            return True
        index = self._evidence_for(claim).latest(LITTLE if isinstance(claim.value, Identifier) else OPERANDS)
        self._deriving.spend(
            300 + (4 if isinstance(claim.value, Number) else 1) * min(index.size, amounts.MOST_FIGURES)
        )
        match value := claim.value:
            case _ if self._is_in(claim, index):  # In a spelling that no search finds, such as words.
                return True
            case Number():
                return amounts.is_worked_out(claim, value, index, numbers, self._asked, self._today)
            case Day():
                return moments.is_derived_day(claim, value, index, numbers, self._asked, self._today)
            case Time():
                return moments.is_derived_time(claim, value, index, numbers, self._asked)
        return False

    def _is_aside(self, claim: Claim, numbers: list[Number], reports: bool) -> bool:
        if claim.call is not None or not isinstance(claim.value, Number):
            return False
        topic = " ".join([self._asked, *{call.name for call in self._turn.tool_calls}])
        return is_aside(claim, claim.value, self.evidence.latest(OPERANDS), numbers, topic, reports)

    @property
    def _today(self) -> int | None:
        return _EPOCH + self._turn.start_ns // (86_400 * 10**9) if 0 < self._turn.start_ns < 2**64 else None

    @cached_property
    def _asked(self) -> str:
        return "\n".join([text[-2000:] for text in said_by_user(self._turn)[-4:]]).lower()

    @cached_property
    def _definitions(self) -> bytes:
        return encoded(self._turn.tools)


def _spellings(claim: Claim) -> str:
    match value := claim.value:
        case Number() if not (claim.is_id or identifiers.is_masked(claim)):
            return spellings.of_numbers(amounts.ranges_of(claim, value))
        case Day():
            return spellings.of_day(value)
        case Time():
            return spellings.of_time(value)
    return spellings.of_identifier(value.text if isinstance(value, Identifier) else claim.quote)
