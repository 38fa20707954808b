"""Turns with references, and files of them."""

import json

from spanjudge.collectors.turn import Case, ToolCall, Turn
from spanjudge.judges.reference import reference_judges
from spanjudge.judges.reference.settings import ReferenceSettings

CASCADE = ("tool_name", "tool_argument_keys", "tool_argument_values")
JUDGES = {judge.name: judge for judge in reference_judges(ReferenceSettings(), {})}


def call(name, /, **arguments):
    return {"name": name, "arguments": arguments}


def turn_with(made=(), expected=None, case=None, **fields):
    """Each call is a step of its own, unless it is given as a `ToolCall`."""
    calls = [each if isinstance(each, ToolCall) else ToolCall(**each, step=step) for step, each in enumerate(made)]
    case = Case(expected_tool_calls=expected, **case or {})
    return Turn(trace_id="t", turn_id="t", tool_calls=calls, case=case, **{"answer": "Done.", **fields})


def cascade(turn):
    """The three scores, or the result where there is none."""
    verdicts = [JUDGES[name].judge(turn) for name in CASCADE]
    return tuple(verdict.result if verdict.score is None else verdict.score for verdict in verdicts)


def trace(number, question="Where is order A-1?", answer="Shipped.", calls=(), model="m1", **attributes):
    """One turn as an OTLP/JSON request. `attributes` go on the agent's span."""
    history = [{"role": "user", "parts": [{"type": "text", "content": question}]}]
    for index, made in enumerate(calls):
        history += [
            {"role": "assistant", "parts": [{"type": "tool_call", "id": f"c{index}", **made}]},
            {"role": "tool", "parts": [{"type": "tool_call_response", "id": f"c{index}", "response": "shipped"}]},
        ]
    chat = {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": model,
        "gen_ai.input.messages": history,
        "gen_ai.output.messages": [
            {"role": "assistant", "parts": [{"type": "text", "content": answer}], "finish_reason": "stop"}
        ],
    }
    agent = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "orders", **attributes}
    spans = [_span(number, 1, "invoke_agent orders", agent), _span(number, 2, "chat", chat)]
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def _span(trace_number, number, name, attributes):
    texts = {key: value if isinstance(value, str) else json.dumps(value) for key, value in attributes.items()}
    return {
        "traceId": f"{trace_number:032x}",
        "spanId": f"{number:016x}",
        "parentSpanId": f"{1:016x}" if number > 1 else "",
        "name": name,
        "startTimeUnixNano": trace_number * 10**9 + number,
        "endTimeUnixNano": trace_number * 10**9 + 100 - number,
        "attributes": [{"key": key, "value": {"stringValue": text}} for key, text in texts.items()],
    }


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path
