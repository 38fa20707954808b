"""Fuzzes the way from bytes to turns. Whatever the bytes, the only exception allowed is `InputError`.

    pip install atheris
    python tests/fuzz/decoders.py CORPUS_FOLDER -max_total_time=600 -max_len=16384

An input's first byte chooses its way in. An empty corpus folder is given a sample of each format.
"""

import gzip
import json
import sys
from contextlib import suppress
from pathlib import Path

import atheris
import msgspec
import zstandard

with atheris.instrument_imports(include=["spanjudge"]):
    from spanjudge.collectors.errors import InputError
    from spanjudge.collectors.files.content import batches_in
    from spanjudge.collectors.otlp import limits
    from spanjudge.collectors.otlp.batch import Batch, Signal
    from spanjudge.collectors.otlp.decode import decode
    from spanjudge.collectors.otlp.from_json import load_json
    from spanjudge.collectors.otlp.inflate import inflate
    from spanjudge.collectors.reading import read_trace
    from spanjudge.collectors.span import Span, Trace

limits.FILE_BYTES = limits.MIB  # A bomb that is refused proves the same at any size, and sooner at this one.

WAYS_IN = (
    lambda data: [batch for _, batch in batches_in(data)],
    lambda data: [Batch.from_protobuf(Signal.TRACES, data)],
    lambda data: [Batch.from_protobuf(Signal.LOGS, data)],
    lambda data: [Batch.from_json(Signal.TRACES, load_json(data))],
    lambda data: [Batch.from_json(Signal.LOGS, load_json(data))],
    lambda data: [Batch.from_protobuf(Signal.TRACES, inflate(data, "deflate", limits.MIB))],
)


def try_input(data):
    batches = []
    with suppress(InputError):
        batches = WAYS_IN[data[0] % len(WAYS_IN)](data[1:]) if data else []
    # What has been accepted must go all the way.
    traces = {}
    for batch in batches:
        records = [record for _, body in batch.split(2) for record in decode(batch.signal, body)]
        assert len(records) == batch.count
        for record in records:
            trace = traces.setdefault(record.trace_id, Trace(record.trace_id))
            if isinstance(record, Span):
                trace.spans[record.span_id] = record
            else:
                trace.logs.append(record)
    for trace in traces.values():
        msgspec.json.encode(read_trace(trace).turns)


def samples():
    call = {"id": "c1", "function": {"name": "stock", "arguments": '{"item": 7}'}}
    chat = {
        "id": "case",
        "tools": [{"function": {"name": "stock", "parameters": {"type": "object"}}}],
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": "Any left?"}]},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c1", "content": '{"left": 2}'},
            {"role": "assistant", "content": "Two."},
        ],
    }
    ids = {"traceId": "a" * 32, "spanId": "b" * 16}
    attributes = [{"key": "k", "value": {"kvlistValue": {"values": [{"key": "n", "value": {"doubleValue": 0.5}}]}}}]
    spans = {"resourceSpans": [{"scopeSpans": [{"spans": [ids | {"attributes": attributes, "status": {"code": 2}}]}]}]}
    logs = {"resourceLogs": [{"scopeLogs": [{"logRecords": [ids | {"body": {"intValue": "1"}}]}]}]}
    jaeger = {"traceID": "a", "spanID": "b", "operationName": "x", "startTime": 1, "tags": [{"key": "k", "value": 1}]}
    console = {"name": "x", "context": {"trace_id": "0x" + "a" * 32, "span_id": 1}, "start_time": "2026-01-01T00:00Z"}
    for document in (chat, spans, logs, {"data": [{"spans": [jaeger]}]}, console):
        text = json.dumps(document, indent=1)
        yield from (text.encode(), text.encode("utf-16"), gzip.compress(text.encode()))
        for _, batch in batches_in(text.encode()):
            packed = zstandard.compress(batch.body)
            yield from (batch.body, len(packed).to_bytes(4) + packed)


if __name__ == "__main__":
    corpus = Path(sys.argv[1])
    corpus.mkdir(exist_ok=True)
    if not any(corpus.iterdir()):
        for number, sample in enumerate(samples()):
            for way in range(len(WAYS_IN)):
                (corpus / f"sample-{number}-{way}").write_bytes(bytes([way]) + sample)
    atheris.Setup(sys.argv, try_input)
    atheris.Fuzz()
