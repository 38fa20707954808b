"""What the checks that read wording have in common."""

from spanjudge.collectors.turn import Turn
from spanjudge.judges.checks.abstaining import loss
from spanjudge.judges.checks.phrases import Phrasebook, Reading, Sentence
from spanjudge.judges.checks.phrases.text import HEAD, TAIL
from spanjudge.judges.checks.wording import excerpt
from spanjudge.judges.verdict import Fault, Verdict


def other_language() -> Verdict:
    return Verdict.not_applicable("other_language", "There are no phrases for this language")


def read_answer(turn: Turn, book: Phrasebook) -> Reading | Verdict:
    """Or the abstention, if it can't be read."""
    if not turn.answer or turn.answer.isspace():
        return Verdict.not_applicable(loss(turn, "no_answer"), "There is no answer to read")
    reading = book.read(turn.answer)
    return reading if book.can_read(reading, turn.user_input) else other_language()


def nothing_found(reason: str, text: str) -> Verdict:
    if len(text) > HEAD + TAIL:
        reason += f", in the first {HEAD:,} and last {TAIL:,} characters"
    return Verdict.passed(reason)


def fault_in(sentence: Sentence, kind: str, lead: str, where: str = "claim") -> Fault:
    quote = excerpt(sentence.quote)
    return Fault(kind=kind, message=f"{lead}: {quote}", where=where, quote=quote.removesuffix("…"))
