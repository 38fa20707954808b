"""Damage to a file's bytes seldom leaves JSON, so here each part of each format is swapped for each odd value."""

import json
from contextlib import suppress

import pytest

from spanjudge.collectors.errors import InputError
from spanjudge.collectors.files.content import batches_in
from spanjudge.collectors.otlp.decode import decode
from tests.support.otlp import TRACE, json_logs, json_request, json_span

ODD = [None, True, -1, 10**400, 0.5, float("nan"), float("inf"), "", "²", "\ud800", [], [[]], {}, {"\ud800": None}]
PAIRS = [{"key": "k", "value": {"arrayValue": {"values": [{"bytesValue": "aGk="}, {"doubleValue": 1}]}}}]
TAGS = [{"key": "error", "value": True}, {"key": "otel.scope.name", "value": "n"}, {"key": "event", "value": "e"}]
JAEGER_SPAN = {"traceID": "a", "spanID": "b", "operationName": "x", "startTime": 1, "tags": TAGS, "processID": "p"}
DOCUMENTS = {
    "spans": json_request(json_span(attributes=PAIRS, status={"code": 2}, kind="CLIENT", links=[{"spanId": "a"}])),
    "logs": json_logs({"traceId": TRACE, "body": {"boolValue": True}, "timeUnixNano": "1", "severityNumber": 9}),
    "jaeger": {
        "spans": [JAEGER_SPAN | {"references": [{"spanID": "c"}], "logs": [{"timestamp": 1, "fields": TAGS}]}],
        "processes": {"p": {"serviceName": "shop"}},
    },
    "console": {
        "name": "x",
        "context": {"trace_id": f"0x{TRACE}", "span_id": 1},
        "parent": {"span_id": 2},
        "start_time": "2026-01-01T00:00Z",
        "status": {"status_code": "ERROR", "description": "no"},
        "events": [{"name": "e", "timestamp": 1, "attributes": {"k": [1]}}],
        "resource": {"attributes": {"k": 1}},
    },
    "transcript": {
        "id": 1,
        "model": "m",
        "spanjudge.goal": "g",
        "tools": [{"function": {"name": "t"}}],
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": "q"}]},
            {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "t", "arguments": "{}"}}]},
            {"role": "tool", "tool_call_id": "a", "name": "t", "content": "r"},
        ],
    },
}


def swapped(value):
    yield from ODD
    if isinstance(value, dict):
        yield value | {"\ud800": 1}
        for key, inner in value.items():
            yield from (value | {key: odd} for odd in swapped(inner))
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            yield from ([*value[:index], odd, *value[index + 1 :]] for odd in swapped(inner))


@pytest.mark.parametrize("name", DOCUMENTS)
def test_any_odd_value_anywhere_is_read_or_refused(name):
    read = 0
    for document in swapped(DOCUMENTS[name]):
        with suppress(InputError):
            for _, batch in batches_in(json.dumps(document).encode()):
                assert len(decode(batch.signal, batch.body)) == batch.count
                read += batch.count
    assert read > 2 * len(ODD)
