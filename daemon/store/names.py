"""Caps the label values that come from spans. What does not fit is counted as `other`."""

import sqlite3

import msgspec

from spanjudge.daemon.config.settings import LabelSettings
from spanjudge.daemon.records import Subject

OTHER = "other"
LONGEST = 120
MAX_WORDS = 200
"""Of reasons and instrumentation names."""


class Names:
    """Serves one transaction."""

    def __init__(self, db: sqlite3.Connection, settings: LabelSettings, now: float) -> None:
        self._db, self._settings, self._now = db, settings, now
        self._known: dict[tuple[str, tuple[object, ...]], bool] = {}
        self._subjects: dict[Subject, Subject] = {}
        self._free: dict[str, int] = {}

    def subject(self, given: Subject) -> Subject:
        if (capped := self._subjects.get(given)) is None:
            capped = self._subjects[given] = self._cap(given)
        return capped

    def service(self, service: str, environment: str, kind: str = "service") -> tuple[str, str]:
        place = service[:LONGEST], environment[:LONGEST]
        return place if self._admit(kind, place, self._settings.max_agents) else (OTHER, OTHER)

    def tool(self, subject: Subject, tool: str) -> str:
        name = subject.service, subject.environment, subject.agent, tool[:LONGEST]
        return name[-1] if self._admit("tool", name, self._settings.max_tools) else OTHER

    def word(self, kind: str, word: str) -> str:
        return word[:LONGEST] if self._admit(kind, (word[:LONGEST],), MAX_WORDS) else OTHER

    def _cap(self, given: Subject) -> Subject:
        place, agent = self.service(given.service, given.environment), given.agent[:LONGEST]
        if not self._admit("agent", (*place, agent), self._settings.max_agents):
            agent = OTHER
        model, extra = given.model[:LONGEST], tuple((name, value[:LONGEST]) for name, value in given.extra)
        if not self._admit("variant", (*place, agent, model, extra), self._settings.max_variants):
            model, extra = OTHER, tuple((name, OTHER) for name, _ in extra)
        return Subject(*place, agent, given.traffic, model, extra)

    def _admit(self, kind: str, name: tuple[object, ...], cap: int) -> bool:
        if (admitted := self._known.get((kind, name))) is None:
            admitted = self._known[kind, name] = self._enter(kind, msgspec.json.encode(name).decode(), cap)
        return admitted

    def _enter(self, kind: str, name: str, cap: int) -> bool:
        db, row = self._db, (self._now, kind, name)
        if db.execute("UPDATE names SET at = ? WHERE kind = ? AND name = ?", row).rowcount:
            return True
        if kind not in self._free:
            self._free[kind] = cap - db.execute("SELECT count(*) FROM names WHERE kind = ?", (kind,)).fetchone()[0]
        if self._free[kind] <= 0:
            return False
        self._free[kind] -= 1
        db.execute("INSERT INTO names (at, kind, name) VALUES (?, ?, ?)", row)
        return True
