"""The records that this process has just written, so that its own reader need not fetch and unpack them."""

from collections import deque

from spanjudge.daemon.log.packing import READ_BYTES, READ_RECORDS
from spanjudge.daemon.log.protocol import Record

MAX_BYTES = 8 * 2**20
MAX_RECORDS = 2 * READ_RECORDS


class Tail:
    """Of one topic. A record is handed over once, and the file has whatever is not here."""

    def __init__(self) -> None:
        self._records: deque[Record] = deque()
        self._size = 0

    def add(self, record: Record) -> None:
        self._records.append(record)
        self._size += len(record.value)
        while self._size > MAX_BYTES or len(self._records) > MAX_RECORDS:
            self._pop()

    def take(self, offset: int) -> list[Record]:
        """An unbroken run from exactly `offset`, since another process may have appended in between."""
        while self._records and self._records[0].offset < offset:
            self._pop()
        taken: list[Record] = []
        size = 0
        while self._records and self._records[0].offset == offset + len(taken):
            taken.append(self._pop())
            size += len(taken[-1].value)
            if size >= READ_BYTES or len(taken) == READ_RECORDS:
                break
        return taken

    def _pop(self) -> Record:
        record = self._records.popleft()
        self._size -= len(record.value)
        return record
