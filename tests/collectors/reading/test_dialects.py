"""Shapes that one dialect or framework has to itself."""

import json
from itertools import permutations

import pytest

from spanjudge.collectors.span import Event, LogRecord
from tests.support.spans import ASKED, DUE, FIND_LOAN, LOAN, Recorder, call, flatten, returns, says

QUESTION = "When is LN-2041 due?"
ARGUMENTS = {"loan_id": "LN-2041"}
FUNCTION = {"name": "find_loan", "arguments": json.dumps(ARGUMENTS)}
OPENAI = [
    {"role": "user", "content": QUESTION},
    {"role": "assistant", "content": None, "tool_calls": [{"id": "c1", "type": "function", "function": FUNCTION}]},
    {"role": "tool", "tool_call_id": "c1", "content": json.dumps(LOAN)},
]
RESPONSES = [
    OPENAI[0],
    {"type": "reasoning", "summary": []},
    {"type": "function_call", "call_id": "c1", "id": "fc_1", **FUNCTION},
    {"type": "function_call_output", "call_id": "c1", "output": repr(LOAN)},
]
ANTHROPIC = [
    OPENAI[0],
    {"role": "assistant", "content": [{"type": "tool_use", "id": "c1", "name": "find_loan", "input": ARGUMENTS}]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": json.dumps(LOAN)}]},
]
GEMINI = [
    {"role": "user", "parts": [{"text": QUESTION}]},
    {"role": "model", "parts": [{"function_call": {"name": "find_loan", "args": ARGUMENTS}}]},
    {"role": "user", "parts": [{"function_response": {"name": "find_loan", "response": LOAN}}]},
]
VERCEL = [
    OPENAI[0],
    {
        "role": "assistant",
        "content": [{"type": "tool-call", "toolCallId": "c1", "toolName": "find_loan", "input": ARGUMENTS}],
    },
    {
        "role": "tool",
        "content": [{"type": "tool-result", "toolCallId": "c1", "output": {"type": "json", "value": LOAN}}],
    },
]
LANGCHAIN = [
    {"lc": 1, "id": ["HumanMessage"], "kwargs": {"content": QUESTION}},
    {"type": "ai", "data": {"content": "", "tool_calls": [{"name": "find_loan", "args": ARGUMENTS, "id": "c1"}]}},
    {"type": "tool", "content": json.dumps(LOAN), "tool_call_id": "c1"},
]
REACT = [
    OPENAI[0],
    {"role": "assistant", "content": f"Thought: Look.\nAction: find_loan\nAction Input: {ARGUMENTS}"},
    {"role": "user", "content": f"Observation: {LOAN}"},
]
BEDROCK = [
    ("user.message", {"content": [{"text": QUESTION}]}),
    ("assistant.message", {"content": [{"toolUse": {"toolUseId": "c1", "name": "find_loan", "input": ARGUMENTS}}]}),
    ("tool.message", {"content": [{"toolResult": {"toolUseId": "c1", "content": [{"json": LOAN}]}}]}),
    ("choice", {"message": [{"text": DUE}]}),
]
FLAT = [OPENAI[0], {"role": "assistant", "tool_calls": [{"id": "c1", **FUNCTION}]}, OPENAI[2]]


def encoded(attributes):
    return {key: value if isinstance(value, str) else json.dumps(value) for key, value in attributes.items()}


def openinference(request, response):
    return {"openinference.span.kind": "LLM", "input.value": request, "output.value": response}


MODEL_SPANS = {
    "openai": openinference({"messages": OPENAI}, {"choices": [{"message": {"role": "assistant", "content": DUE}}]}),
    "responses": openinference(
        RESPONSES, {"output": [{"role": "assistant", "content": [{"type": "output_text", "text": DUE}]}]}
    ),
    "react": openinference(REACT, f"assistant: Thought: I know.\nAnswer: {DUE}"),
    "mlflow": {
        "mlflow.spanType": '"CHAT_MODEL"',
        "mlflow.spanInputs": {"messages": ANTHROPIC},
        "mlflow.spanOutputs": {"role": "assistant", "content": [{"type": "thinking"}, {"type": "text", "text": DUE}]},
    },
    "adk": {
        "gen_ai.request.model": "gemini",
        "gcp.vertex.agent.llm_request": {"contents": GEMINI},
        "gcp.vertex.agent.llm_response": {"content": {"role": "model", "parts": [{"text": DUE}]}},
    },
    "vercel": {"ai.operationId": "ai.streamText.doStream", "ai.prompt.messages": VERCEL, "ai.response.text": DUE},
    "langsmith": {
        "langsmith.span.kind": "llm",
        "gen_ai.prompt": {"messages": [LANGCHAIN]},
        "gen_ai.completion": {
            "generations": [[{"message": {"lc": 1, "id": ["AIMessage"], "kwargs": {"content": DUE}}}]]
        },
    },
    "langfuse": {
        "langfuse.observation.type": "generation",
        "langfuse.observation.input": [*OPENAI, {"role": "tool", "content": {"function": FIND_LOAN}}],
        "langfuse.observation.output": DUE,
    },
    "openllmetry": {"llm.request.type": "chat", "gen_ai.completion.0.content": DUE} | flatten("gen_ai.prompt", FLAT),
}


def gist(turn):
    return turn.user_input, [(c.name, c.arguments, c.result) for c in turn.tool_calls], turn.answer, turn.evidence_whole


LOOKED_UP = (QUESTION, [("find_loan", ARGUMENTS, LOAN)], DUE, True)


@pytest.mark.parametrize("name", MODEL_SPANS)
def test_each_shape_of_messages_gives_the_same_turn(run, name):
    run.add("model", encoded(MODEL_SPANS[name]))
    assert gist(run.turn()) == LOOKED_UP


def test_messages_in_span_events(run):
    events = tuple(Event(f"gen_ai.{name}", 0, encoded(body)) for name, body in BEDROCK)
    run.add("chat", {"gen_ai.operation.name": "chat"}, events=events)
    assert gist(run.turn()) == LOOKED_UP


def test_a_whole_exchange_in_one_event(run):
    details = {"gen_ai.input.messages": [ASKED, says(call()), returns()], "gen_ai.output.messages": [says(DUE)]}
    run.add(
        "chat",
        {"gen_ai.operation.name": "chat"},
        events=(Event("gen_ai.client.inference.operation.details", 0, details),),
    )
    assert gist(run.turn()) == LOOKED_UP


@pytest.mark.parametrize(
    "attributes",
    [
        {"langfuse.observation.type": "tool", "langfuse.observation.input": {"args": [], "kwargs": ARGUMENTS},
         "langfuse.observation.output": LOAN},
        {"langsmith.span.kind": "tool", "gen_ai.prompt": ARGUMENTS, "gen_ai.completion": {"output": LOAN}},
        {"mlflow.spanType": '"TOOL"', "mlflow.spanInputs": ARGUMENTS, "mlflow.spanOutputs": LOAN},
        {"ai.operationId": "ai.toolCall", "ai.toolCall.input": ARGUMENTS, "ai.toolCall.output": LOAN},
        {"openinference.span.kind": "TOOL", "input.value": {"kwargs": ARGUMENTS},
         "output.value": {"tool_name": "find_loan", "raw_output": LOAN}},
        {"traceloop.span.kind": "tool", "traceloop.entity.name": "find_loan",
         "traceloop.entity.input": {"input_str": repr(ARGUMENTS)},
         "traceloop.entity.output": {"output": {"lc": 1, "kwargs": OPENAI[2]}, "kwargs": {}}},
    ],
)  # fmt: skip
def test_a_tools_span_is_taken_out_of_its_wrapping(run, attributes):
    with run.agent():
        run.chat([ASKED], None)
        run.add("find_loan", encoded(attributes))
    assert gist(run.turn())[1] == LOOKED_UP[1]


def test_an_answer_given_as_a_call_is_the_answer(run):
    with run.agent():
        run.chat([ASKED], says(call(name="final_answer", arguments={"answer": DUE})))
    assert (run.turn().answer, run.turn().tool_calls, run.turn().finish_reason) == (DUE, [], "stop")


def test_a_graphs_node_named_agent_is_a_step(run):
    node = encoded({"openinference.span.kind": "AGENT", "metadata": {"langgraph_node": "agent", "thread_id": "t1"}})
    with run.span("Loans", {"openinference.span.kind": "CHAIN"}):
        with run.span("agent", node):
            run.chat([ASKED], says(call()))
        run.tool()
        with run.span("agent", node):
            run.chat([ASKED, says(call()), returns()], says(DUE))
    assert (run.turn().agent, run.turn().conversation_id, gist(run.turn())) == ("Loans", "t1", LOOKED_UP)


def test_openllmetrys_agents_are_turns_within_its_workflow(run):
    with run.span("Workflow", {"traceloop.span.kind": "workflow"}):
        for name in ("desk", "loans"):
            with run.span(f"{name}.agent", {"traceloop.span.kind": "agent"}):
                run.look_up(call_id=name)
    assert [turn.agent for turn in run.turns()] == ["desk", "loans"]


def test_a_subgraph_is_an_agent_only_if_a_model_with_tools_runs_in_it(run):
    def subgraph(name):
        metadata = {"langgraph_node": name, "checkpoint_ns": f"{name}:1", "langgraph_checkpoint_ns": f"{name}:1"}
        return run.span(name, {"openinference.span.kind": "CHAIN", "metadata": json.dumps(metadata)})

    with run.span("LangGraph", {"openinference.span.kind": "CHAIN"}):
        with subgraph("load"):
            pass
        with subgraph("desk"):
            run.chat([ASKED], says(call("h", "transfer_to_loans")))
        with subgraph("loans"):
            run.look_up()
    assert [(turn.agent, turn.answer) for turn in run.turns()] == [("desk", None), ("loans", DUE)]


def test_an_empty_agent_span_beside_the_real_one_is_no_turn(run):
    with run.span("node") as node, run.agent(), run.agent() as real:
        run.look_up()
    real.parent_id = node.span_id
    assert run.turn().span_id == real.span_id


def test_an_outage_shows_in_early_adk_whose_spans_then_have_no_attributes(run):
    failed = {"scope": "gcp.vertex.agent", "error": "overloaded"}
    with run.span("invocation", **failed), run.span("agent_run [loans]", **failed):
        run.add("call_llm", **failed)
    assert (run.turn().agent, run.turn().error) == ("loans", "overloaded")


def logged(run, records):
    span = run.add("chat", {"gen_ai.operation.name": "chat"})
    for name, body in [*records, ("choice", {"message": {"content": DUE}})]:
        run.trace.logs.append(LogRecord(span.trace_id, span.span_id, f"gen_ai.{name}", 7, body, {}, span.source))
    return run.turn()


def test_log_records_of_one_instant_give_one_turn_in_any_order():
    records = [
        ("system.message", {"content": "Be brief."}),
        ("user.message", {"content": "When?"}),
        ("assistant.message", {"tool_calls": [{"id": "c1", "function": {"name": "find_loan", "arguments": "{}"}}]}),
        ("tool.message", {"id": "c1", "content": "2027-01-08"}),
    ]
    first, *others = (logged(Recorder(), order) for order in permutations(records))
    assert (first.user_input, first.tool_calls[0].result) == ("When?", "2027-01-08")
    assert others == [first] * 23


@pytest.mark.parametrize("cut", range(4))
def test_a_conversation_of_one_instant_survives_two_batches_that_swap(run, cut):
    said = [("system", "Be brief."), ("user", "Hello"), ("assistant", "Hi"), ("user", "When?")]
    records = [(f"{role}.message", {"content": text}) for role, text in said]
    turn = logged(run, records[cut:] + records[:cut])
    assert ([message.text for message in turn.history], turn.user_input) == (["Hello", "Hi"], "When?")


def test_openinference_laid_over_genai_spans_keeps_the_agents_name_and_the_schemas(run):
    tool = {"name": "find_loan", "json_schema": json.dumps(FIND_LOAN["parameters"])}
    with run.agent(attributes={"openinference.span.kind": "AGENT"}):
        span = run.chat([ASKED], says(call()))
    span.attributes |= {"openinference.span.kind": "LLM"} | flatten("llm.tools.0.tool", tool)
    assert (run.turn().agent, run.turn().tools[0].parameters) == ("loans", FIND_LOAN["parameters"])
