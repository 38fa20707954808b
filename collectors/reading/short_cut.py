"""The commonest trace, read in half the time: one agent in the GenAI conventions, where nothing failed or is missing.

It gives the very turn that the general way gives, which a property test holds it to, or else None.
"""

from collections.abc import Collection
from operator import attrgetter

from spanjudge.collectors.dialects import DIALECTS, genai, may_describe
from spanjudge.collectors.dialects.content.definitions import read_definitions
from spanjudge.collectors.dialects.content.messages import read_transcript, system_text
from spanjudge.collectors.dialects.content.transcript import Said, Transcript
from spanjudge.collectors.dialects.content.values import as_text, text_of
from spanjudge.collectors.reading import labels
from spanjudge.collectors.reading.endings import ANSWERING_TOOLS, finish_reason
from spanjudge.collectors.reading.evidence import mark_cuts
from spanjudge.collectors.reading.outcomes import is_shortened, settle
from spanjudge.collectors.reading.turns import blank_turn, history_of
from spanjudge.collectors.span import Span, Trace
from spanjudge.collectors.turn import JUDGE_MARK, ToolCall, Turn

_OPERATION = "gen_ai.operation.name"
_UNUSUAL = labels.CASE_KEYS.union(genai.UNUSUAL_KEYS, (mark for mark in DIALECTS if not mark.startswith("gen_ai.")))
_start = attrgetter("start_ns")


def read_plain_turn(trace: Trace, keep: Collection[str]) -> Turn | None:
    spans = _sort_out(trace, keep)
    if spans is None:
        return None
    agent, models, tools = spans
    get = models[-1].attributes.get
    prompt = read_transcript(get("gen_ai.input.messages"), "user")
    reply = read_transcript(get("gen_ai.output.messages"), "assistant")
    offer = read_definitions(get("gen_ai.tool.definitions"))
    if not (prompt and reply and offer and offer.whole and offer.tools and _is_plain(prompt) and _is_plain(reply)):
        return None
    start, answer = prompt.request_index(), reply.messages[0]
    system = system_text(prompt, get("gen_ai.system_instructions"))
    name, model = text_of(agent.attributes.get("gen_ai.agent.name")), text_of(get("gen_ai.request.model"))
    if start < 0 or len(reply.messages) > 1 or answer.role != "assistant" or answer.calls or not answer.text:
        return None
    if not (name and model and system and prompt.messages[start].text) or system.startswith(JUDGE_MARK):
        return None
    calls = _calls(models[:-1], prompt.messages[start + 1 :], tools)
    if calls is None or not offer.tools.keys().isdisjoint(ANSWERING_TOOLS):
        return None
    for call in calls:
        if call.name not in offer.tools or offer.tools[call.name].parameters is None:
            return None

    turn = blank_turn(agent.span_id, agent, agent.source, name, models[0].source.scope)
    turn.conversation_id = text_of(agent.attributes.get("gen_ai.conversation.id"))
    turn.model, turn.system_instructions, turn.tools = model, system, list(offer.tools.values())
    turn.history = history_of(prompt.messages[:start], turn.context)
    turn.user_input, turn.tool_calls, turn.answer = prompt.messages[start].text, calls, answer.text
    turn.finish_reason = finish_reason(get("gen_ai.response.finish_reasons") or reply.finish_reason, False)
    if agent.trace_state:
        turn.weight = labels.weight_of(agent.trace_state)
    if keep:
        resource = agent.source.resource
        turn.attributes = {key: as_text(resource[key]) for key in keep if resource.get(key) is not None}
    if mark_cuts(turn, ()) or turn.answer_cut or (turn.conversation_id is None and _names_conversation(trace)):
        return None
    return turn


def _sort_out(trace: Trace, keep: Collection[str]) -> tuple[Span, list[Span], list[Span]] | None:
    """The agent's span, its model calls in order, and its tools' spans."""
    agent, models, tools, others = None, [], [], []
    unusual = _UNUSUAL.union(keep) if keep else _UNUSUAL
    for span in trace.spans.values():
        if not unusual.isdisjoint(span.attributes):
            return None
        operation = span.attributes.get(_OPERATION)
        if operation is None:
            others.append(span)
        elif span.error is not None or span.events or span.dropped_attributes:
            return None
        elif operation == "chat":
            models.append(span)
        elif operation == "execute_tool":
            tools.append(span)
        elif operation == "invoke_agent" and agent is None:
            agent = span
        else:
            return None
    if agent is None or not models or trace.logs or trace.cut or not trace.complete:
        return None
    if others and any(map(may_describe, others)):
        return None
    scope, busy_until = agent.source.scope, -1
    models.sort(key=_start)
    for span in models:
        if span.start_ns <= busy_until or span.parent_id != agent.span_id or span.source.scope != scope:
            return None
        busy_until = max(span.start_ns, span.end_ns - 1)
    for span in tools:
        if span.parent_id != agent.span_id or span.source.scope != scope:
            return None
    stands_alone = agent.parent_id not in trace.spans or _OPERATION not in trace.spans[agent.parent_id].attributes
    return (agent, models, tools) if stands_alone and scope != genai.ADK_SCOPE else None


def _is_plain(transcript: Transcript) -> bool:
    return not (transcript.partial or transcript.unseen or transcript.history_elsewhere)


def _calls(models: list[Span], shown: list[Said], tools: list[Span]) -> list[ToolCall] | None:
    """Each model call must have its step in the last prompt, and each call one span, all with the same ids."""
    spans = {text_of(span.attributes.get("gen_ai.tool.call.id")): span for span in tools}
    if len(shown) != len(models) or len(spans) != len(tools) or None in spans:
        return None
    calls = []
    for step, model in enumerate(models):
        reply = read_transcript(model.attributes.get("gen_ai.output.messages"), "assistant")
        if reply is None or len(reply.messages) != 1 or not _is_plain(reply) or shown[step].role != "assistant":
            return None
        asked, told = reply.messages[0].calls, shown[step].calls
        if not asked or len(asked) != len(told):
            return None
        for call, echo in zip(asked, told, strict=False):
            span = spans.pop(call.id, None)
            if span is None or echo.id != call.id or echo.failed or call.arguments is None or call.has_result:
                return None
            result = span.attributes.get("gen_ai.tool.call.result")
            if type(result) is not str or call.runner != "tool" or not call.name:
                return None
            call.result, call.has_result, call.step, call.span_id = result, True, step, span.span_id
            settle(call, None)
            if call.result_cut or not call.has_result or is_shortened(call, result, echo.result):
                return None
            calls.append(call)
    return None if spans else calls


def _names_conversation(trace: Trace) -> bool:
    return any(key in span.attributes for span in trace.spans.values() for key in labels.CONVERSATION_KEYS)
