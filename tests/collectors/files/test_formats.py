import gzip
import io
import json
import re
from contextlib import suppress

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import ConsoleLogRecordExporter, SimpleLogRecordProcessor
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

from spanjudge.collectors.errors import InputError
from spanjudge.collectors.files import read_traces_and_turns
from spanjudge.collectors.files.content import batches_in
from spanjudge.collectors.otlp import limits
from spanjudge.collectors.otlp.batch import Batch, Signal
from spanjudge.collectors.otlp.decode import decode
from spanjudge.collectors.span import Event, Source
from tests.support.otlp import TRACE, json_logs, json_request, json_span, logs_request, span, spans_request
from tests.support.places import SHARED, needs_shared

ROOT, CHILD = f"{1:016x}", f"{2:016x}"
REQUESTS = [json_request(json_span(2, parentSpanId=ROOT, name="où\u2028là 🙂")), json_request(json_span(1))]
LINES = "".join(json.dumps(request, ensure_ascii=False) + "\n" for request in REQUESTS)
BODIES = [Batch.from_json(Signal.TRACES, request).body for request in REQUESTS]
JAEGER = {
    "traceID": TRACE.lstrip("0"),
    "processes": {"p1": {"serviceName": "shop", "tags": [{"key": "host", "type": "string", "value": "a"}]}},
    "spans": [
        {
            "traceID": TRACE.lstrip("0"),
            "spanID": "2",
            "operationName": "lookup",
            "references": [{"refType": "FOLLOWS_FROM", "spanID": "9"}, {"refType": "CHILD_OF", "spanID": "1"}],
            "startTime": 5,
            "duration": 2,
            "processID": "p1",
            "tags": [
                {"key": "tries", "type": "int64", "value": 3},
                {"key": "error", "type": "bool", "value": True},
                {"key": "otel.status_description", "type": "string", "value": "no route"},
                {"key": "otel.library.name", "type": "string", "value": "tools"},
            ],
            "logs": [{"timestamp": 6, "fields": [{"key": "event", "value": "exception"}, {"key": "n", "value": 1}]}],
        }
    ],
}


def framed(*messages):
    return b"".join(len(message).to_bytes(4) + message for message in messages)


SAVED = {
    "array": json.dumps(REQUESTS).encode(),
    "pretty": "\n".join(json.dumps(request, indent=2) for request in REQUESTS).encode(),
    "pretty after a blank line": b"\n" + json.dumps(REQUESTS, indent="\t").encode(),
    "blank lines": ("\n" + LINES.replace("\n", "\n \n")).encode(),
    "crlf": LINES.replace("\n", "\r\n").encode(),
    "bom on each line": ("\ufeff" + LINES.replace("\n", "\n\ufeff")).encode(),
    "utf-16": LINES.encode("utf-16"),
    "utf-16 without a bom": ("\n" + LINES).encode("utf-16-le"),
    "utf-16 big-endian": LINES.encode("utf-16-be"),
    "gzip": gzip.compress(LINES.encode("utf-16")),
    "zstd": zstandard.compress(LINES.encode()),
    "with metrics": ('{"resourceMetrics": []}\n{}\n' + LINES).encode(),
    "protobuf": b"".join(BODIES),
    "protobuf in gzip": gzip.compress(b"".join(BODIES)),
    "collector protobuf": framed(*BODIES),
    "collector protobuf in zstd": framed(*map(zstandard.compress, BODIES)),
    "collector json in zstd": framed(*(zstandard.compress(json.dumps(request).encode()) for request in REQUESTS)),
    "tempo": LINES.replace("resourceSpans", "batches").replace("scopeSpans", "instrumentationLibrarySpans").encode(),
    "tempo v2": json.dumps([{"trace": request, "metrics": {}} for request in REQUESTS]).encode(),
}


@pytest.fixture
def read(tmp_path):
    def read(content):
        if not isinstance(content, bytes):
            content = (content if isinstance(content, str) else json.dumps(content)).encode()
        (tmp_path / "saved").write_bytes(content)
        return list(read_traces_and_turns([tmp_path / "saved"]))

    return read


@pytest.mark.parametrize("form", SAVED)
def test_however_it_was_saved_a_file_reads_the_same(read, form):
    [trace] = read(SAVED[form])
    assert [trace] == read(LINES)
    assert (trace.complete, trace.spans[CHILD].name) == (True, "où\u2028là 🙂")


def test_protobuf_is_never_taken_for_text(read):
    # At some sizes a request starts with the bytes of a line feed and a bracket.
    for size in range(140):
        assert len(read(spans_request(span(name="x" * size)))) == 1


def test_protobuf_logs_are_told_from_spans(read):
    logs = logs_request({"trace_id": bytes.fromhex(TRACE), "event_name": "gen_ai.choice"})
    [trace] = read(framed(logs, *BODIES))
    assert (len(trace.spans), [log.event_name for log in trace.logs]) == (2, ["gen_ai.choice"])


@pytest.mark.parametrize("document", [JAEGER, {"data": [JAEGER], "errors": None}])
def test_jaeger(read, document):
    [trace] = read(document)
    found = trace.spans[CHILD]
    assert (trace.trace_id, found.parent_id, found.start_ns, found.end_ns) == (TRACE, ROOT, 5000, 7000)
    assert (found.name, found.error, found.attributes) == ("lookup", "no route", {"tries": 3})
    assert found.events == (Event("exception", 6000, {"n": 1}),)
    assert found.source == Source({"host": "a", "service.name": "shop"}, "tools")


def test_the_sdks_console_dump_among_a_programs_own_output(read):
    console = io.StringIO()
    spans, logs = TracerProvider(resource=Resource({"service.name": "shop"})), LoggerProvider()
    spans.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=console)))
    logs.add_log_record_processor(SimpleLogRecordProcessor(ConsoleLogRecordExporter(out=console)))
    tracer = spans.get_tracer("agent")
    print("[INFO] starting {", file=console)
    with tracer.start_as_current_span("run") as run, suppress(KeyError):
        logs.get_logger("agent").emit(event_name="gen_ai.user.message", body={"content": "Hi"})
        print("{'thinking': True}", end="", file=console)
        with tracer.start_as_current_span("tool", attributes={"ids": [1, 2]}):
            raise KeyError("order")
    [trace] = read(console.getvalue())
    root, tool = sorted(trace.spans.values(), key=lambda found: found.name)
    assert (trace.complete, int(trace.trace_id, 16)) == (True, run.context.trace_id)
    assert abs(root.start_ns - run.start_time) < 2000
    assert (root.error, root.source.resource) == (None, {"service.name": "shop"})
    assert (tool.error, tool.attributes, tool.events[0].name) == ("KeyError: 'order'", {"ids": [1, 2]}, "exception")
    assert [(log.span_id, log.event_name, log.body) for log in trace.logs] == [
        (root.span_id, "gen_ai.user.message", {"content": "Hi"})
    ]


@pytest.mark.parametrize(
    "spelt",
    [
        {"trace_id": TRACE, "span_id": CHILD, "parent_span_id": ROOT, "status": {"code": "ERROR"}},
        {"traceId": TRACE, "spanId": CHILD, "parentSpanId": ROOT, "status": {"code": 2}},
        {"context": {"trace_id": int(TRACE, 16), "span_id": 2}, "parent": {"span_id": 1}, "status_code": "error"},
    ],
)
@pytest.mark.parametrize("start", [1_500_000_000, 1.5, "1970-01-01T01:00:01.5+01:00"])
def test_other_span_dumps(read, spelt, start):
    [trace] = read({"spans": [spelt | {"name": "tool", "start_time": start, "attributes": {"a": {"b": 1}}}]})
    found = trace.spans[CHILD]
    assert (trace.trace_id, found.parent_id, found.error) == (TRACE, ROOT, "")
    assert (found.start_ns, found.attributes) == (1_500_000_000, {"a": {"b": 1}})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("\n\nname,age\n", "line 3: neither JSON nor OTLP protobuf"),
        (b"\x89PNG\r\n", "neither JSON nor OTLP protobuf"),
        (LINES + '{"resourceSpans": [', "line 3: the JSON that starts here is cut short"),
        (LINES + '\n{\n"a" 1}', "line 4: broken JSON at line 5, column 5"),
        (LINES + '{"a": 1}', "line 3: an object with the keys ['a'] is not OTLP"),
        (LINES.encode() + '{"é": 1}'.encode("cp1252"), "line 3: not valid UTF-8"),
        ({"resourceSpans": 7}, "line 1: not an OTLP/JSON request: resourceSpans must be a list"),
        (json_request(json_span(traceId="ab")), "line 1: 1 bad_trace_id"),
        ("[" * 100_000, "line 1: the JSON is nested too deeply"),
        ({"spans": [{"operationName": "x"}]}, "missing required field `traceID`"),
        ({"name": "x", "span_id": ROOT, "start_time": "noon"}, "the time 'noon'"),
        (gzip.compress(LINES.encode(), mtime=0)[:-9], "the gzip data is cut short"),
        (framed(*BODIES)[:-1], "message 2: the file ends in the middle of it"),
        (BODIES[0][:-1], "not an OTLP protobuf request"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unreadable_file_gets_its_name_line_and_cause(read, content, message):
    with pytest.raises(InputError, match=f"saved: .*{re.escape(message)}"):
        read(content)


def test_a_file_is_limited_in_size_packed_or_not(read, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", limits.MIB)
    content = LINES.encode() + b" " * limits.MIB
    for saved in (content, gzip.compress(content)):
        with pytest.raises(InputError, match="over 1 MiB"):
            read(saved)


def test_a_bad_span_is_reported_and_the_rest_read(read, caplog):
    [trace] = read(LINES + json.dumps(json_request(json_span(3, spanId=""))))
    assert len(trace.spans) == 2
    assert "saved: 1 left out, first at line 3: 1 bad_span_id" in caplog.text


def test_a_folder_gathers_a_trace_from_its_files_and_skips_other_files(tmp_path, caplog):
    (tmp_path / "later").mkdir()
    (tmp_path / "a.json").write_text(json.dumps(REQUESTS[0] | json_logs({"traceId": TRACE})))
    (tmp_path / "later" / "b.pb").write_bytes(BODIES[1])
    (tmp_path / "notes.txt").write_text("Monday's outage")
    (tmp_path / ".hidden").write_text("{")
    [trace] = read_traces_and_turns([tmp_path])
    assert (len(trace.spans), len(trace.logs), trace.complete) == (2, 1, True)
    assert "notes.txt: skipped" in caplog.text
    (tmp_path / "broken.jsonl").write_text(LINES[:-9])
    with pytest.raises(InputError, match=r"broken\.jsonl: line 2"):
        list(read_traces_and_turns([tmp_path]))


def test_nothing_to_read_is_an_error(tmp_path):
    with pytest.raises(InputError, match="holds no trace files"):
        list(read_traces_and_turns([tmp_path]))
    with pytest.raises(InputError, match="absent: No such file"):
        list(read_traces_and_turns([tmp_path / "absent"]))


def test_standard_input(read, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(SAVED["gzip"])))
    assert list(read_traces_and_turns(["-"])) == read(LINES)


def test_traces_come_in_the_order_that_they_began(read):
    spans = [json_span(traceId=f"{n:032x}", startTimeUnixNano=start) for n, start in [(1, 9), (3, 5), (2, 5)]]
    assert [int(trace.trace_id) for trace in read(json_request(*spans))] == [2, 3, 1]


@pytest.mark.parametrize(
    ("spans", "complete"),
    [
        ([json_span(2, parentSpanId=ROOT)], False),
        ([json_span(2, parentSpanId=ROOT, flags=0x300)], True),
        ([json_span(1), json_span(3, parentSpanId=CHILD)], False),
        ([json_span(1), json_span(1)], True),
    ],
)
def test_a_trace_is_complete_with_a_root_and_every_parent(read, spans, complete):
    [trace] = read(json_request(*spans))
    assert (trace.complete, trace.cut) == (complete, False)


def test_an_endless_trace_is_cut_and_keeps_its_root(read):
    children = [span(n, parent_span_id=(1).to_bytes(8)) for n in range(2, limits.SPANS_PER_TRACE + 50)]
    [trace] = read(spans_request(*children, span(1)))
    assert (trace.cut, trace.complete, len(trace.spans)) == (True, True, limits.SPANS_PER_TRACE + 1)


@given(st.sampled_from([*SAVED.values(), json.dumps(JAEGER).encode()]), st.integers(0, 500), st.binary(max_size=4))
def test_a_damaged_file_is_read_or_refused(content, position, damage):
    with suppress(InputError):
        for _, batch in batches_in(content[:position] + damage + content[position + 1 :]):
            assert len(decode(batch.signal, batch.body)) == batch.count


EXAMPLES = [file for file in (SHARED / "datasets/otel-traces").glob("*/*.json") if "eval" not in file.name]


@pytest.mark.parametrize("file", sorted(EXAMPLES), ids=lambda file: file.name)
@needs_shared
def test_other_peoples_files_lose_no_span(file, caplog):
    ids = set(re.findall(r'"(?:span_id|spanId|spanID)": "([^"]+)",\s*"(?:parent|name|operation)', file.read_text()))
    assert sum(len(trace.spans) for trace in read_traces_and_turns([file])) == len(ids) > 0
    assert not caplog.text
