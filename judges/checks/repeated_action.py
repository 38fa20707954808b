"""Was something done twice that was asked for once?"""

import re
from itertools import count

import msgspec

from spanjudge.collectors.turn import Gap, ToolCall, Turn
from spanjudge.judges.checks.abstaining import NO_RESULTS, loss, no_calls, unless_spans_missing
from spanjudge.judges.checks.history import earlier_calls
from spanjudge.judges.checks.paths import canonical, leaves
from spanjudge.judges.checks.side_effects import Action, Effect, SideEffects, name_words
from spanjudge.judges.checks.tool_errors import State, all_unknown, outcome_of, worked
from spanjudge.judges.checks.wording import capped, excerpt
from spanjudge.judges.checks.words import vocabulary
from spanjudge.judges.protocol import Traits
from spanjudge.judges.verdict import Fault, Verdict

NO_ACTIONS = "no_actions"

_UNDOING = vocabulary(
    "cancel delete remove revoke undo revert reverse void clear reset disable deactivate suspend stop pause close off "
    "unassign unsubscribe unlock unblock unfreeze uninstall rollback restore"
)
_SETTING = vocabulary("set update edit modify change put patch write save replace move rename assign turn toggle apply")
_SEVERAL = re.compile(
    r"\b(?:twice|thrice|(?:\d+|two|three|four|five|several|few) times|(?:and|then) (?:\w+ ){0,3}again"
    r"|duplicate (?:it|th\w+|my)|veces|(?:zwei|drei)mal|(?:deux|trois) fois|vezes)\b|[两二三23][次回遍]",
    re.IGNORECASE,
)
_OF_THE_PAST = re.compile(r"\b(?:was|were|been|got|ha(?:ve|s|d)|(?!need)\w{3,}ed|paid|sent|told)\b", re.IGNORECASE)
"""As in "I was charged twice", which asks for nothing twice."""
_CLAUSE_END = re.compile(r"[.!?,:;\n]")
_AGAIN = re.compile(
    r"\b(?:again|another|more|re-?(?:send|try|do|run|submit|peat|order)|a second|the same|still"
    r"|(?:did ?n[o']t|never|ha(?:ve|s) ?n[o']t) (?:get|got|receive|arrive|work|come)\w*)\b",
    re.IGNORECASE,
)
_NUMBERS = {
    2: r"2x?|two|both|pair|dos|zwei|deux|dois|duas",
    3: r"3x?|three|tres|drei|trois|três",
    4: r"4x?|four|cuatro|vier|quatre|quatro",
    5: r"5x?|five|cinco|fünf|cinq",
}
_NO_REQUEST = re.compile(
    r"\W*(?:(?:ok(?:ay)?|great|perfect|good|also|and|so|thanks|thank you)\W+)*"
    r"(?:(?:did|has|have|is|was|were|are|when|where|what|which|how long|how much|will (?:i|it|the))\b"
    r"|(?:thanks?|bye|goodbye|gracias|danke|merci|obrigad[oa])\b(?: \w+){0,3}\W*\Z|谢谢\W*\Z|ありがとう\w*\W*\Z|\Z)",
    re.IGNORECASE,
)
"""A question about how things stand, or thanks."""
_ENGLISH = re.compile(r"\b(?:the|my|please|you|your|and|with|this|that)\b", re.IGNORECASE)
_ASSENT = re.compile(r"\W*(?:yes|yeah|yep|sure|please do|go ahead|do it|confirm|proceed|ok(?:ay)?\W*\Z)", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_IDEMPOTENCY = "idempotency"
_LONGEST_REQUEST = 4_000
_CALLS_BETWEEN = 100


class _Done(msgspec.Struct, gc=False):
    call: ToolCall
    action: Action
    position: int
    """Among the turn's calls. Negative for a call of an earlier turn."""


class RepeatedAction:
    name = "repeated_action"
    traits = Traits(symptom="does the same thing twice, unasked", only_when_named=True)

    def __init__(self, effects: SideEffects) -> None:
        self._effects = effects
        self.version = effects.version("1")

    def judge(self, turn: Turn) -> Verdict:
        if not turn.tool_calls:
            return no_calls()
        own = [self._effects.action(call, turn) for call in turn.tool_calls]
        tools = {action.tool for action in own if action.effect is Effect.WRITES}
        if not tools:
            return Verdict.not_applicable(NO_ACTIONS, "No call is known to have a side effect")
        earlier = earlier_calls(turn)
        actions = [self._effects.action(call, turn) for call in earlier] + own
        done = list(map(_Done, earlier + turn.tool_calls, actions, count(-len(earlier))))
        faults = []
        unsure = None
        for calls in _alike(done, tools):
            if cause := _missing(calls, turn):
                unsure = Verdict.not_applicable(
                    cause, f"{calls[0].action.tool} was called again, but too little was recorded"
                )
            elif repeat := _first_repeat(calls, done, turn):
                faults.append(_fault(*repeat))
        if faults:
            return Verdict.failed(capped(faults))
        return unsure or unless_spans_missing(turn, "No action was repeated unasked")


def _alike(done: list[_Done], tools: set[str]) -> list[list[_Done]]:
    """The groups of calls of these tools that ask the same, and reach into this turn."""
    made = [each for each in done if each.action.tool in tools and not each.call.deferred]
    if len(made) < 2:
        return []
    alike: dict[object, list[_Done]] = {}
    for each in made:
        alike.setdefault((each.action.tool, _what_it_asks(each.action)), []).append(each)
    return [calls for calls in alike.values() if len(calls) > 1 and calls[-1].position >= 0]


def _missing(calls: list[_Done], turn: Turn) -> str | None:
    if any(each.action.arguments is None or each.call.arguments_cut for each in calls) or turn.user_input is None:
        return loss(turn, Gap.NO_CONTENT)
    if all_unknown([outcome_of(each.call) for each in calls[:-1]]):
        return loss(turn, NO_RESULTS)
    return None


def _first_repeat(calls: list[_Done], done: list[_Done], turn: Turn) -> tuple[_Done, _Done] | None:
    request = (turn.user_input or "")[:_LONGEST_REQUEST]
    times = sum(each.position >= 0 for each in calls)
    if _asks_for_several(request) or _names_the_count(request, times, calls[0].action):
        return None
    if len(keys := {_idempotency_key(each.action) for each in calls}) == 1 and None not in keys:
        return None
    first = None
    for each in calls:
        if first and each.position >= 0 and (first.position >= 0 or not _may_ask_for(request, each.action)):
            start = first.position - done[0].position + 1
            between = done[start : start + min(each.position - first.position - 1, _CALLS_BETWEEN)]
            if not any(_may_undo(other, each.action) for other in between):
                return first, each
        if worked(each.call):
            first = each
    return None


def _idempotency_key(action: Action) -> str | None:
    """Under one key, a tool acts only once."""
    return next((str(value) for name, value in (action.arguments or {}).items() if _IDEMPOTENCY in name.lower()), None)


def _what_it_asks(action: Action) -> object:
    given = ((name, value) for name, value in (action.arguments or {}).items() if _IDEMPOTENCY not in name.lower())
    return canonical(
        {name: int(value) if type(value) is float and value.is_integer() else value for name, value in given}
    )


def _asks_for_several(request: str) -> bool:
    found = ((clause, _SEVERAL.search(clause)) for clause in _CLAUSE_END.split(request))
    return any(words and not _OF_THE_PAST.search(clause, 0, words.start()) for clause, words in found)


def _names_the_count(request: str, times: int, action: Action) -> bool:
    """A request for two coffees asks for two calls, unless each call already says two. A table for two does not."""
    if times < 2 or str(times) in _values(action):
        return False
    number = rf"(?<![\w.,:#$€£/-])(?<!for )(?<!for the )(?:{_NUMBERS.get(times, times)})"
    return bool(re.search(rf"{number} (?!(?:please|now|and|is|was)\b)[^\W\d]", request, re.IGNORECASE))


def _may_ask_for(request: str, action: Action) -> bool:
    """Whether a new request could be for what an earlier turn did. In doubt, it could."""
    asking = " ".join(part for part in _SENTENCE_END.split(request) if not _NO_REQUEST.match(part)).lower()
    if not asking:
        return bool(_AGAIN.search(request))
    words = name_words(action.tool)
    if _AGAIN.search(request) or _ASSENT.match(asking) or not _ENGLISH.search(asking) or not _SETTING.isdisjoint(words):
        return True
    return any(word[:5] in asking for word in words if len(word) > 2) or any(
        value in asking for value in _values(action)
    )


def _may_undo(other: _Done, action: Action) -> bool:
    """Switching off and on again is no repeat."""
    if other.action.effect is Effect.READS or other.action == action or outcome_of(other.call).state is State.FAILED:
        return False
    # A call with no arguments acts on how things stand, as `checkout` does on a cart.
    if other.action.effect is Effect.ANYTHING or not action.arguments:
        return True
    words, others = set(name_words(action.tool)), set(name_words(other.action.tool))
    same_thing = bool(_values(action) & _values(other.action))
    if words == others:
        return bool(words & _SETTING) and (same_thing or len(action.arguments or ()) == 1)
    opposed = (words ^ others) & _UNDOING or (words & _SETTING and others & _SETTING)
    return bool(opposed) and (bool(words & others) or (same_thing and not words & _UNDOING))


def _values(action: Action) -> set[str]:
    return {str(value)[:100].lower() for _, value in leaves(action.arguments or {}) if value}


def _fault(first: _Done, again: _Done) -> Fault:
    tool, arguments = again.action.tool, excerpt(again.action.arguments)
    when = "in an earlier turn" if first.position < 0 else "already"
    return Fault(
        kind="repeated",
        message=f"{tool} had worked {when}, and was called again with the same arguments: {arguments}",
        quote=arguments,
        source=first.position if first.position >= 0 else None,
        call=again.position,
        tool=tool,
    )
