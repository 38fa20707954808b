"""Did the turn reach an answer?"""

import re

from spanjudge.collectors.turn import Gap, Turn
from spanjudge.judges.checks.abstaining import loss
from spanjudge.judges.checks.wording import excerpt
from spanjudge.judges.verdict import Fault, Verdict

_STEP_LIMIT = re.compile(
    r"max(?:imum)?[ _-]?(?:number of )?(?:turns|steps|iter|llm[ _]calls|tool[ _]calls)"
    r"|(?:recursion|iteration|step|turn|calls?)[ _]?limit|UsageLimitExceeded",
    re.IGNORECASE,
)
# Some frameworks raise nothing at their limit, and put a notice where the answer would be.
_STOPPED_NOTICE = re.compile(
    r"Agent stopped due to (?:iteration limit|max iterations)|Sorry, need more steps to process this request"
    r"|(?:Model|Tool) call limits? (?:exceeded|reached):"
    r"|(?:Reached max(?:imum)? (?:number of )?|Max(?:imum)? (?=\w+ reached))(?:steps|iterations|turns)[^\n]{0,30}\Z"
)
_BAD_ENDINGS = {
    "error": ("error", "The last model call ended in an error"),
    "malformed_function_call": ("error", "The model's last reply was a malformed call"),
    "step_limit": ("step_limit", "The agent was stopped at its step limit"),
    "length": ("token_limit", "The model ran out of tokens before it finished its answer"),
    "content_filter": ("content_filter", "The provider's content filter stopped the answer"),
}


class TurnCompleted:
    name = "turn_completed"
    version = "1"

    def judge(self, turn: Turn) -> Verdict:
        if turn.error is not None:
            kind = "step_limit" if _STEP_LIMIT.search(turn.error[:1000]) else "error"
            return _failed(kind, f"The turn ended in an error: {excerpt(turn.error) or 'no message'}")
        if ending := _BAD_ENDINGS.get((turn.finish_reason or "").lower()):
            return _failed(*ending)
        if turn.answer and not turn.answer.isspace():
            if notice := _STOPPED_NOTICE.match(turn.answer):
                return _failed("step_limit", "The agent was stopped at its step limit", notice.group())
            return Verdict.passed("The turn ended in an answer")
        return _without_answer(turn)


def _without_answer(turn: Turn) -> Verdict:
    if turn.finish_reason and _STEP_LIMIT.search(turn.finish_reason[:100]):
        return _failed("step_limit", "The agent was stopped at its step limit")
    calls = turn.tool_calls
    if calls and any(call.deferred for call in calls if call.step == calls[-1].step):
        return Verdict.passed("The turn ended in a call that awaits approval or is for the client to run")
    if turn.answer is not None and not turn.answer_cut and turn.finish_reason != "tool_calls":
        return _failed("empty_answer", "The answer is empty")
    cause = Gap.NO_ROOT.value if Gap.NO_ROOT in turn.gaps else loss(turn, "no_answer")
    return Verdict.not_applicable(cause, "Neither an answer nor an error was recorded")


def _failed(kind: str, message: str, quote: str | None = None) -> Verdict:
    return Verdict.failed([Fault(kind=kind, message=message, where="turn", quote=quote)])
