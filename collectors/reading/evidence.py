"""What a turn lacks, and why."""

from spanjudge.collectors.dialects.content.transcript import Transcript
from spanjudge.collectors.otlp.limits import CUT_MARK
from spanjudge.collectors.reading.runs import Run
from spanjudge.collectors.reading.tree import Tree
from spanjudge.collectors.turn import Gap, Turn


def note_gaps(turn: Turn, run: Run, prompt: Transcript | None, tree: Tree) -> None:
    last = run.models[-1] if run.models else None
    reply = last.reply() if last else None
    limit = (prompt.cut_at if prompt else 0) or (reply.cut_at if reply else 0)
    if limit:
        _mark_texts_of_length(turn, limit)
    cut = bool(limit) or turn.answer_cut or _texts_cut(turn)
    unknown_results = lacks_schema = False
    for call in turn.tool_calls:
        cut = cut or call.arguments_cut or call.result_cut
        seen = call.step < turn.tool_calls[-1].step or turn.answer is not None
        unknown_results = unknown_results or (seen and not call.has_result and not call.failed and not call.deferred)
        lacks_schema = lacks_schema or call.runner == "tool"
    if lacks_schema and turn.tools:
        lacks_schema = not any(tool.parameters is not None for tool in turn.tools)
    dropped = any([facts.span.dropped_attributes for facts in (*run.models, *run.tools)])
    no_content = turn.user_input is None and not (dropped or cut or (prompt and prompt.unseen))
    no_content |= turn.answer is None and turn.finish_reason == "stop" and turn.error is None and not (dropped or cut)
    found = {
        Gap.NO_CONTENT: no_content,
        Gap.NO_TOOL_SCHEMAS: lacks_schema,
        Gap.ATTRIBUTES_DROPPED: dropped,
        Gap.VALUES_CUT: cut,
        Gap.NO_ROOT: not tree.trace.complete,
        Gap.SPANS_CUT: tree.trace.cut,
        Gap.TWO_INSTRUMENTORS: any([model.doubled for model in run.models]),
        Gap.BARE_MODEL_CALL: run.is_bare(tree),
    }
    turn.gaps = [gap for gap, present in found.items() if present]
    turn.evidence_whole = not (
        last is None
        or prompt is None
        or prompt.partial
        or prompt.unseen
        or last.history_elsewhere
        or turn.user_input is None
        or unknown_results
        or tree.trace.cut
        or (cut and (bool(limit) or _texts_cut(turn) or any(call.result_cut for call in turn.tool_calls)))
    )


def _mark_texts_of_length(turn: Turn, limit: int) -> None:
    """An SDK cuts text without a sign. Cut JSON gives its limit away."""
    if turn.answer is not None and len(turn.answer) == limit:
        turn.answer_cut = True
    for call in turn.tool_calls:
        if type(call.result) is str and len(call.result) == limit:
            call.result_cut = True


def _texts_cut(turn: Turn) -> bool:
    if (turn.user_input or "").endswith(CUT_MARK) or (turn.system_instructions or "").endswith(CUT_MARK):
        return True
    return any(m.text.endswith(CUT_MARK) or any(call.result_cut for call in m.tool_calls) for m in turn.history)
