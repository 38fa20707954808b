import re

from spanjudge.collectors.turn import Turn
from spanjudge.judges.checks.abstaining import EVIDENCE_MISSING, NO_VALUES, loss
from spanjudge.judges.verdict import Fault, Verdict

_FIGURE = re.compile(r"\d[\d,]{2,}(?:\.\d+)?|\d\d\.\d+")


class Grounding:
    name = "grounding"
    version = "1"

    def judge(self, turn: Turn) -> Verdict:
        shown = repr((turn.system_instructions, turn.history, turn.user_input, turn.context))
        shown += repr([call.result for call in turn.tool_calls])
        written = [("claim", turn.answer or ""), *(("use", repr(call.arguments)) for call in turn.tool_calls)]
        figures = [(where, quote) for where, text in written for quote in _FIGURE.findall(text)]
        if not figures:
            return Verdict.not_applicable(NO_VALUES, "No id, amount or date was written")
        faults = [
            Fault(kind="fabricated", message=f"{quote} has no source", where=where, quote=quote, actual=quote)
            for where, quote in figures
            if quote.replace(",", "").rstrip("0").rstrip(".") not in shown
        ]
        if faults and not turn.evidence_whole:
            return Verdict.not_applicable(loss(turn, EVIDENCE_MISSING), "The model saw more than was recorded")
        return Verdict.failed(faults) if faults else Verdict.passed("Every value has a source")
