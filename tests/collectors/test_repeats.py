from pathlib import Path

import msgspec
import pytest

from spanjudge.collectors import open_trace, repeats
from spanjudge.collectors.assembly import Assembler, AssemblySettings
from spanjudge.collectors.files import read_traces_and_turns
from spanjudge.collectors.otlp.decode import decode_spans
from spanjudge.collectors.reading import read_trace
from spanjudge.collectors.span import Trace
from tests.support.long_turns import long_turn
from tests.support.traffic import Traffic, request

RECORDINGS = sorted(Path(__file__).with_name("recordings").glob("*.jsonl"))


@pytest.fixture(scope="module")
def spans():
    return decode_spans(request(long_turn(Traffic(1), 40, 10_000)))


def assembled(spans):
    assembler = Assembler(AssemblySettings())
    for span in spans:
        assembler.add([span], 0, 0)
    return assembler.close_one(10)


def as_sent(spans):
    return Trace(spans[0].trace_id, {span.span_id: span for span in spans})


@pytest.mark.parametrize("order", [list, reversed])
def test_a_repeated_history_is_held_once_and_reads_the_same(spans, order):
    closed = assembled(order(spans))
    assert sum(span.size for span in spans) > 20 * 40 * 10_000
    assert closed.held.size < 3 * 40 * 10_000
    assert read_trace(closed.trace) == read_trace(as_sent(spans))


@pytest.mark.parametrize("place", [0, 0.5, 1])
def test_a_history_that_departs_from_the_last_one_is_kept_as_it_was_sent(spans, place):
    edited = [msgspec.structs.replace(span, attributes=dict(span.attributes)) for span in spans]
    for number, span in enumerate(edited):
        if history := span.attributes.get("gen_ai.input.messages"):
            at = int(place * len(history))
            span.attributes["gen_ai.input.messages"] = f"{history[:at]}é{number}{history[at:]}"
    closed = assembled(edited)
    assert repeats.storable(closed.trace) == as_sent(edited)
    assert closed.held.size < sum(span.size for span in edited) / 3


def test_every_recording_reads_the_same_in_pieces(monkeypatch):
    def readings():
        return [read_trace(trace) for file in RECORDINGS for trace in read_traces_and_turns([file])]

    whole = readings()
    monkeypatch.setattr(open_trace, "LIGHT_BYTES", 0)
    for name, value in {"LONG_TEXT": 300, "SHORTEST_PIECE": 10, "JOINED_ANYWAY": 0}.items():
        monkeypatch.setattr(repeats, name, value)
    assert readings() == whole != []


def test_a_heavy_trace_can_be_set_aside_and_says_when_it_was_cut(spans, monkeypatch):
    trace = assembled(spans).trace
    assert msgspec.json.decode(msgspec.json.encode(repeats.storable(trace)), type=Trace) == as_sent(spans)
    monkeypatch.setattr(repeats, "STORED_BYTES", 2_000_000)
    stored = repeats.storable(trace)
    assert stored.cut
    assert len(msgspec.json.encode(stored)) < 2_200_000
    assert read_trace(stored).turns[0].answer == read_trace(trace).turns[0].answer
