"""OTLP over HTTP."""

import logging
import math
import ssl
from collections.abc import AsyncIterator
from typing import Any

import grpc
from aiohttp import web
from aiohttp.http import HttpProcessingError
from google.protobuf.json_format import MessageToJson
from google.rpc.status_pb2 import Status

from spanjudge.collectors.otlp.inflate import ENCODINGS
from spanjudge.collectors.otlp.ingest import Busy, Ingest, Refusal, Refused, Sink
from spanjudge.collectors.otlp.signals import Signal

_PROTOBUF, _JSON = "application/x-protobuf", "application/json"
_TYPES = (_PROTOBUF, "application/protobuf", _JSON)
_PREFIXES = ("", "/api/public/otel", "/otel")
"""OTLP's own, which MLflow and Phoenix use too; Langfuse's; LangSmith's."""
_PATHS = {
    f"{prefix}/v1/{name}": signal
    for prefix in _PREFIXES
    for name, signal in (("traces", Signal.TRACES), ("logs", Signal.LOGS), ("metrics", None))
}
_CODES: dict[str, tuple[int, grpc.StatusCode]] = {
    Refusal.UNAUTHENTICATED: (401, grpc.StatusCode.UNAUTHENTICATED),
    Refusal.MALFORMED: (400, grpc.StatusCode.INVALID_ARGUMENT),
    Refusal.TOO_LARGE: (413, grpc.StatusCode.RESOURCE_EXHAUSTED),
    Refusal.UNSUPPORTED: (415, grpc.StatusCode.UNIMPLEMENTED),
    Refusal.WRONG_PATH: (404, grpc.StatusCode.NOT_FOUND),
}
_BUSY = (503, grpc.StatusCode.UNAVAILABLE)
"""Not 429, which older Python exporters don't retry."""
_WHERE = "POST OTLP to /v1/traces or /v1/logs"


class _ServerLog(logging.LoggerAdapter[logging.Logger]):
    """For each request that is not HTTP, aiohttp logs a stack trace and the line at fault, which may hold a token."""

    def __init__(self, sink: Sink) -> None:
        super().__init__(logging.getLogger(__name__))
        self._sink = sink
        self._told = False

    def log(self, level: int, msg: object, *args: object, **kwargs: Any) -> None:
        if not isinstance(kwargs.get("exc_info"), HttpProcessingError):
            super().log(level, msg, *args, **kwargs)
            return
        self._sink.refused(Refusal.MALFORMED)
        if not self._told:
            self._told = True
            self.logger.warning(
                "the OTLP/HTTP port got something other than HTTP/1.1: is an exporter set to gRPC or TLS?"
            )


class HttpReceiver:
    def __init__(self, ingest: Ingest, grace: float) -> None:
        self._ingest = ingest
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self._handle)
        # aiohttp waits this long twice: for a handler to finish, and then for it to be cancelled.
        self._runner = web.AppRunner(
            app, access_log=None, logger=_ServerLog(ingest.sink), auto_decompress=False, shutdown_timeout=grace / 2
        )

    async def start(self, host: str, port: int, tls: ssl.SSLContext | None) -> None:
        await self._runner.setup()
        await web.TCPSite(self._runner, host, port, ssl_context=tls).start()

    async def stop(self) -> None:
        await self._runner.cleanup()

    async def _handle(self, request: web.Request) -> web.Response:
        if request.method != "POST":
            status = Status(code=grpc.StatusCode.UNIMPLEMENTED.value[0], message=_WHERE)
            return _reply(request, status, 405, {"Allow": "POST"})
        try:
            return _reply(request, await self._export(request))
        except Refused as refusal:
            self._ingest.sink.refused(refusal.cause)
            return _refuse(request, refusal)

    async def _export(self, request: web.Request) -> Any:
        path = "/" + "/".join(filter(None, request.path.split("/")))  # Endpoints are joined with a slash too many.
        if path not in _PATHS:
            raise Refused(Refusal.WRONG_PATH, _WHERE)
        if request.content_type not in _TYPES:
            raise Refused(Refusal.UNSUPPORTED, f"Content-Type must be {_PROTOBUF} or {_JSON}")
        encoding = request.headers.get("Content-Encoding", "").lower()
        if encoding not in (*ENCODINGS, "", "identity"):
            raise Refused(Refusal.UNSUPPORTED, "Content-Encoding must be gzip, deflate or zstd, or absent")
        return await self._ingest.export(
            _PATHS[path],
            request.headers,
            _chunks(request),
            encoding if encoding in ENCODINGS else None,
            is_json=request.content_type == _JSON,
        )


async def _chunks(request: web.Request) -> AsyncIterator[bytes]:
    try:
        async for chunk in request.content.iter_any():
            yield chunk
    except (ConnectionError, HttpProcessingError, web.RequestPayloadError) as error:
        raise Refused(Refusal.MALFORMED, "the body broke off") from error


def _refuse(request: web.Request, refusal: Refused) -> web.Response:
    headers = {}
    if isinstance(refusal, Busy):
        status, code = _BUSY
        headers["Retry-After"] = str(math.ceil(refusal.retry_after))
    else:
        status, code = _CODES[refusal.cause]
    if status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    return _reply(request, Status(code=code.value[0], message=str(refusal)), status, headers)


def _reply(
    request: web.Request, message: Any, status: int = 200, headers: dict[str, str] | None = None
) -> web.Response:
    """In the request's own encoding. One that named neither most likely came from a person, who can read JSON."""
    content_type = request.content_type if request.content_type in _TYPES else _JSON
    if content_type == _JSON:
        body = b"{}" if message is None else MessageToJson(message, indent=None).encode()
    else:
        body = b"" if message is None else message.SerializeToString()
    return web.Response(body=body, status=status, headers=headers, content_type=content_type)
