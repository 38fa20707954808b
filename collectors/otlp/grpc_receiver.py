"""OTLP over gRPC."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import partial
from typing import Any

import grpc
from google.rpc.error_details_pb2 import RetryInfo
from google.rpc.status_pb2 import Status

from spanjudge.collectors.otlp import limits
from spanjudge.collectors.otlp.ingest import Busy, Ingest, Refusal, Refused
from spanjudge.collectors.otlp.settings import TlsSettings
from spanjudge.collectors.otlp.signals import Signal

_SERVICES = {
    "opentelemetry.proto.collector.trace.v1.TraceService": Signal.TRACES,
    "opentelemetry.proto.collector.logs.v1.LogsService": Signal.LOGS,
    "opentelemetry.proto.collector.metrics.v1.MetricsService": None,
}
_CODES: dict[str, grpc.StatusCode] = {
    Refusal.UNAUTHENTICATED: grpc.StatusCode.UNAUTHENTICATED,
    Refusal.MALFORMED: grpc.StatusCode.INVALID_ARGUMENT,
    Refusal.TOO_LARGE: grpc.StatusCode.RESOURCE_EXHAUSTED,
}
_OPTIONS = (
    ("grpc.max_receive_message_length", limits.REQUEST_BYTES),
    ("grpc.so_reuseport", 0),  # With it, a second daemon would quietly take half the spans.
    ("grpc.http2.bdp_probe", 0),  # With it, a sender may push many megabytes that nobody has asked to read.
)
_READERS = 8
"""gRPC tells a message's size only once it holds all of it, so memory is bounded by how many are read at once."""


class _Readers:
    """A few places, which a stalled upload may keep only while no other needs one."""

    def __init__(self) -> None:
        self._places = asyncio.Semaphore(_READERS)
        self._wanted = 0

    @asynccontextmanager
    async def place(self) -> AsyncIterator[None]:
        self._wanted += 1
        try:
            async with self._places, asyncio.timeout(None) as deadline:
                watch = asyncio.create_task(self._expire_when_wanted(deadline))
                try:
                    yield
                finally:
                    watch.cancel()
        except TimeoutError:
            raise Busy(Refusal.SLOW_UPLOAD, "the request was slow to arrive, and others were waiting") from None
        finally:
            self._wanted -= 1

    async def _expire_when_wanted(self, deadline: asyncio.Timeout) -> None:
        while deadline.when() is None:
            await asyncio.sleep(limits.CONTESTED_UPLOAD_SECONDS)
            if self._wanted > _READERS:
                deadline.reschedule(0)


class GrpcReceiver:
    def __init__(self, ingest: Ingest) -> None:
        self._ingest = ingest
        self._readers = _Readers()
        # On the wire a unary call is a stream of one. Taken as a stream, it is not read before its token is checked.
        services = [
            grpc.method_handlers_generic_handler(
                name, {"Export": grpc.stream_unary_rpc_method_handler(partial(self._export, signal))}
            )
            for name, signal in _SERVICES.items()
        ]
        self._server = grpc.aio.server(handlers=services, options=_OPTIONS)

    async def start(self, host: str, port: int, tls: TlsSettings | None) -> None:
        # gRPC prints its own failure at length, and is content to get only one of a host's addresses.
        probe = await asyncio.get_running_loop().create_server(asyncio.Protocol, host, port, start_serving=False)
        probe.close()
        address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        try:
            if tls:
                self._server.add_secure_port(address, _credentials(tls))
            else:
                self._server.add_insecure_port(address)
        except RuntimeError as error:
            raise OSError("gRPC could not take the port") from error
        await self._server.start()

    async def stop(self, grace: float) -> None:
        await self._server.stop(grace)

    async def _export(self, signal: Signal | None, _: object, context: Any) -> bytes:
        try:
            response = await self._ingest.export(signal, dict(context.invocation_metadata()), self._message(context))
        except Refused as refusal:
            self._ingest.sink.refused(refusal.cause)
            if isinstance(refusal, Busy):
                await context.abort(grpc.StatusCode.UNAVAILABLE, str(refusal), _retry_trailers(refusal))
            await context.abort(_CODES[refusal.cause], str(refusal))
        return b"" if response is None else bytes(response.SerializeToString())

    async def _message(self, context: Any) -> AsyncIterator[bytes]:
        async with self._readers.place():
            message = await context.read()
        if message is grpc.aio.EOF:
            # gRPC has ended the call itself, and doesn't say why. Short of a lost connection, this is the cause.
            raise limits.TooLarge(f"no message of at most {limits.REQUEST_BYTES // limits.MIB} MiB arrived")
        yield message


def _retry_trailers(busy: Busy) -> tuple[tuple[str, bytes], ...]:
    """The Collector looks for the delay in the status details, and Python's exporter in a trailer of its own."""
    retry = RetryInfo(retry_delay=timedelta(seconds=busy.retry_after))
    status = Status(code=grpc.StatusCode.UNAVAILABLE.value[0], message=str(busy))
    status.details.add().Pack(retry)
    return (
        ("grpc-status-details-bin", status.SerializeToString()),
        ("google.rpc.retryinfo-bin", retry.SerializeToString()),
    )


def _credentials(tls: TlsSettings) -> grpc.ServerCredentials:
    authorities = tls.client_ca_file.read_bytes() if tls.client_ca_file else None
    pair = (tls.key_file.read_bytes(), tls.cert_file.read_bytes())
    return grpc.ssl_server_credentials([pair], authorities, require_client_auth=authorities is not None)
