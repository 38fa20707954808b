"""The OpenTelemetry SDK's own exporters against the receivers."""

import asyncio

import grpc
import pytest
import trustme
from opentelemetry.exporter.otlp.proto.grpc.log_exporter import OTLPLogExporter as GrpcLogs
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter as GrpcSpans
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter as HttpLogs
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter as HttpSpans
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import SimpleLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from spanjudge.collectors.otlp.batch import Signal
from spanjudge.collectors.otlp.ingest import Busy
from tests.support.otlp import receiving

both = pytest.mark.parametrize("protocol", ["grpc", "http"])


def run_agent(span_exporter, log_exporter=None):
    spans, logs = TracerProvider(), LoggerProvider()
    spans.add_span_processor(SimpleSpanProcessor(span_exporter))
    if log_exporter:
        logs.add_log_record_processor(SimpleLogRecordProcessor(log_exporter))
    with spans.get_tracer("agent").start_as_current_span("chat", attributes={"reasons": ["stop"], "tokens": 0}):
        logs.get_logger("agent").emit(event_name="gen_ai.choice", body={"message": {"content": "Hello"}})
    spans.shutdown()
    logs.shutdown()


@both
async def test_spans_and_logs_arrive_with_a_token(protocol):
    headers = {"authorization": "Bearer open-sesame"}
    async with receiving(tokens=["open-sesame"]) as sink:
        if protocol == "grpc":
            exporters = [
                exporter(f"http://{sink.grpc}", headers=headers, compression=grpc.Compression.Gzip)
                for exporter in (GrpcSpans, GrpcLogs)
            ]
        else:
            exporters = [
                exporter(f"http://{sink.http}/v1/{path}", headers=headers, compression=Compression.Gzip)
                for exporter, path in ((HttpSpans, "traces"), (HttpLogs, "logs"))
            ]
        await asyncio.to_thread(run_agent, *exporters)
    [span], [log] = sink.records(), sink.records(Signal.LOGS)
    assert (span.name, span.attributes, span.source.scope) == ("chat", {"reasons": ["stop"], "tokens": 0}, "agent")
    assert (log.span_id, log.event_name, log.body) == (span.span_id, "gen_ai.choice", {"message": {"content": "Hello"}})


@both
async def test_an_exporter_retries_when_told_to(protocol):
    async with receiving() as sink:
        sink.busy = [Busy("backlog", "the backlog is full", 0.05)]
        exporter = (
            GrpcSpans(f"http://{sink.grpc}") if protocol == "grpc" else HttpSpans(f"http://{sink.http}/v1/traces")
        )
        await asyncio.to_thread(run_agent, exporter)
    assert (sink.refusals, len(sink.records())) == (["backlog"], 1)


@pytest.fixture
def pki(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    for name, issuer in [("server", authority), ("client", authority), ("stranger", trustme.CA())]:
        issued = issuer.issue_cert("127.0.0.1")
        issued.cert_chain_pems[0].write_to_path(tmp_path / f"{name}.pem")
        issued.private_key_pem.write_to_path(tmp_path / f"{name}.key")
    return tmp_path


@both
@pytest.mark.parametrize(
    ("mutual", "client", "arrived"), [(False, None, 1), (True, "client", 1), (True, None, 0), (True, "stranger", 0)]
)
async def test_tls(pki, monkeypatch, protocol, mutual, client, arrived):
    for bundle in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):  # They would beat the exporter's own setting.
        monkeypatch.delenv(bundle, raising=False)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_CERTIFICATE", str(pki / "ca.pem"))
    if client:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE", str(pki / f"{client}.pem"))
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_CLIENT_KEY", str(pki / f"{client}.key"))
    tls = {"cert_file": pki / "server.pem", "key_file": pki / "server.key"}
    async with receiving(tls=tls | {"client_ca_file": pki / "ca.pem" if mutual else None}) as sink:
        timeout = 30 if arrived else 0.7  # Too short to wait for a retry.
        if protocol == "grpc":
            exporter = GrpcSpans(f"https://{sink.grpc}", timeout=timeout)
        else:
            exporter = HttpSpans(f"https://{sink.http}/v1/traces", timeout=timeout)
        await asyncio.to_thread(run_agent, exporter)
    assert len(sink.records()) == arrived


@pytest.mark.parametrize(
    ("setting", "file", "cause"),
    [
        ("cert_file", "absent.pem", "absent.pem: No such file"),
        ("key_file", "client.key", "client.key are not a PEM certificate and its key"),
        ("client_ca_file", "client.key", "client.key holds no PEM certificate"),
    ],
)
async def test_an_unusable_tls_file_is_named(pki, setting, file, cause):
    with pytest.raises(OSError, match=cause):
        async with receiving(
            tls={"cert_file": pki / "server.pem", "key_file": pki / "server.key", setting: pki / file}
        ):
            pass
