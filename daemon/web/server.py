"""The web port. The probes and `/metrics` are open to all: they hold names and counts, and no content."""

import asyncio
import logging
import os
import sqlite3
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from aiohttp import web
from aiohttp.http import HttpProcessingError

from spanjudge.daemon.complaints import complain
from spanjudge.daemon.config.settings import reachable, split_address
from spanjudge.daemon.diagnosis.sightings import sightings
from spanjudge.daemon.metrics.catalog import Sample
from spanjudge.daemon.store.database import DAMAGED, is_damage
from spanjudge.daemon.web.backend import Backend
from spanjudge.daemon.web.exposition import Column, expose
from spanjudge.daemon.web.quality_metrics import stored_metrics
from spanjudge.daemon.web.site import Site

MAX_POST_BYTES = 16_384
BUSY_SECONDS = 0.005
T = TypeVar("T")

# For a request that is not HTTP, aiohttp would log the line at fault, which may hold a token.
_logger = logging.getLogger(__name__)
_logger.addFilter(lambda record: not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError)))


@dataclass
class Probes:
    backend: Backend
    _scraping: asyncio.Lock = field(default_factory=asyncio.Lock)
    """One at a time, since each holds every series in memory."""

    async def healthz(self, _: web.Request) -> web.Response:
        return _answer(self.backend.health.fault)

    async def readyz(self, _: web.Request) -> web.Response:
        return _answer(self.backend.health.fault or self.backend.health.hindrance)

    async def metrics(self, request: web.Request) -> web.Response:
        async with self._scraping:
            parts, content_type = expose(await self._gather(), request.headers.get("Accept", ""))
        # Sent as it is written, since copying megabytes to the socket in one piece costs more than writing them.
        return web.Response(body=_paced(parts), headers={"Content-Type": content_type})

    async def misdirected(self, _: web.Request) -> web.Response:
        problem = f"this port serves the page; send OTLP to {reachable(self.backend.settings.http)}"
        complain("misdirected", f"an exporter has the wrong address: {problem}")
        return web.Response(text=f"{problem}\n", status=404, reason=problem)

    async def _gather(self) -> list[Column | Sample]:
        backend = self.backend
        found: list[Column | Sample] = [*backend.metrics.samples(), *sightings(backend.metrics.counted())]
        # A reporter that is catching up says nothing, so that its old figures can't hide a standby's or raise an alarm.
        if backend.db and not backend.health.behind:
            try:
                async for each in _paced(stored_metrics(backend.db, backend.settings, time.time())):
                    found.append(each)
            except sqlite3.DatabaseError as error:
                if not is_damage(error):
                    raise
                backend.health.damage = DAMAGED
        return found


async def _paced(work: Iterable[T]) -> AsyncIterator[T]:
    """With hundreds of agents a scrape takes a while, which no sender should wait for."""
    since = time.monotonic()
    for each in work:
        yield each
        if time.monotonic() - since > BUSY_SECONDS:
            await asyncio.sleep(0)
            since = time.monotonic()


def _answer(problem: str | None) -> web.Response:
    return web.Response(text=f"{problem or 'ok'}\n", status=503 if problem else 200)


@asynccontextmanager
async def serve_web(backend: Backend) -> AsyncIterator[None]:
    """Raises `OSError`, with one clear line, for a port that can't be had or a TLS file that can't be used."""
    settings, probes = backend.settings, Probes(backend)
    app = web.Application(client_max_size=MAX_POST_BYTES)
    app.router.add_get("/healthz", probes.healthz)
    app.router.add_get("/readyz", probes.readyz)
    app.router.add_get("/metrics", probes.metrics)
    app.router.add_post("/v1/{signal}", probes.misdirected)
    app.router.add_route("*", "/{path:(?s:.*)}", Site(backend).handle)
    tls = settings.page.tls.server_context() if settings.page.tls else None
    runner = web.AppRunner(app, access_log=None, logger=_logger, shutdown_timeout=0.5)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, *split_address(settings.web), ssl_context=tls).start()
        except OSError as error:
            cause = os.strerror(error.errno).lower() if error.errno and error.errno > 0 else error.strerror
            raise OSError(f"can't serve the page on {settings.web}: {cause}; choose another with --web") from error
        yield
    finally:
        await runner.cleanup()
