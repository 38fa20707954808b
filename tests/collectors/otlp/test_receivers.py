import asyncio
import base64
import gzip
import io
import json
import math
import zlib

import aiohttp
import grpc
import pytest
import zstandard
from google.rpc.error_details_pb2 import RetryInfo
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from spanjudge.collectors.otlp import limits
from spanjudge.collectors.otlp.batch import Signal
from spanjudge.collectors.otlp.ingest import Busy
from spanjudge.collectors.otlp.receivers import receive
from spanjudge.collectors.otlp.settings import ReceiverSettings
from tests.support.otlp import (
    TRACE,
    RecordingSink,
    json_logs,
    json_request,
    json_span,
    logs_request,
    receiving,
    span,
    spans_request,
    text,
)

PROTOBUF, JSON = "application/x-protobuf", "application/json"
ONE_SPAN = spans_request(span())


@pytest.fixture
async def sink():
    async with receiving() as sink:
        yield sink


async def post(sink, body, path="/v1/traces", content_type=None, method="POST", **headers):
    if isinstance(body, dict):
        body, content_type = json.dumps(body).encode(), content_type or JSON
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    headers["Content-Type"] = content_type or PROTOBUF
    data = io.BytesIO(body) if isinstance(body, bytes) else body
    async with aiohttp.request(method, f"http://{sink.http}{path}", data=data, headers=headers) as response:
        return response, await response.read()


async def call(sink, body, service="trace.v1.TraceService", **options):
    async with grpc.aio.insecure_channel(sink.grpc) as channel:
        return await channel.unary_unary(f"/opentelemetry.proto.collector.{service}/Export")(body, **options)


async def refusal(sink, body, **options):
    with pytest.raises(grpc.aio.AioRpcError) as raised:
        await call(sink, body, **options)
    return raised.value


async def test_full_success_is_an_empty_answer_in_the_requests_own_encoding(sink):
    assert await call(sink, ONE_SPAN) == b""
    response, body = await post(sink, ONE_SPAN)
    assert (response.status, response.content_type, body) == (200, PROTOBUF, b"")
    response, body = await post(sink, json_request(json_span()))
    assert (response.status, response.content_type, body) == (200, JSON, b"{}")
    assert len(sink.records()) == 3


async def test_empty_requests_and_metrics_succeed_and_leave_nothing(sink):
    assert await call(sink, b"") == b""
    assert await call(sink, b"\n\x00", "metrics.v1.MetricsService") == b""
    for body, path in [(b"", "/v1/traces"), ({}, "/v1/logs"), ({"resourceMetrics": []}, "/v1/metrics")]:
        assert (await post(sink, body, path))[0].status == 200
    assert sink.batches == sink.refusals == []


@pytest.mark.parametrize("path", ["/api/public/otel/v1/traces", "/otel/v1/traces", "//v1/traces/"])
async def test_vendors_paths(sink, path):
    await post(sink, ONE_SPAN, path)
    assert len(sink.records()) == 1


async def test_json_with_hex_ids_a_charset_and_unknown_fields(sink):
    document = json_request(json_span(traceId=TRACE.upper(), startTimeUnixNano=5, endTimeUnixNano="6", new={"a": 1}))
    await post(sink, document | {"later": 1}, content_type="Application/JSON; charset=utf-8")
    assert [(read.trace_id, read.start_ns, read.end_ns) for read in sink.records()] == [(TRACE, 5, 6)]


async def test_json_with_base64_ids_enum_names_and_snake_case(sink):
    spelt = {
        "trace_id": base64.b64encode(bytes.fromhex(TRACE)).decode(),
        "span_id": "AAAAAAAAAAE=",
        "kind": "SPAN_KIND_CLIENT",
        "status": {"code": "STATUS_CODE_ERROR"},
    }
    await post(sink, {"resource_spans": [{"scope_spans": [{"spans": [spelt]}]}]})
    assert [(read.trace_id, read.span_id, read.error) for read in sink.records()] == [(TRACE, f"{1:016x}", "")]


@pytest.mark.parametrize(
    ("encoding", "pack"), [("gzip", gzip.compress), ("deflate", zlib.compress), ("zstd", zstandard.compress)]
)
async def test_compressed_and_chunked_bodies(sink, encoding, pack):
    async def chunks(data):
        for byte in data:
            yield bytes([byte])

    await post(sink, chunks(pack(ONE_SPAN)), Content_Encoding=encoding)
    await post(sink, pack(json.dumps(json_request(json_span())).encode()), content_type=JSON, Content_Encoding=encoding)
    assert len(sink.records()) == 2


@pytest.mark.parametrize("compression", [grpc.Compression.Gzip, grpc.Compression.Deflate])
async def test_compressed_grpc(sink, compression):
    await call(sink, spans_request(span(name="a" * 5000)), compression=compression)
    assert sink.records()[0].name == "a" * 5000


async def test_bad_records_are_rejected_with_reasons_and_the_rest_kept(sink):
    body = spans_request(span(1, trace_id=b""), span(2), span(3, span_id=b"short"), span(4, parent_span_id=b"x"))
    for answer in (await call(sink, body), (await post(sink, body))[1]):
        partial = ExportTraceServiceResponse.FromString(answer).partial_success
        assert partial.rejected_spans == 3
        assert "1 bad_trace_id (a trace id must be 16 bytes" in partial.error_message
        assert "2 bad_span_id" in partial.error_message
    assert [read.name for read in sink.records()] == ["span 2", "span 2"]


async def test_logs_posted_to_the_traces_path(sink):
    record = {"trace_id": bytes.fromhex(TRACE), "span_id": b"12345678", "body": {"string_value": "hello"}}
    _, answer = await post(sink, logs_request(record, {"time_unix_nano": 1}))
    assert ExportTraceServiceResponse.FromString(answer).partial_success.rejected_spans == 2
    _, answer = await post(sink, json_logs({"traceId": TRACE}) | json_request(json_span()))
    partial = json.loads(answer)["partialSuccess"]
    assert partial["rejectedSpans"] == "1"
    assert "/v1/logs" in partial["errorMessage"]
    assert len(sink.records()) == 1


async def test_ordinary_logs_are_counted_and_their_sender_is_not_blamed(sink):
    body = logs_request({"body": {"string_value": "started"}}, {"trace_id": bytes.fromhex(TRACE)})
    assert await call(sink, body, "logs.v1.LogsService") == b""
    assert [(batch.count, batch.rejected) for batch in sink.batches] == [(1, {"untraced_log": 1})]
    assert len(sink.records(Signal.LOGS)) == 1


async def test_a_batch_over_16_mib_of_spans_larger_than_a_kafka_record(sink):
    body = spans_request(*(span(n, attributes=[text("big", "x" * 3 * limits.MIB)]) for n in range(1, 8)))
    await call(sink, body)
    await post(sink, body)
    assert [batch.body == body for batch in sink.batches] == [True, True]


async def test_one_hostile_value_harms_nothing_else(sink):
    odd = [text("nul", "a\0b"), text("half", "a###b"), {"key": "nan", "value": {"double_value": math.nan}}]
    await call(sink, spans_request(span(1, attributes=odd), span(2)).replace(b"###", b"\xed\xa0\xbd"))
    odd = [text("nul", "a\0b"), text("half", "a\ud83db"), {"key": "nan", "value": {"doubleValue": math.inf}}]
    await post(sink, json_request(json_span(1, attributes=odd), json_span(2)))
    assert [read.attributes for read in sink.records()] == [
        {"nul": "a\0b", "half": "a\ufffd\ufffd\ufffdb", "nan": "NaN"},
        {},
        {"nul": "a\0b", "half": "a\ufffdb", "nan": "Infinity"},
        {},
    ]


async def test_a_malformed_request_gets_a_status_in_its_own_encoding(sink):
    assert (await refusal(sink, ONE_SPAN[:-2])).code() == grpc.StatusCode.INVALID_ARGUMENT
    response, body = await post(sink, ONE_SPAN[:-2])
    assert (response.status, response.content_type) == (400, PROTOBUF)
    assert "ends in the middle" in Status.FromString(body).message
    for broken, cause in [(b"{", "not JSON"), (b"[]", "must be an object"), (b"[" * 100_000, "nested too deeply")]:
        response, body = await post(sink, broken, content_type=JSON)
        assert (response.status, response.content_type) == (400, JSON)
        assert cause in json.loads(body)["message"]
    assert (await post(sink, ONE_SPAN, Content_Encoding="gzip"))[0].status == 400
    assert sink.refusals == ["malformed"] * 6


@pytest.mark.parametrize(
    ("options", "status", "hint"),
    [
        ({"content_type": "text/plain"}, 415, b"application/x-protobuf"),
        ({"Content_Encoding": "snappy"}, 415, b"gzip"),
        ({"path": "/"}, 404, b"/v1/traces"),
        ({"method": "GET"}, 405, b"POST"),
    ],
)
async def test_a_misdirected_request_is_told_the_way(sink, options, status, hint):
    response, body = await post(sink, ONE_SPAN, **options)
    assert response.status == status
    assert hint in body


async def test_what_is_not_http_is_counted_and_never_echoed_into_the_log(sink, caplog):
    for sent in (b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0", b"POST / HTTP/1.1\r\nAuthorization: Bearer sesame\1\r\n\r\n"):
        reader, writer = await asyncio.open_connection(*sink.http.split(":"))
        writer.write(sent)
        assert b" 400 " in await reader.readline()
        writer.close()
    assert sink.refusals == ["malformed"] * 2
    assert len(caplog.text.splitlines()) == 1
    assert "gRPC" in caplog.text


async def test_an_oversized_request_is_refused_for_good_however_well_it_is_packed(sink):
    body = spans_request(span(name="x" * limits.REQUEST_BYTES))
    assert (await post(sink, body))[0].status == 413
    assert (await post(sink, gzip.compress(body, 1), Content_Encoding="gzip"))[0].status == 413
    for compression in (None, grpc.Compression.Gzip):
        error = await refusal(sink, body, compression=compression)
        assert error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
        assert "google.rpc.retryinfo-bin" not in error.trailing_metadata()
    assert await call(sink, ONE_SPAN) == b""
    assert (sink.refusals, len(sink.batches)) == (["too_large"] * 4, 1)


async def test_a_busy_sink_gives_a_delay_where_each_sender_looks_for_it(sink):
    sink.busy = [Busy("backlog", "the backlog is full", 1.5), Busy("disk_full", "the disk is full", 60)]
    error = await refusal(sink, ONE_SPAN)
    assert (error.code(), error.details()) == (grpc.StatusCode.UNAVAILABLE, "the backlog is full")
    [detail] = Status.FromString(error.trailing_metadata()["grpc-status-details-bin"]).details
    assert detail.value == error.trailing_metadata()["google.rpc.retryinfo-bin"]
    assert RetryInfo.FromString(detail.value).retry_delay.ToMilliseconds() == 1500
    response, _ = await post(sink, ONE_SPAN)
    assert (response.status, response.headers["Retry-After"]) == (503, "5")
    assert sink.refusals == ["backlog", "disk_full"]


async def test_memory_in_flight_is_bounded_and_given_back(sink, monkeypatch):
    monkeypatch.setattr(limits, "IN_FLIGHT_BYTES", len(ONE_SPAN) + 10)
    sink.durable.clear()
    first = asyncio.create_task(call(sink, ONE_SPAN))
    await sink.entered.wait()
    assert (await post(sink, ONE_SPAN))[0].status == 503
    assert (await refusal(sink, ONE_SPAN)).code() == grpc.StatusCode.UNAVAILABLE
    assert not first.done()
    sink.durable.set()
    await first
    assert (await post(sink, ONE_SPAN))[0].status == 200
    assert sink.refusals == ["in_flight"] * 2


async def test_a_stalled_upload_is_not_waited_for(sink, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_SECONDS", 0.05)
    reader, writer = await asyncio.open_connection(*sink.http.split(":"))
    writer.write(b"POST /v1/traces HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nContent-Length: 9\r\n\r\n{")
    assert b" 503 " in await reader.readline()
    writer.close()
    assert sink.refusals == ["slow_upload"]


async def test_stalled_grpc_uploads_give_way_to_others(sink, monkeypatch):
    monkeypatch.setattr(limits, "CONTESTED_UPLOAD_SECONDS", 0.05)
    async with grpc.aio.insecure_channel(sink.grpc) as channel:
        export = channel.stream_unary("/opentelemetry.proto.collector.trace.v1.TraceService/Export")
        stalled = [export() for _ in range(9)]
        await asyncio.wait([asyncio.ensure_future(upload.code()) for upload in stalled], return_when="FIRST_COMPLETED")
        assert await call(sink, ONE_SPAN, timeout=20) == b""
        assert set(sink.refusals) == {"slow_upload"}
        for upload in stalled:
            upload.cancel()


@pytest.mark.parametrize("send", [post, call])
async def test_leaving_lets_a_request_in_flight_finish(send):
    async with receiving() as sink:
        sink.durable.clear()
        request = asyncio.create_task(send(sink, ONE_SPAN))
        await sink.entered.wait()
        asyncio.get_running_loop().call_later(0.2, sink.durable.set)
    await request
    assert len(sink.records()) == 1


@pytest.mark.parametrize("send", [post, call])
async def test_leaving_never_acknowledges_what_the_sink_did_not_take(send, monkeypatch):
    monkeypatch.setattr("spanjudge.collectors.otlp.receivers.GRACE_SECONDS", 0.1)
    async with receiving() as sink:
        sink.durable.clear()
        request = asyncio.create_task(send(sink, ONE_SPAN))
        await sink.entered.wait()
    with pytest.raises((aiohttp.ClientError, grpc.aio.AioRpcError)):
        await request


@pytest.mark.parametrize("taken", ["grpc", "http"])
async def test_a_taken_port_is_one_clear_line(sink, taken, capfd):
    second = RecordingSink()
    setattr(second, taken, getattr(sink, taken))
    with pytest.raises(OSError, match=f"^can't listen for .* on {getattr(sink, taken)}: the port is taken"):
        async with receive(second.grpc, second.http, ReceiverSettings(), second):
            pass
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("headers", "admitted"),
    [
        ({"authorization": "Bearer second"}, True),
        ({"authorization": "bearer first"}, True),
        ({"authorization": "Basic " + base64.b64encode(b"public-key:first").decode()}, True),
        ({"x-api-key": "first"}, True),
        ({}, False),
        ({"authorization": "Bearer firs"}, False),
        ({"authorization": "Bearer "}, False),
        ({"authorization": "Basic a"}, False),
        ({"authorization": "Basic " + base64.b64encode(b"first:").decode()}, False),
    ],
)
async def test_tokens(headers, admitted):
    async with receiving(tokens=["first", "second\n"]) as sink:
        response, _ = await post(sink, ONE_SPAN, **headers)
        if admitted:
            await call(sink, ONE_SPAN, metadata=tuple(headers.items()))
            assert len(sink.records()) == 2
        else:
            error = await refusal(sink, ONE_SPAN, metadata=tuple(headers.items()))
            assert (response.status, error.code()) == (401, grpc.StatusCode.UNAUTHENTICATED)
            assert (sink.batches, sink.refusals) == ([], ["unauthenticated"] * 2)
