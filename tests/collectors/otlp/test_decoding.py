import base64
import gzip
import json
import zlib
from contextlib import suppress

import pytest
import zstandard
from google.protobuf.json_format import MessageToDict
from hypothesis import given
from hypothesis import strategies as st
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from spanjudge.collectors.errors import InputError
from spanjudge.collectors.otlp import limits
from spanjudge.collectors.otlp.batch import Batch, Signal
from spanjudge.collectors.otlp.decode import decode, decode_logs, decode_spans
from spanjudge.collectors.otlp.from_json import key_values, load_json
from spanjudge.collectors.otlp.inflate import inflate
from spanjudge.collectors.span import Event, Source
from tests.support.otlp import TRACE, json_request, json_span, logs_request, span, spans_request, text

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.text() | st.floats(-1e300, 1e300),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)
FULL_SPAN = span(
    2,
    parent_span_id=(1).to_bytes(8),
    start_time_unix_nano=10,
    end_time_unix_nano=20,
    flags=0x301,
    trace_state="ot=th:c",
    dropped_attributes_count=3,
    status={"code": 2, "message": "timed out"},
    attributes=[text("question", "où?" * 100), {"key": "raw", "value": {"bytes_value": b"\xff\x00"}}],
    events=[{"name": "exception", "time_unix_nano": 15, "attributes": [text("exception.type", "Timeout")]}],
)


def from_protobuf(body):
    return Batch.from_protobuf(Signal.TRACES, body)


def from_json(*spans):
    return Batch.from_json(Signal.TRACES, load_json(json.dumps(json_request(*spans)).encode()))


def field(number, content):
    length, size = bytearray(), len(content)
    while size > 127:
        length.append(size & 127 | 128)
        size >>= 7
    return bytes([number << 3 | 2, *length, size]) + content


def raw_request(*spans):
    ids = field(1, bytes.fromhex(TRACE)) + field(2, b"12345678")
    return field(1, field(2, b"".join(field(2, ids + content) for content in spans)))


def test_a_span_keeps_all_that_the_dialects_need():
    [read] = decode_spans(spans_request(FULL_SPAN))
    assert (read.trace_id, read.span_id, read.parent_id) == (TRACE, f"{2:016x}", f"{1:016x}")
    assert (read.name, read.start_ns, read.end_ns, read.error) == ("span 2", 10, 20, "timed out")
    assert (read.remote_parent, read.trace_state, read.dropped_attributes) == (True, "ot=th:c", 3)
    assert read.attributes == {"question": "où?" * 100, "raw": "/wA="}
    assert read.events == (Event("exception", 15, {"exception.type": "Timeout"}),)
    assert read.source == Source({"service.name": "shop"}, "library", "2")
    assert 400 < read.size < 700


def test_a_parent_of_zeros_is_none():
    assert decode_spans(spans_request(span(parent_span_id=bytes(8))))[0].parent_id == ""


def test_a_log_record_is_named_by_its_field_or_by_the_older_attribute():
    ids = {"trace_id": bytes.fromhex(TRACE), "observed_time_unix_nano": 7, "body": {"string_value": "hi"}}
    body = logs_request(ids | {"event_name": "new"}, ids | {"attributes": [text("event.name", "old")]})
    assert [(log.event_name, log.time_ns, log.body) for log in decode_logs(body)] == [
        ("new", 7, "hi"),
        ("old", 7, "hi"),
    ]


def test_a_good_request_is_kept_as_it_came():
    body = spans_request(span(1), span(2))
    batch = from_protobuf(body)
    assert (batch.count, batch.rejected) == (2, {})
    assert batch.split(1)[0][1] is body


@given(st.dictionaries(st.text(max_size=4), VALUES, max_size=2))
def test_any_value_comes_back_as_it_was_sent(attributes):
    [read] = decode_spans(from_json(json_span(attributes=key_values(attributes))).body)
    assert json.dumps(read.attributes) == json.dumps(attributes)


def test_the_spans_of_a_request_hold_a_repeated_text_once_and_each_counts_its_size():
    attributes = key_values({"instructions": "Answer briefly. " * 50})
    first, second = decode_spans(from_json(*(json_span(n, attributes=attributes) for n in (1, 2))).body)
    assert first.attributes["instructions"] is second.attributes["instructions"]
    assert first.size == second.size > 800


def test_an_attribute_without_a_key_or_a_value_leaves_the_others_in_place():
    pairs = [{"key": "a"}, {"value": {"string_value": "x"}}, {}, text("b", "y")]
    [read] = decode_spans(spans_request(span(attributes=pairs, events=[{"attributes": pairs[:2]}])))
    assert read.attributes == {"a": None, "": None, "b": "y"}
    assert read.events[0].attributes == {"a": None, "": "x"}


def test_spans_share_no_value_that_could_be_changed():
    attributes = key_values({"reasons": ["stop"]})
    first, second = decode_spans(from_json(*(json_span(n, attributes=attributes) for n in (1, 2))).body)
    first.attributes["reasons"].clear()
    assert second.attributes == {"reasons": ["stop"]}


@pytest.mark.parametrize("snake_case", [False, True])
@pytest.mark.parametrize("numbered_enums", [False, True])
def test_protobufs_own_json_reads_like_protobuf(snake_case, numbered_enums):
    body = spans_request(FULL_SPAN)
    request = ExportTraceServiceRequest.FromString(body)
    document = MessageToDict(request, preserving_proto_field_name=snake_case, use_integers_for_enums=numbered_enums)
    assert decode_spans(Batch.from_json(Signal.TRACES, document).body) == decode_spans(body)


@pytest.mark.parametrize(
    "trace_id", ["", "abcd", "0" * 32, "z" * 32, TRACE + "00", base64.b64encode(bytes(range(24))).decode(), 7, [], {}]
)
def test_a_json_id_of_the_wrong_length_is_rejected(trace_id):
    batch = from_json(json_span(1, traceId=trace_id), json_span(2))
    assert (batch.count, batch.rejected) == (1, {"bad_trace_id": 1})


def test_a_span_with_a_field_of_the_wrong_type_is_rejected_alone():
    batch = from_json(json_span(1, startTimeUnixNano="noon"), "span", json_span(3, events={}), json_span(4))
    assert batch.rejected == {"malformed": 3}
    assert [read.name for read in decode_spans(batch.body)] == ["span 4"]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"intValue": "12"}, 12),
        ({"intValue": 2**64}, "18446744073709551616"),
        ({"intValue": 1.5}, "1.5"),
        ({"doubleValue": "-Infinity"}, "-Infinity"),
        ({"stringValue": 5}, "5"),
        ({"bytesValue": "aGk="}, "hi"),
        ("unwrapped", "unwrapped"),
    ],
)
def test_an_odd_value_does_not_cost_its_span(value, expected):
    [read] = decode_spans(from_json(json_span(attributes=[{"key": "odd", "value": value}])).body)
    assert read.attributes == {"odd": expected}


def test_a_broken_protobuf_span_is_rejected_alone():
    batch = from_protobuf(raw_request(field(5, b"first"), b"\x4a\x7f", field(5, b"last")))
    assert batch.rejected == {"malformed": 1}
    assert [read.name for read in decode_spans(batch.body)] == ["first", "last"]


@pytest.mark.parametrize("depth", [limits.NESTING, limits.NESTING + 1, 200])
@pytest.mark.parametrize("encoding", ["protobuf", "json"])
def test_a_deep_value_is_cut_and_marked(depth, encoding):
    raw, spelt = field(1, b"leaf"), {"stringValue": "leaf"}
    for _ in range(depth):
        raw = field(6, field(1, field(1, b"k") + field(2, raw)))
        spelt = {"kvlistValue": {"values": [{"key": "k", "value": spelt}]}}
    if encoding == "json":
        batch = from_json(json_span(events=[{"attributes": [{"key": "k", "value": spelt}]}]))
    else:
        batch = from_protobuf(raw_request(field(11, field(3, field(1, b"k") + field(2, raw)))))
    value = decode_spans(batch.body)[0].events[0].attributes["k"]
    for _ in range(limits.NESTING):
        value = value["k"]
    assert value == ("leaf" if depth == limits.NESTING else limits.CUT_MARK)


def test_a_long_value_is_cut_and_marked():
    longest = "x" * limits.VALUE_LENGTH
    [read] = decode_spans(spans_request(span(attributes=[text("fits", longest), text("long", longest + "y")])))
    assert read.attributes == {"fits": longest, "long": longest + limits.CUT_MARK}


def test_a_crowd_of_empty_items_is_refused_before_it_is_parsed(monkeypatch):
    monkeypatch.setattr(limits, "REQUEST_ITEMS", 1000)
    with pytest.raises(limits.TooLarge):
        from_protobuf(raw_request(b"\x5a\x00" * 1001))
    with pytest.raises(limits.TooLarge):
        from_json(json_span(events=[{}] * 2001))
    assert from_protobuf(spans_request(span(name="\n" * 3000))).count == 1
    assert from_json(json_span(name='{",[\\' * 300_000)).count == 1


@given(st.lists(st.integers(1, 20), max_size=30), st.integers(1, 8))
def test_splitting_keeps_every_span_and_never_parts_a_trace(traces, partitions):
    body = spans_request(*(span(n, trace_id=trace.to_bytes(16)) for n, trace in enumerate(traces, 1)))
    found = [(number, read) for number, part in from_protobuf(body).split(partitions) for read in decode_spans(part)]
    assert sorted((read for _, read in found), key=lambda read: read.span_id) == decode_spans(body)
    assert len({(number, read.trace_id) for number, read in found}) == len(set(traces))


def test_a_traces_partition_never_changes_and_its_logs_share_it():
    logs = Batch.from_protobuf(Signal.LOGS, logs_request({"trace_id": bytes.fromhex(TRACE)}))
    assert from_protobuf(spans_request(span())).split(1000)[0][0] == logs.split(1000)[0][0] == 813


@given(st.sampled_from(Signal), st.integers(0, 600), st.integers(0, 8), st.binary(max_size=8))
def test_damaged_protobuf_is_refused_or_gives_a_clean_batch(signal, position, length, damage):
    body = spans_request(FULL_SPAN, span(3))
    with suppress(InputError):
        batch = Batch.from_protobuf(signal, body[:position] + damage + body[position + length :])
        assert Batch.from_protobuf(signal, batch.body) == Batch(signal, batch.body, batch.count)
        assert len(decode(signal, batch.body)) == batch.count


@given(st.sampled_from(sorted(FULL_SPAN)), VALUES)
def test_any_value_in_any_field_spares_the_next_span(key, value):
    batch = from_json(json_span(1, **{key: value}), json_span(2))
    assert decode_spans(batch.body)[-1].name == "span 2"
    assert batch.count + batch.faulty == 2


PACKERS = [
    ("gzip", gzip.compress),
    ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    ("zstd", zstandard.compress),
]


@pytest.mark.parametrize(("encoding", "pack"), PACKERS)
def test_inflating_is_whole_or_refused(encoding, pack):
    data = json.dumps(list(range(30_000))).encode()
    assert inflate(pack(data) + pack(b"more"), encoding, len(data) + 4) == data + b"more"
    with pytest.raises(limits.TooLarge):
        inflate(pack(data), encoding, len(data) - 1)
    with pytest.raises(InputError, match="cut short"):
        inflate(pack(data)[:-3], encoding, len(data))
