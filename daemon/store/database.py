"""Opens the store, and runs its transactions."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import zstandard

from spanjudge.daemon.errors import UserError

FILE_NAME = "store.db"
DAMAGED = f"the store is damaged: stop spanjudge, and restore a backup or move {FILE_NAME} away"
FORMAT = 2
"""`migrations/N.sql` takes a store from the format before it to format N."""


class Database:
    """Statements run on the event loop, and only the commit, which waits for the disk, in a thread.

    SQLite gives up the interpreter's lock at every row, so a thread would wait for a busy loop at every row too.
    """

    def __init__(self, folder: Path) -> None:
        file = self.file = folder / FILE_NAME
        try:
            self._writer = sqlite3.connect(file, isolation_level=None, check_same_thread=False)
            self._prepare(file)
            self.reader = sqlite3.connect(file, isolation_level=None)
            """Sees only what has been committed."""
            self.reader.execute("PRAGMA query_only = ON")
        except sqlite3.Error as error:
            advice = f"; {DAMAGED}" if is_damage(error) else ""
            raise UserError(f"can't open the store {file}: {error}{advice}") from error
        self._lock = asyncio.Lock()

    def _prepare(self, file: Path) -> None:
        (found,) = self._writer.execute("PRAGMA user_version").fetchone()
        if found > FORMAT:
            raise UserError(f"{file} is in format {found}, and this spanjudge reads up to {FORMAT}: upgrade it")
        if not found:
            self._writer.execute("PRAGMA auto_vacuum = INCREMENTAL")
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON", "secure_delete = FAST"):
            self._writer.execute(f"PRAGMA {pragma}")
        # On a full disk, the file must grow by what the journal holds before either can shrink. So it holds little.
        self._writer.executescript("PRAGMA wal_autocheckpoint = 256; PRAGMA journal_size_limit = 2000000")
        migrate(self._writer)

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[sqlite3.Connection]:
        async with self._lock:
            self._writer.execute("BEGIN IMMEDIATE")
            try:
                yield self._writer
                await _in_thread(self._writer.commit)
            finally:
                self._writer.rollback()

    async def maintain(self, script: str) -> None:
        """Runs statements that can't be part of a transaction."""
        async with self._lock:
            await _in_thread(lambda: self._writer.executescript(script))

    def close(self) -> None:
        self.reader.close()
        self._writer.close()


async def _in_thread(work: Callable[[], object]) -> None:
    working = asyncio.ensure_future(asyncio.to_thread(work))
    try:
        await asyncio.shield(working)
    finally:
        await asyncio.wait([working])  # Even when cancelled, the connection is the thread's until then.


def is_damage(error: BaseException) -> bool:
    """SQLite notices a broken page, and zstd a broken value within one."""
    return type(error) in (sqlite3.DatabaseError, zstandard.ZstdError)


def migrate(db: sqlite3.Connection) -> None:
    """Each step is one transaction with its new number, so after a crash it is either done or not begun."""
    if sqlite3.sqlite_version_info < (3, 35):  # For RETURNING. Without it, the store would open and count nothing.
        raise UserError(f"this Python has SQLite {sqlite3.sqlite_version}: use one with 3.35 or later")
    (found,) = db.execute("PRAGMA user_version").fetchone()
    for number in range(found + 1, FORMAT + 1):
        step = files(__package__).joinpath("migrations", f"{number}.sql").read_text(encoding="utf-8")
        db.executescript(f"BEGIN IMMEDIATE; {step} PRAGMA user_version = {number}; COMMIT;")


def get_state(db: sqlite3.Connection, key: str, default: Any = 0) -> Any:
    row = db.execute("SELECT value FROM state WHERE key = ?", (key,)).fetchone()
    return row[0] if row else default


def set_state(db: sqlite3.Connection, key: str, value: float | bytes) -> None:
    db.execute("INSERT OR REPLACE INTO state VALUES (?, ?)", (key, value))
