"""Does the user correct the agent, repeat a request, complain of the agent, or ask for a person?"""

from spanjudge.collectors.turn import Message, Turn
from spanjudge.judges.checks.abstaining import loss
from spanjudge.judges.checks.phrases import Phrasebook, Reading
from spanjudge.judges.checks.phrases.verdicts import fault_in, nothing_found, other_language
from spanjudge.judges.checks.wording import excerpt
from spanjudge.judges.protocol import Traits
from spanjudge.judges.verdict import Fault, Verdict

_SIGNS = {
    "wants_person": "The user asks for a person",
    "complaint": "The user complains",
    "correction": "The user corrects the agent",
    "repetition": "The user has said it before",
}


class UserFrustration:
    name = "user_frustration"
    traits = Traits(symptom="frustrates its users", only_when_named=True)

    def __init__(self, book: Phrasebook) -> None:
        self._book = book
        self.version = book.version("1")

    def judge(self, turn: Turn) -> Verdict:
        if not turn.answers_user:
            return Verdict.not_applicable("no_user", "Another agent speaks with the user")
        if not turn.user_input:
            return Verdict.not_applicable(loss(turn, "no_user"), "There is no message from the user to read")
        reading = self._book.read(turn.user_input)
        if not self._book.can_read(reading, turn.answer):
            return other_language()
        signs = _signs(reading)
        if "wants_person" in signs and self._accepts(reading, turn):
            del signs["wants_person"]
        if faults := list(signs.values()) or self._repeated(turn.user_input, reading, turn.history):
            return Verdict.failed(faults)
        return nothing_found("The user shows no frustration with the agent", turn.user_input)

    def _accepts(self, reading: Reading, turn: Turn) -> bool:
        """The agent has just offered a person, and the user says yes."""
        last = turn.history[-1] if turn.history else None
        if last is None or last.role != "assistant" or "assent" not in reading.found:
            return False
        return "offers_person" in self._book.read(last.text).found

    def _repeated(self, text: str, reading: Reading, history: list[Message]) -> list[Fault]:
        """The user's last message once more. A reply, such as "yes, go ahead", may well fit two questions."""
        if not history or history[-1].role == "user" or not reading.found.isdisjoint(("reply", "pleasantry")):
            return []
        before = next((message.text for message in reversed(history) if message.role == "user"), "")
        if not 1 / 3 < len(before) / len(text) < 3:
            return []
        content = _content(reading.words, reading)
        if content != _content(self._book.read(before).words, reading) or not _is_request(content, reading):
            return []
        quote = excerpt(text)
        message = f"The user repeats a request: {quote}"
        return [Fault(kind="repetition", message=message, where="turn", quote=quote.removesuffix("…"))]


def _signs(reading: Reading) -> dict[str, Fault]:
    """The first of each kind."""
    faults: dict[str, Fault] = {}
    for sentence in () if reading.found.isdisjoint(_SIGNS) else reading.sentences:
        kind = next((kind for kind in _SIGNS if kind in sentence.found), None)
        if kind and kind not in faults and "no_frustration" not in sentence.found:
            faults[kind] = fault_in(sentence, kind, _SIGNS[kind], where="turn")
    return faults


def _content(words: str, reading: Reading) -> list[str]:
    """Without the words of courtesy and impatience, so that "Could you cancel it?" and "Just cancel it!" are equal."""
    if not reading.languages[0].spaced:
        words = " ".join(words)
    fillers = {"^", "$", ","}.union(*(language.fillers for language in reading.languages))
    return [word for word in words.split() if word not in fillers]


def _is_request(content: list[str], reading: Reading) -> bool:
    """A name or an address has no word of any language, and may rightly be given twice."""
    return len(content) > 1 and (reading.sure or bool(reading.found))
