"""Does the answer say that the agent did something that no call could have done?"""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any

import msgspec

from spanjudge.collectors.turn import Gap, ToolCall, Turn
from spanjudge.judges.checks.abstaining import EVIDENCE_MISSING, NO_RESULTS, TOO_LARGE, loss
from spanjudge.judges.checks.history import earlier_calls, said_by_user
from spanjudge.judges.checks.phrases import Phrasebook, Reading, Sentence
from spanjudge.judges.checks.phrases.language import ACTIONS, Language
from spanjudge.judges.checks.phrases.text import plain
from spanjudge.judges.checks.phrases.verdicts import fault_in, nothing_found, read_answer
from spanjudge.judges.checks.side_effects import Effect, SideEffects, effect_by_name, name_words
from spanjudge.judges.checks.tool_errors import State, outcome_of, worked
from spanjudge.judges.checks.wording import capped
from spanjudge.judges.protocol import Traits
from spanjudge.judges.verdict import Fault, Verdict

_DONE_BY = {
    "cancel": {"cancel", "update"},
    "refund": {"refund", "pay"},
    "pay": {"pay", "refund", "book"},
    "send": {"send", "pay", "refund", "escalate"},
    "book": {"book", "create", "update", "pay"},
    "escalate": {"escalate", "send", "create", "update"},
    "create": {"create", "book", "update", "pay", "refund", "escalate"},
    "update": set(ACTIONS) - {"send"},
    "other": set(ACTIONS),
}
"""For each action, what a tool that could do it may be named for: an order can be cancelled by `update_order`."""
_FOLLOWS_FROM = {"send": set(ACTIONS), "refund": {"cancel", "update"}, "pay": {"update"}}
"""What a system does by itself after another action: it sends a confirmation, or settles a difference in price."""
_ASKED_AS = {
    "refund": ("cancel",),
    "send": ("update",),
    "book": ("create",),
    "create": ("book", "escalate"),
    "escalate": ("create",),
}
_NOTES = frozenset(("note", "comment", "memo"))
_MAY_BE_TEXT = ("create", "update")
_FORMS = {action: (f"do_{action}", f"did_{action}") for action in ACTIONS}
_PAST_FORMS = frozenset(("done", *(f"did_{action}" for action in ACTIONS)))
_PRESENT_FORMS = frozenset(f"do_{action}" for action in ACTIONS)
_ALL_FORMS = _PAST_FORMS | _PRESENT_FORMS
_CLAIM_FRAMES = frozenset(("claim", "outcome"))
_MOST_CLAIMS = 10
_MOST_EVIDENCE = 100_000
_KEY = re.compile(r'"\w{1,60}":(?!true)')


class _Claim(msgspec.Struct, gc=False):
    sentence: Sentence
    action: str
    own: bool
    """ "I have cancelled it", as against "it has been cancelled"."""


class ActionClaims:
    name = "action_claims"
    traits = Traits(symptom="says it has done what it has not", only_when_named=True)

    def __init__(self, book: Phrasebook, effects: SideEffects) -> None:
        self._book, self._effects = book, effects
        self.version = book.version("1")

    def judge(self, turn: Turn) -> Verdict:
        if isinstance(reading := read_answer(turn, self._book), Verdict):
            return reading
        answer, claims = turn.answer or "", _claims(reading)
        if not claims:
            return nothing_found("The answer claims no action", answer)
        talk = _Conversation(turn, self._book, self._effects)
        unsupported = [claim for claim in claims if not talk.supports(claim) and talk.is_about_an_act(claim)]
        if not unsupported:
            return nothing_found("Each action that the answer claims has a call that could have done it", answer)
        return talk.doubt(unsupported) or Verdict.failed(capped([talk.fault(claim) for claim in unsupported]))


def _may_claim(reading: Reading) -> bool:
    """Spares most answers a reading by sentence."""
    if reading.found.isdisjoint(_ALL_FORMS):
        return False
    return not reading.found.isdisjoint(_PAST_FORMS) or any(
        language.find_about(action, reading.words) & _CLAIM_FRAMES
        for action in _actions_in(reading.found)
        for language in reading.languages
    )


def _actions_in(found: frozenset[str]) -> set[str]:
    """Those whose verbs were found in the present tense."""
    return {verb.removeprefix("do_") for verb in found & _PRESENT_FORMS}


def _claims(reading: Reading) -> list[_Claim]:
    claims: list[_Claim] = []
    for sentence in reading.statements if _may_claim(reading) else ():
        if "in_answer" in sentence.found:
            continue
        for action, forms in _FORMS.items():
            if not sentence.found.isdisjoint(forms):
                frames = sentence.language.find_about(action, sentence.words)
                if "no_claim" not in frames and ("claim" in frames or ("outcome" in frames and "report" not in frames)):
                    claims.append(_Claim(sentence, action, "claim" in frames))
        if "done" in sentence.found and "in_answer" not in reading.found:
            claims.append(_Claim(sentence, "other", own=False))
    return claims[:_MOST_CLAIMS]


class _Call(msgspec.Struct, gc=False):
    call: ToolCall
    position: int | None
    """Among the turn's own calls."""
    tool: str
    effect: Effect
    named_for: frozenset[str]


@lru_cache(4096)
def _named_for(tool: str, book: Phrasebook) -> frozenset[str]:
    """The actions in a tool's name. One with no verb, such as `booking_admin`, does not tell."""
    if effect_by_name(tool) is not Effect.WRITES:
        return frozenset()
    return frozenset(_actions_in(book.english.find(plain(" ".join(name_words(tool))))) - {"other"})


class _Mentions:
    """The phrases in some values, which are read only when a claim needs them."""

    def __init__(self, values: Iterator[Any], book: Phrasebook) -> None:
        self._values, self._english = values, book.english
        self._found: dict[Language, frozenset[str]] = {}
        self.cut = False

    def found(self, claim: _Claim) -> frozenset[str]:
        languages = (self._english, claim.sentence.language)
        for language in languages:
            if language not in self._found:
                self._found[language] = language.find_verbs(self._words) if self._words else frozenset()
        return self._found[languages[0]] | self._found[languages[1]]

    @cached_property
    def _words(self) -> str:
        """Keys count only when true: `"cancelled": false` says nothing of the kind."""
        encoded = b""
        for value in self._values:
            encoded += msgspec.json.encode(value, enc_hook=str)[: _MOST_EVIDENCE + 1] + b" "
            if len(encoded) > _MOST_EVIDENCE:
                self.cut = True
                break
        text = encoded[:_MOST_EVIDENCE].decode(errors="ignore")
        return plain(_KEY.sub(" ", text).replace("\\n", " ").replace("_", " ")) if text else ""


class _Conversation:
    """What the calls so far, and the user's words, say about a claim."""

    def __init__(self, turn: Turn, book: Phrasebook, effects: SideEffects) -> None:
        self._turn, self._book, self._effects = turn, book, effects
        self._earlier = earlier_calls(turn)
        self._calls = [self._described(call, None) for call in self._earlier]
        self._calls += [self._described(call, position) for position, call in enumerate(turn.tool_calls)]
        self._shown = _Mentions(self._results(), book)
        self._written = _Mentions(self._writes(), book)

    def _described(self, call: ToolCall, position: int | None) -> _Call:
        action = self._effects.action(call, self._turn)
        return _Call(call, position, action.tool, action.effect, _named_for(action.tool[:200], self._book))

    def _results(self) -> Iterator[Any]:
        yield from (each.call.result for each in reversed(self._calls) if worked(each.call))
        yield from self._turn.context

    def _writes(self) -> Iterator[Any]:
        """A message or a note may speak of anything, so what it said does not count."""
        for each in reversed(self._calls):
            if each.effect is not Effect.READS and worked(each.call):
                is_words = "send" in each.named_for or not _NOTES.isdisjoint(name_words(each.tool))
                yield each.call.result if is_words else [each.call.arguments, each.call.result]

    def supports(self, claim: _Claim) -> bool:
        if any(worked(each.call) for each in self._attempts(claim)):
            return True
        return not self._written.found(claim).isdisjoint(_FORMS[claim.action])

    def _attempts(self, claim: _Claim) -> Iterator[_Call]:
        return (each for each in reversed(self._calls) if self._could_do(each, claim))

    def _could_do(self, each: _Call, claim: _Claim) -> bool:
        if each.effect is Effect.READS:
            return False
        if each.effect is Effect.ANYTHING or not each.named_for or each.named_for & _DONE_BY[claim.action]:
            return True
        if not claim.own and not each.named_for.isdisjoint(_FOLLOWS_FROM.get(claim.action, ())):
            return True
        return claim.action in _MAY_BE_TEXT and any(
            f" {word} " in claim.sentence.words for word in name_words(each.tool)
        )

    def is_about_an_act(self, claim: _Claim) -> bool:
        """Not about text that the agent wrote, nor a report of how things stand."""
        sentence, action = claim.sentence, claim.action
        if "done" in sentence.found and action == "other":
            return self._was_asked_to_act()
        frames = sentence.language.find_about(action, sentence.words)
        if action in _MAY_BE_TEXT and "record" not in frames and not self._has_tool_for(action):
            return False
        if claim.own:
            return True
        asked = not self._asked.isdisjoint((action, *_ASKED_AS.get(action, ())))
        has_no_source = "record" in frames and not (self._calls or self._turn.context)
        return (asked or has_no_source or "emphasis" in frames) and not self._was_told(claim)

    def _was_told(self, claim: _Claim) -> bool:
        """By a tool, a document or the user, that this had been done."""
        by_user = _claims(self._book.read(self._turn.user_input or ""))
        told = self._shown.found(claim)
        return f"did_{claim.action}" in told or any(each.action == claim.action for each in by_user)

    def _was_asked_to_act(self) -> bool:
        return any(action not in _MAY_BE_TEXT or self._has_tool_for(action) for action in self._asked - {"other"})

    def _has_tool_for(self, action: str) -> bool:
        offered = (self._described(ToolCall(tool.name), None) for tool in self._turn.tools or ())
        return any(each.effect is Effect.WRITES and action in each.named_for for each in (*self._calls, *offered))

    @cached_property
    def _asked(self) -> set[str]:
        """The actions that the user has asked for lately."""
        asked = set()
        for text in said_by_user(self._turn)[-4:]:
            for sentence in self._book.read(text).sentences:
                if "asks_state" not in sentence.found:
                    asked |= _actions_in(sentence.found)
        return asked

    def doubt(self, claims: list[_Claim]) -> Verdict | None:
        """The abstention, if what would support these claims may just not have been recorded."""
        turn = self._turn
        if any(outcome_of(each.call).state is State.UNKNOWN for claim in claims for each in self._attempts(claim)):
            return Verdict.not_applicable(loss(turn, NO_RESULTS), "A call that could have done it has no outcome")
        if self._written.cut or (self._shown.cut and not any(claim.own for claim in claims)):
            return Verdict.not_applicable(TOO_LARGE, "The results are too long to tell whether one of them says so")
        said_before = not self._earlier and any(
            earlier.action == claim.action
            for message in turn.history[-6:]
            if message.role == "assistant"
            for earlier in _claims(self._book.read(message.text))
            for claim in claims
        )
        if said_before or not turn.evidence_whole or Gap.NO_ROOT in turn.gaps:
            return Verdict.not_applicable(loss(turn, EVIDENCE_MISSING), "The call that did it may not be in the spans")
        return None

    def fault(self, claim: _Claim) -> Fault:
        failed = next(self._attempts(claim), None)
        if failed is None:
            return fault_in(claim.sentence, "no_call", "No call did this, but the answer says")
        fault = fault_in(claim.sentence, "failed_call", f"{failed.tool} did not succeed, but the answer says")
        fault.call, fault.tool = failed.position, failed.tool
        return fault
