"""Runs both OTLP receivers."""

import asyncio
import errno
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from spanjudge.collectors.otlp.grpc_receiver import GrpcReceiver
from spanjudge.collectors.otlp.http_receiver import HttpReceiver
from spanjudge.collectors.otlp.ingest import Ingest, Sink
from spanjudge.collectors.otlp.settings import ReceiverSettings
from spanjudge.collectors.otlp.tokens import Tokens

GRACE_SECONDS = 3.0


@asynccontextmanager
async def receive(grpc_address: str, http_address: str, settings: ReceiverSettings, sink: Sink) -> AsyncIterator[None]:
    """Listens on both `HOST:PORT` addresses. On leaving, requests in flight have `GRACE_SECONDS` to finish.

    Raises `OSError`, with one clear line, for a port that can't be had or a TLS file that can't be used.
    """
    tls_context = settings.tls.server_context() if settings.tls else None
    ingest = Ingest(Tokens(settings.tokens), sink)
    by_grpc, by_http = GrpcReceiver(ingest), HttpReceiver(ingest, GRACE_SECONDS)
    try:
        # HTTP goes first: were both given one port, gRPC's probe finds it taken.
        with _listening("OTLP/HTTP", http_address) as (host, port):
            await by_http.start(host, port, tls_context)
        with _listening("OTLP/gRPC", grpc_address) as (host, port):
            await by_grpc.start(host, port, settings.tls)
        yield
    finally:
        await asyncio.gather(by_grpc.stop(GRACE_SECONDS), by_http.stop())
        ingest.close()


@contextmanager
def _listening(protocol: str, address: str) -> Iterator[tuple[str, int]]:
    host, _, port = address.rpartition(":")
    try:
        yield host.strip("[]") or "0.0.0.0", int(port)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            cause = "the port is taken, perhaps by a Collector or another spanjudge"
        else:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror or str(error)
        raise OSError(f"can't listen for {protocol} on {address}: {cause}") from error
