"""Small OTLP requests, and real receivers in front of a sink that remembers."""

import asyncio
from contextlib import asynccontextmanager

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from spanjudge.collectors.otlp.batch import Signal
from spanjudge.collectors.otlp.decode import decode
from spanjudge.collectors.otlp.receivers import receive
from spanjudge.collectors.otlp.settings import ReceiverSettings
from tests.support.places import free_port

TRACE = "0af7651916cd43dd8448eb211c80319c"


def span(number=1, **fields):
    return {"trace_id": bytes.fromhex(TRACE), "span_id": number.to_bytes(8), "name": f"span {number}"} | fields


def text(key, value):
    return {"key": key, "value": {"string_value": value}}


def spans_request(*spans):
    resource = {"attributes": [text("service.name", "shop")]}
    scope = {"scope": {"name": "library", "version": "2"}, "spans": spans}
    request = ExportTraceServiceRequest(resource_spans=[{"resource": resource, "scope_spans": [scope]}])
    return request.SerializeToString()


def logs_request(*records):
    return ExportLogsServiceRequest(resource_logs=[{"scope_logs": [{"log_records": records}]}]).SerializeToString()


def json_span(number=1, **fields):
    return {"traceId": TRACE, "spanId": f"{number:016x}", "name": f"span {number}"} | fields


def json_request(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def json_logs(*records):
    return {"resourceLogs": [{"scopeLogs": [{"logRecords": list(records)}]}]}


class RecordingSink:
    def __init__(self):
        self.grpc, self.http = f"127.0.0.1:{free_port()}", f"127.0.0.1:{free_port()}"
        self.batches, self.refusals = [], []
        self.busy = []
        """Raised, one for each of the next batches."""
        self.entered, self.durable = asyncio.Event(), asyncio.Event()
        self.durable.set()

    async def accept(self, batch):
        if self.busy:
            raise self.busy.pop(0)
        self.entered.set()
        await self.durable.wait()
        self.batches.append(batch)

    def refused(self, reason):
        self.refusals.append(reason)

    def records(self, signal=Signal.TRACES):
        return [record for batch in self.batches if batch.signal == signal for record in decode(signal, batch.body)]


@asynccontextmanager
async def receiving(**settings):
    sink = RecordingSink()
    async with receive(sink.grpc, sink.http, ReceiverSettings(**settings), sink):
        yield sink
