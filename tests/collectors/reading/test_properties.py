"""What holds for every trace, however it arrives and whatever it holds."""

import json
import sys
from functools import cache

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spanjudge.collectors.assembly import Assembler, AssemblySettings
from spanjudge.collectors.files import read_traces_and_turns
from spanjudge.collectors.reading import read_trace
from spanjudge.collectors.span import LogRecord, Trace
from spanjudge.collectors.turn import Turn
from tests.support.places import ROOT, SHARED
from tests.support.spans import ASKED, DUE, Recorder, call, returns, says, user

FILES = sorted((ROOT / "tests/collectors/recordings").glob("*.jsonl")) + sorted(SHARED.glob("traces/*/parallel.jsonl"))


def with_content_in_logs():
    run = Recorder()
    with run.span("loans"):
        span = run.add("chat", {"gen_ai.operation.name": "chat"})
    bodies = [
        ("user.message", {"content": "When is LN-2041 due?"}),
        ("assistant.message", {"tool_calls": [{"id": "c1", "function": {"name": "find_loan", "arguments": "{}"}}]}),
        ("tool.message", {"id": "c1", "content": "2027-01-08"}),
        ("choice", {"finish_reason": "stop", "message": {"content": DUE}}),
    ]
    for time, (name, body) in enumerate(bodies):
        run.trace.logs.append(LogRecord(span.trace_id, span.span_id, f"gen_ai.{name}", time, body, {}, span.source))
    assert (run.turn().tool_calls[0].result, run.turn().answer) == ("2027-01-08", DUE)
    return run.trace


@cache
def traces():
    return [with_content_in_logs(), *(trace for trace in read_traces_and_turns(FILES) if read_trace(trace).turns)]


any_trace = st.deferred(lambda: st.sampled_from(range(len(traces())))).map(lambda index: traces()[index])
KEYS = "role type content parts text id name arguments response message messages tool_calls function lc kwargs data"
any_value = st.recursive(
    st.sampled_from([None, True, 0, -1.5, "", "user", "assistant", "tool", "text", "tool_call", '[{"', "{}", "[", '"']),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4)
        | inner.map(json.dumps)
    ),
    max_leaves=10,
)


@settings(max_examples=200)
@given(any_trace, st.randoms(use_true_random=True))
def test_order_batching_and_repetition_never_change_a_turn(trace, random):
    records = [*trace.spans.values(), *trace.logs]
    records += random.choices(records, k=random.randrange(len(records) + 1))
    random.shuffle(records)
    assembler = Assembler(AssemblySettings())
    while records:
        size = random.randint(1, len(records))
        for kind in {type(record) for record in records[:size]}:
            assembler.add([record for record in records[:size] if type(record) is kind], offset=0, now=0.0)
        del records[:size]
    assert read_trace(assembler.close_one(float("inf")).trace) == read_trace(trace)


@settings(max_examples=300)
@given(any_trace, st.lists(any_value, min_size=1, max_size=4), st.randoms(use_true_random=True))
def test_wrong_values_and_parents_never_raise_and_give_turns_that_can_be_stored(trace, values, random):
    trace = msgspec.msgpack.decode(msgspec.msgpack.encode(trace), type=Trace)
    spans = list(trace.spans.values())
    for span in spans:
        if random.random() < 0.2:
            span.parent_id = random.choice(spans).span_id
        for attributes in (span.attributes, *(event.attributes for event in span.events)):
            attributes.update({key: random.choice(values) for key in attributes if random.random() < 0.15})
    turns = read_trace(trace).turns
    assert msgspec.json.decode(msgspec.json.encode(turns), type=list[Turn]) == turns
    assert len({turn.turn_id for turn in turns}) == len(turns)


def chain(run, size):
    with run.agent():
        for _ in range(size):
            run.parent = run.add("step").span_id
            run.chat([ASKED], says(DUE))


def nested_agents(run, size):
    for number in range(size):
        with run.agent(attributes={"spanjudge.case.id": "k"}) as agent:
            run.chat([ASKED], says(call(str(number))))
        run.parent = agent.span_id


def cycle(run, size):
    spans = [run.tool(None) if number % 2 else run.chat([ASKED], says(call())) for number in range(size)]
    for span, parent in zip(spans, spans[1:] + spans[:1], strict=True):
        span.parent_id = parent.span_id


def many_turns(run, size):
    with run.agent():
        for number in range(size // 3):
            run.look_up(call_id=str(number), asked=user(f"Question {number}"))


def many_calls_without_ids(run, size):
    calls = [call(None, arguments={"loan_id": number}) for number in range(size)]
    with run.agent():
        run.chat([ASKED], says(*calls))
        for number in reversed(range(size)):
            run.tool(None, arguments={"loan_id": number})
        run.chat([ASKED, says(*calls), *[returns(None)] * size], says(DUE))


def steps_taken(shape, size):
    """Function calls, which unlike time do not depend on the machine's load."""
    run, steps = Recorder(), []
    shape(run, size)
    sys.setprofile(lambda *_: steps.append(None))
    try:
        read_trace(run.trace)
    finally:
        sys.setprofile(None)
    return len(steps)


@pytest.mark.parametrize("shape", [chain, nested_agents, cycle, many_turns, many_calls_without_ids])
def test_work_grows_in_step_with_the_trace(shape):
    assert steps_taken(shape, 900) < 3.6 * steps_taken(shape, 300)
