"""A file of references, and how its cases find their turns."""

import difflib
import json
import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from spanjudge.collectors.errors import InputError
from spanjudge.collectors.turn import Case, Turn
from spanjudge.judges.rows import field_name, read_rows

KEYS = ("id", "user_input")
OUTCOMES = ("expected_tool_calls", "expected_answer", "goal", "success_criteria", "metric", "dataset")
FIELDS = (*KEYS, *OUTCOMES, "language")
LISTS = ("expected_tool_calls", "expected_answer", "success_criteria")
_SPELLINGS = {
    "id": ("case_id",),
    "user_input": ("input", "question", "query"),
    "expected_tool_calls": ("tool_calls", "expected_calls", "expected_tools"),
    "expected_answer": ("answer", "answers", "expected_answers", "expected", "expected_output", "ground_truth"),
    "metric": ("case_metric",),
    "dataset": ("case_dataset", "data_set"),
    "language": ("case_language",),
}
SYNONYMS = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings}
GROUPS = ("case", "expected")
"""As in the span attributes' names, so that `expected: {answer: ...}` is `spanjudge.expected.answer`."""
MAX_VALUES_IN_CASE = 100_000
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


@dataclass(eq=False)
class Reference:
    place: str
    case: Case
    user_input: str | None
    matched: bool = False

    def __str__(self) -> str:
        return f"{self.case.id or self.user_input!r:.80} ({self.place})"


class References:
    def __init__(self, references: Sequence[Reference], ignored_fields: Sequence[str]) -> None:
        self.ignored_fields = ignored_fields
        self._all = references
        self._by_id: dict[str, Reference] = {}
        self._by_input: dict[str, list[Reference]] = defaultdict(list)
        for reference in references:
            if reference.case.id and (first := self._by_id.setdefault(reference.case.id, reference)) is not reference:
                raise InputError(f"{reference.place}: the id {reference.case.id!r:.80} is also at {first.place}")
            if reference.user_input:
                twins = self._by_input[_plain(reference.user_input)]
                if twins and not (reference.case.id and twins[0].case.id):
                    raise InputError(f"{reference.place}: the same input is at {twins[0].place}: give each an id")
                twins.append(reference)

    def __len__(self) -> int:
        return len(self._all)

    def attach(self, turn: Turn) -> Turn:
        """The turn with its case filled in from the file. What its spans said is kept."""
        reference = self.find(turn)
        if reference is None:
            return turn
        reference.matched = True
        own = msgspec.structs.asdict(turn.case) if turn.case else {}
        case = msgspec.structs.replace(reference.case, **{k: v for k, v in own.items() if v is not None})
        return msgspec.structs.replace(turn, case=case)

    def unmatched(self) -> list[str]:
        """Names each reference that no turn has matched so far."""
        return [str(reference) for reference in self._all if not reference.matched]

    def find(self, turn: Turn) -> Reference | None:
        if not turn.answers_user:  # A sub-agent bears its case's id, and may be asked the user's very words.
            return None
        case_id = turn.case.id if turn.case else None
        # A data frame with a gap in a column writes its 7 as 7.0.
        if case_id and (reference := self._by_id.get(case_id) or self._by_id.get(f"{case_id}.0")):
            return reference
        if not (self._by_input and turn.user_input):
            return None
        found = self._by_input.get(_plain(turn.user_input), [])
        # Two different ids are two cases, however alike their questions.
        return found[0] if len(found) == 1 and not (case_id and found[0].case.id) else None


def load_references(path: Path) -> References:
    rows = [
        (place, list(_flattened(row)))
        for place, row in read_rows(path, _is_header, "id or user_input, and what is expected")
    ]
    if not rows:
        raise InputError(f"{path} holds no references")
    ignored = {heading for _, cells in rows for heading, _ in cells} - {*FIELDS, *SYNONYMS}
    return References([_reference(place, cells) for place, cells in rows], sorted(ignored))


def _is_header(names: list[str]) -> bool:
    return len(names) > 1 and any(SYNONYMS.get(name, name) in KEYS for name in names)


def _flattened(row: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for heading, value in row.items():
        if heading in GROUPS and isinstance(value, dict):
            yield from ((f"{heading}_{field_name(str(name))}", inner) for name, inner in value.items())
        else:
            yield heading, value


def _reference(place: str, cells: list[tuple[str, Any]]) -> Reference:
    fields: dict[str, Any] = {}
    for heading, value in cells:
        name = SYNONYMS.get(heading, heading)
        if name in fields:
            raise InputError(f"{place}: {heading} gives {name} a second time: rename the field that is no reference")
        if name not in FIELDS:
            # Columns of notes are welcome, but a slip of the keyboard would silently turn a judge off.
            if meant := difflib.get_close_matches(name, FIELDS, 1, 0.85):
                raise InputError(f"{place}: unknown field {heading}: did you mean {meant[0]}?")
        elif not _is_blank(value):
            fields[name] = _listed(place, value) if name in LISTS else _text(place, name, value)
    for needed in (KEYS, OUTCOMES):
        if not fields.keys() & needed:
            raise InputError(f"{place}: a reference needs one of {', '.join(needed)}")
    user_input = fields.pop("user_input", None)
    return Reference(place, Case(**fields), user_input)


def _is_blank(value: Any) -> bool:
    """A data frame writes an empty cell as NaN."""
    return value is None or value == "" or (isinstance(value, float) and math.isnan(value))


def _text(place: str, name: str, value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InputError(f"{place}: {name} must be text")
    return str(value).strip()


def _listed(place: str, value: Any) -> Any:
    """A cell holds a list as JSON text. Anything malformed is kept, for its judge to report."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    # YAML's aliases can make a value endless, or vast, in a few lines.
    pending = [value]
    for _ in range(MAX_VALUES_IN_CASE):
        item = pending.pop()
        pending.extend(item.values() if isinstance(item, dict) else item if isinstance(item, list) else ())
        if not pending:
            return value
    raise InputError(f"{place}: holds more than {MAX_VALUES_IN_CASE:,} values")


def _plain(text: str) -> str:
    """Spreadsheets and editors change quotes, spaces and case unasked."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().translate(_STRAIGHT_QUOTES).split())
