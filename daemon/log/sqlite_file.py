"""The embedded log's file. Every call blocks, and each `LogFile` belongs to one thread at a time."""

import sqlite3
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from spanjudge.daemon.errors import UserError
from spanjudge.daemon.log.packing import FORMAT, READ_BYTES, READ_RECORDS, require_known, unpack
from spanjudge.daemon.log.protocol import Backlog, Position, Record, Topic

FILE_FORMAT = 1
_BUSY_SECONDS = 10
_PAGE_BYTES = 16_384
_STEP_BYTES = 2**20
"""Trimming and shrinking go in steps of this size, so that they neither hold up appends nor need much disk."""
_TABLES = {topic: topic.name.lower() for topic in Topic}


class LogFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        path.touch(mode=0o600)
        self._db = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            self.identity = self._prepare()
        except BaseException:
            self._db.close()
            raise

    def _prepare(self) -> str:
        require_known(self._number("PRAGMA user_version"), str(self._path), FILE_FORMAT)
        if not self._number("PRAGMA page_count"):
            self._db.executescript(f"PRAGMA page_size = {_PAGE_BYTES}; PRAGMA auto_vacuum = INCREMENTAL")
        # secure_delete overwrites what is trimmed, since spans are unredacted.
        self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")
        # A longer journal would take the room that the store releases on a full disk.
        self._db.execute(f"PRAGMA wal_autocheckpoint = {_STEP_BYTES // _PAGE_BYTES}")
        if not self._number("PRAGMA user_version"):
            self._create()
        return str(self._db.execute("SELECT identity FROM log").fetchone()[0])

    def _create(self) -> None:
        with self._transaction():
            if self._number("PRAGMA user_version"):  # Another process was quicker.
                return
            if self._number("SELECT count(*) FROM sqlite_master"):
                raise UserError(f"{self._path} is not a spanjudge log")
            for table in _TABLES.values():  # AUTOINCREMENT, so that an emptied table never reuses an offset.
                self._db.execute(
                    f"CREATE TABLE {table} (offset INTEGER PRIMARY KEY AUTOINCREMENT,"
                    " at REAL NOT NULL, format INTEGER NOT NULL, value BLOB NOT NULL)"
                )
            self._db.execute("CREATE TABLE positions (topic TEXT PRIMARY KEY, offset, mark, recall, note)")
            self._db.execute("CREATE TABLE log (identity TEXT NOT NULL)")
            self._db.execute("INSERT INTO log VALUES (?)", (uuid.uuid4().hex,))
            self._db.execute(f"PRAGMA user_version = {FILE_FORMAT}")

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def _number(self, query: str, *parameters: float) -> int:
        row = self._db.execute(query, parameters).fetchone()
        return int(row[0] or 0) if row else 0

    def append(self, packed: Sequence[tuple[Topic, bytes]]) -> tuple[float, list[int]]:
        """Returns when the values were taken, and their offsets."""
        # One statement is its own transaction, and each further one would wait for the interpreter's lock again.
        with self._transaction() if len(packed) > 1 else nullcontext():
            now = time.time()
            return now, [self._insert(topic, now, value) for topic, value in packed]

    def _insert(self, topic: Topic, at: float, value: bytes) -> int:
        query = f"INSERT INTO {_TABLES[topic]} VALUES (NULL, ?, ?, ?)"
        return self._db.execute(query, (at, FORMAT, value)).lastrowid or 0

    def read(self, topic: Topic, offset: int) -> list[Record]:
        records, size = [], 0
        query = f"SELECT offset, at, format, value FROM {_TABLES[topic]} WHERE offset >= ? ORDER BY offset LIMIT ?"
        with closing(self._db.execute(query, (offset, READ_RECORDS))) as rows:
            for found, at, version, packed in rows:
                require_known(version, f"record {found} of {topic} in {self._path}")
                records.append(Record(found, at, unpack(packed)))
                size += len(records[-1].value)
                if size >= READ_BYTES:
                    break
        return records

    def position(self, topic: Topic) -> Position:
        row = self._db.execute("SELECT offset, mark, recall, note FROM positions WHERE topic = ?", (topic,)).fetchone()
        return Position(*row or ())

    def commit(self, topic: Topic, position: Position) -> None:
        row = (topic, position.offset, position.mark, position.recall, position.note)
        self._db.execute("REPLACE INTO positions VALUES (?, ?, ?, ?, ?)", row)

    def backlog(self, topic: Topic) -> Backlog:
        table = _TABLES[topic]
        row = self._db.execute(
            f"SELECT (SELECT max(offset) FROM {table}) - offset + 1, at FROM {table}"
            " WHERE offset >= ? ORDER BY offset LIMIT 1",
            (self.position(topic).mark,),
        ).fetchone()
        return Backlog(*row or ())

    def end(self, topic: Topic) -> int:
        """The offset that the next record will get."""
        return self._number(f"SELECT seq FROM sqlite_sequence WHERE name = '{_TABLES[topic]}'") + 1

    def first_from(self, topic: Topic, offset: int) -> int:
        return self._number(f"SELECT min(offset) FROM {_TABLES[topic]} WHERE offset >= ?", offset) or self.end(topic)

    def skip_to(self, topic: Topic, offset: int) -> None:
        """Takes all that is here as read, and numbers new records from `offset`."""
        with self._transaction():
            self._db.execute("DELETE FROM sqlite_sequence WHERE name = ?", (_TABLES[topic],))
            self._db.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", (_TABLES[topic], offset - 1))
            self.commit(topic, Position(offset, offset, offset))

    def used_bytes(self) -> int:
        return (self._number("PRAGMA page_count") - self._number("PRAGMA freelist_count")) * _PAGE_BYTES

    def spare_bytes(self) -> int:
        """Room inside the file, which later records will reuse."""
        return self._number("PRAGMA freelist_count") * _PAGE_BYTES

    def first_since(self, topic: Topic, at: float) -> int:
        """The offset from which records are no older than `at`."""
        table = _TABLES[topic]
        young = self._number(f"SELECT offset FROM {table} WHERE at >= ? ORDER BY offset LIMIT 1", at)
        return young or self._number(f"SELECT max(offset) + 1 FROM {table}")

    def first_within(self, topic: Topic, size: int) -> int:
        """The offset from which records take no more than `size` bytes."""
        totals = f"SELECT offset, sum(length(value)) OVER (ORDER BY offset DESC) AS total FROM {_TABLES[topic]}"
        return self._number(f"SELECT max(offset) + 1 FROM ({totals}) WHERE total > ?", size)

    def trim_step(self, topic: Topic, before: int) -> bool:
        """Erases some of the records before an offset. False when there were none."""
        table = _TABLES[topic]
        last, size = None, 0
        query = f"SELECT offset, length(value) FROM {table} WHERE offset < ? ORDER BY offset"
        with closing(self._db.execute(query, (before,))) as rows:
            while size < _STEP_BYTES and (row := rows.fetchone()):
                last, size = row[0], size + row[1]
        if last is not None:
            self._db.execute(f"DELETE FROM {table} WHERE offset <= ?", (last,))
        return last is not None

    def shrink_step(self) -> None:
        self._db.executescript(f"PRAGMA incremental_vacuum({_STEP_BYTES // _PAGE_BYTES})")

    def empty_journal(self) -> bool:
        """Until this succeeds, the write-ahead file may hold copies of erased records.

        It does not wait for a long reader, such as a backup, because appends would wait too.
        """
        self._db.execute("PRAGMA busy_timeout = 50")
        try:
            return not self._number("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            self._db.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")

    def close(self) -> None:
        self._db.close()
