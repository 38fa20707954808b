"""A run gives the same turns and faults whether it is written in GenAI, OpenInference or OpenLLMetry."""

import json

import pytest

from tests.support.spans import ASKED, DUE, FIND_LOAN, LOAN, Recorder, call, flatten, returns, says, user


def as_text(value):
    return value if isinstance(value, str) else json.dumps(value)


def flat_messages(text, write_call):
    for message in json.loads(text or "[]"):
        flat = {"role": message["role"]}
        for part in message["parts"]:
            if part["type"] == "text":
                flat["content"] = part["content"]
            elif part["type"] == "tool_call":
                function = {"name": part["name"], "arguments": as_text(part["arguments"])}
                flat.setdefault("tool_calls", []).append(write_call(part["id"], function))
            else:
                flat |= {"tool_call_id": part["id"], "content": as_text(part["response"])}
        yield flat


def openinference(operation, get):
    if operation == "invoke_agent":
        return {"openinference.span.kind": "AGENT", "agent.name": get("agent.name")}
    if operation == "execute_tool":
        content = {"input.value": get("tool.call.arguments"), "output.value": get("tool.call.result")}
        return {"openinference.span.kind": "TOOL", "tool.name": get("tool.name")} | content
    llm = {"tools": [{"tool": {"json_schema": json.dumps(tool)}} for tool in json.loads(get("tool.definitions"))]}
    for side in ("input", "output"):
        messages = flat_messages(get(f"{side}.messages"), lambda id, body: {"tool_call": {"id": id, "function": body}})
        llm[f"{side}_messages"] = [{"message": message} for message in messages]
    return {"openinference.span.kind": "LLM"} | flatten("llm", llm)


def openllmetry(operation, get):
    if operation == "invoke_agent":
        return {"traceloop.span.kind": "agent", "traceloop.entity.name": get("agent.name")}
    if operation == "execute_tool":
        signature = json.dumps({"args": [], "kwargs": json.loads(get("tool.call.arguments"))})
        entity = {"name": get("tool.name"), "input": signature, "output": get("tool.call.result")}
        return {"traceloop.span.kind": "tool"} | flatten("traceloop.entity", entity)
    tools = [
        {"name": t["name"], "parameters": json.dumps(t["parameters"])} for t in json.loads(get("tool.definitions"))
    ]
    attributes = {"llm.request.type": "chat"} | flatten("llm.request.functions", tools)
    for side, key in (("input", "gen_ai.prompt"), ("output", "gen_ai.completion")):
        attributes |= flatten(key, list(flat_messages(get(f"{side}.messages"), lambda id, body: {"id": id} | body)))
    return attributes


def translate(run, dialect):
    for span in run.trace.spans.values():
        given = {key.removeprefix("gen_ai."): value for key, value in span.attributes.items()}
        if given:
            written = dialect(given["operation.name"], given.get)
            span.attributes = {key: value for key, value in written.items() if value is not None}


def repeats(run, results, ids=True):
    prompt = [ASKED]
    for number, result in enumerate(results):
        call_id = f"c{number}" if ids else None
        run.chat(prompt, says(call(call_id)))
        run.tool(call_id, result=result)
        prompt += [says(call(call_id)), returns(call_id, result)]
    run.chat(prompt, says("That is all."))


def client_side(run):
    run.chat([ASKED], says(call()))


def approval(run):
    client_side(run)
    run.tool(result=None, error="ApprovalRequired")


def retried(run):
    run.chat([ASKED], None, error="503")
    run.look_up()


def outage(run):
    client_side(run)
    run.tool()
    run.chat([ASKED, says(call()), returns()], None, error="503")


def sub_agent(run):
    asked = says(call("s", "ask"))
    run.chat([ASKED], asked, tools=[FIND_LOAN | {"name": "ask"}])
    with run.running("s", "ask", result=DUE), run.agent("clerk"):
        run.look_up()
    run.chat([ASKED, asked, returns("s", DUE)], says(DUE), tools=[FIND_LOAN | {"name": "ask"}])


RUNS = {
    "client-side tool": (client_side, []),
    "approval": (approval, []),
    "retry": (retried, []),
    "outage": (outage, ["turn_completed"]),
    "sub-agent": (sub_agent, []),
    "second turn": (lambda run: run.look_up([user("你好"), says("Grüß Gott")]), []),
    "loop": (lambda run: repeats(run, [LOAN] * 4), ["tool_loop"]),
    "loop without ids": (lambda run: repeats(run, [LOAN] * 4, ids=False), ["tool_loop"]),
    "long polling": (lambda run: repeats(run, [{"done": n} for n in range(12)]), []),
    "odd results": (lambda run: repeats(run, [repr(LOAN), json.dumps(json.dumps([1])), "Text", [1, 2]]), []),
    "error-shaped": (lambda run: repeats(run, [{"error": "timed out"}]), ["tool_success"]),
    "business no": (lambda run: repeats(run, [{"ok": False, "error": None, "reason": "overdue"}]), []),
    "MCP error": (lambda run: repeats(run, [{"content": [], "isError": True}]), ["tool_success"]),
}


def gist(turn):
    calls = [(c.name, c.arguments, c.result, c.failed, c.deferred, c.runner, c.step) for c in turn.tool_calls]
    return turn.agent, turn.history, turn.user_input, turn.tools, calls, turn.answer, turn.error, turn.gaps


@pytest.mark.parametrize("root", ["kept", "lost"])
@pytest.mark.parametrize("dialect", [openinference, openllmetry])
@pytest.mark.parametrize("name", RUNS)
def test_a_run_reads_the_same_in_every_dialect(blamed, name, dialect, root):
    (write, faults), run = RUNS[name], Recorder()
    with run.span("POST /chat") as request, run.agent() as agent:
        write(run)
    if root == "lost":
        del run.trace.spans[request.span_id], run.trace.spans[agent.span_id]
        run.trace.complete = False
    original = run.turns()
    translate(run, dialect)
    assert list(map(gist, run.turns())) == list(map(gist, original))
    assert [fault for turn in run.turns() for fault in blamed(turn)] == faults
