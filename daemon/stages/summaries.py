"""From turns and verdicts to what a report holds."""

from collections.abc import Collection

import msgspec

from spanjudge.collectors.turn import Case, ToolCall, Turn
from spanjudge.daemon.config.settings import Settings
from spanjudge.daemon.records import Counts, Evidence, Outcome, Subject, encode
from spanjudge.daemon.redaction import Redactor
from spanjudge.judges.verdict import GONE_WRONG, Fault, Verdict

MEASURED = ("tool_selection", "tool_retrieval")


def subject_of(turn: Turn, settings: Settings, redactor: Redactor) -> Subject:
    traffic = "canary" if turn.case and turn.case.id else "real"
    extra = tuple([(name, redactor.text(turn.attributes.get(name, ""))) for name in settings.labels.extra])
    return Subject(turn.service, turn.environment, turn.agent, traffic, turn.model or "", extra)


def counts_of(turn: Turn, verdicts: list[Verdict]) -> Counts:
    # An error-shaped result is a failed call too, and only `tool_success` can tell.
    failed: Collection[int | None] = ()
    for verdict in verdicts:
        if verdict.judge == "tool_success" and (verdict.faults or verdict.exempted):
            failed = {*(fault.call for fault in verdict.faults), *verdict.details.get("exempt_calls", ())}
    calls = [(call.name, "failed" if n in failed else _call_outcome(call)) for n, call in enumerate(turn.tool_calls)]
    return Counts(tuple(calls), tuple(turn.gaps), turn.instrumentation if turn.gaps else "")


def _call_outcome(call: ToolCall) -> str:
    if call.deferred:
        return "deferred"
    if call.failed:
        return "failed"
    return "ok" if call.has_result or call.span_id else "unknown"


def outcome_of(verdict: Verdict) -> Outcome:
    outcome = Outcome(
        verdict.judge, verdict.version, verdict.result, verdict.score, verdict.cause, verdict.exempted > 0
    )
    if verdict.faults or verdict.judge in MEASURED:
        return msgspec.structs.replace(outcome, tool=verdict.tool, measures=_measures(verdict))
    return outcome


def _measures(verdict: Verdict) -> tuple[tuple[str, float, float], ...]:
    details = verdict.details
    if verdict.score is None or not details:
        return ()
    if verdict.judge == "tool_selection":
        return (("selection", details["correct"], details["correct"] + details["wrong"]),)
    if verdict.judge == "tool_retrieval":
        rank, saved = details["rank"] or float("inf"), details["tokens_saved"]
        ranked = ("precision_1", float(rank <= 1), 1), ("precision_3", float(rank <= 3), 1), ("mrr", 1 / rank, 1)
        return ranked if saved is None else (*ranked, ("tokens_saved", saved, 1))
    return ()


def worth_keeping(verdicts: list[Verdict]) -> bool:
    return not GONE_WRONG.isdisjoint([verdict.result for verdict in verdicts])


def for_the_store(evidence: Evidence, settings: Settings) -> msgspec.Raw:
    return msgspec.Raw(encode(evidence if settings.store.keep_content else _without_content(evidence)))


def _without_content(evidence: Evidence) -> Evidence:
    """Built from a list of what may stay, so that a new field can't leak."""
    turn = evidence.turn
    names = ("trace_id", "turn_id", "span_id", "service", "environment", "version", "agent", "model")
    bare = Turn(
        **{name: getattr(turn, name) for name in (*names, "conversation_id", "start_ns", "end_ns", "gaps", "weight")},
        tool_calls=[ToolCall(call.name, failed=call.failed, step=call.step) for call in turn.tool_calls],
        case=Case(turn.case.id) if turn.case else None,
    )
    return Evidence(bare, [_bare_verdict(verdict) for verdict in evidence.verdicts])


def _bare_verdict(verdict: Verdict) -> Verdict:
    faults = [Fault(kind=f.kind, message=f.kind, where=f.where, call=f.call, tool=f.tool) for f in verdict.faults]
    call = verdict.model_call and msgspec.structs.replace(verdict.model_call, prompt="", reply="")
    reason = ", ".join(dict.fromkeys(fault.kind for fault in faults)) or verdict.cause
    return msgspec.structs.replace(verdict, reason=reason, details={}, faults=faults, model_call=call)
