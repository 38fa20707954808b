"""The backlog limit, which both logs apply alike."""

import time

from spanjudge.daemon.log.protocol import Backlog, LogUnavailable
from spanjudge.daemon.log.settings import LogSettings


def check_backlog(backlog: Backlog, settings: LogSettings) -> None:
    waited = time.time() - backlog.oldest_at if backlog.oldest_at else 0
    if waited > settings.max_backlog_seconds:
        raise LogUnavailable("backlog", f"spans have waited {waited:.0f} s for an evaluator (log.max_backlog_seconds)")
