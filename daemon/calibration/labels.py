"""Labels, from a file or from a running daemon, each beside the verdict that it is about."""

import re
import urllib.error
import urllib.request
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from http.client import HTTPException
from pathlib import Path
from typing import Any

import msgspec

from spanjudge.daemon.errors import UserError
from spanjudge.judges.reference.rows import read_rows
from spanjudge.judges.verdict import Result

TIMEOUT_SECONDS = 30
SPELLINGS = dict.fromkeys(("pass", "passed", "true", "yes", "1", "1.0"), "pass") | dict.fromkeys(
    ("fail", "failed", "false", "no", "0", "0.0"), "fail"
)


class Judged(msgspec.Struct, kw_only=True):
    """A verdict as `eval --json` prints it."""

    trace_id: str
    turn_id: str = ""
    judge: str
    version: str = ""
    result: Result
    reason: str | None = ""


class Labelled(Judged, kw_only=True):
    label: str
    source: str = "file"
    """Or `review` for the daemon's random sample, and `page` for turns that someone chose to open."""


def read_verdicts(paths: Sequence[Path]) -> list[Judged]:
    verdicts: dict[tuple[str, ...], Judged] = {}
    for path in paths:
        for place, row in read_rows(path, lambda headings: "result" in headings):
            if not row.keys() >= {"trace_id", "judge", "result"}:
                raise UserError(f"{place}: no verdict; make these with `spanjudge eval --json`")
            verdict = _judged(place, row)
            verdicts.setdefault((verdict.trace_id, verdict.turn_id, verdict.judge, verdict.version), verdict)
    return list(verdicts.values())


def read_labels(path: Path, verdicts: Iterable[Judged], judge: str | None) -> tuple[list[Labelled], list[str]]:
    """The labels that have a verdict, and the places of those that have none."""
    by_trace = defaultdict(list)
    for verdict in verdicts:
        by_trace[verdict.trace_id, verdict.judge].append(verdict)
    labels: dict[tuple[str, ...], Labelled] = {}
    unmatched = []
    for place, row in _label_rows(path, judge):
        if by_trace:
            turn_id = str(row.get("turn_id") or "")
            found = [v for v in by_trace.get((_trace_id(row), row["judge"]), ()) if turn_id in ("", v.turn_id)]
            if len({verdict.turn_id for verdict in found}) > 1:
                raise UserError(f"{place}: that trace has several turns; add a turn_id")
        elif row.get("result"):
            found = [_judged(place, row)]
        else:
            raise UserError(f"{place}: no verdict to compare with; name a file made by `spanjudge eval --json`")
        if not found:
            unmatched.append(place)
        for verdict in found:
            source = str(row["source"]) if row.get("source") in ("page", "review") else "file"
            label = Labelled(**msgspec.structs.asdict(verdict), label=row["label"], source=source)
            if (
                labels.setdefault((label.trace_id, label.turn_id, label.judge, label.version), label).label
                != label.label
            ):
                raise UserError(f"{place}: an earlier line gives this turn the opposite label")
    return list(labels.values()), unmatched


def fetch_labels(url: str, token: str) -> list[Labelled]:
    url = (url if "://" in url else f"http://{url}").rstrip("/")
    if not re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", url):
        raise UserError("--url must be like http://127.0.0.1:4319, with no password in it")
    if not (token.isascii() and token.isprintable()):
        raise UserError("the token holds a character that no header can carry")
    request = urllib.request.Request(f"{url}/api/labels")
    if token:
        request.add_unredirected_header("Authorization", f"Bearer {token}")
    try:
        with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as response:
            return msgspec.json.decode(response.read(), type=_Served).labels
    except urllib.error.HTTPError as error:
        cure = (
            "give one of the page's tokens with --token" if error.code in (401, 403) else "is that the --web address?"
        )
        raise UserError(f"{url} answered {error.code}: {cure}") from error
    except msgspec.DecodeError as error:
        raise UserError(f"{url} sent no labels: is that the --web address?") from error
    except (OSError, HTTPException, ValueError) as error:
        cause = getattr(error, "reason", type(error).__name__)
        raise UserError(f"no daemon answers at {url} ({cause}); start one, or give --labels FILE") from error


class _Served(msgspec.Struct):
    labels: list[Labelled]


def _label_rows(path: Path, judge: str | None) -> Iterator[tuple[str, dict[str, Any]]]:
    for place, row in read_rows(path, lambda headings: {"label", "trace_id"} <= set(headings)):
        written = "" if row.get("label") is None else str(row["label"]).strip()
        if not written:
            continue  # A sheet that is only partly filled in.
        if written.lower() not in SPELLINGS:
            raise UserError(f"{place}: the label must be pass or fail, not {written!r:.40}")
        if not row.get("trace_id"):
            raise UserError(f"{place}: no trace_id")
        if not (named := str(row.get("judge") or judge or "").strip().lower()):
            raise UserError(f"{place}: no judge; add that column, or give --judge")
        if judge in (None, named):
            yield place, row | {"judge": named, "label": SPELLINGS[written.lower()]}


def _trace_id(row: dict[str, Any]) -> str:
    """A spreadsheet drops leading zeros."""
    return str(row["trace_id"]).strip().lower().zfill(32)


def _judged(place: str, row: dict[str, Any]) -> Judged:
    fields = {name: str(row[name]).strip() for name in Judged.__struct_fields__ if row.get(name) is not None}
    try:
        return msgspec.convert(fields | {"trace_id": _trace_id(row), "result": str(row["result"]).lower()}, Judged)
    except msgspec.ValidationError as error:
        raise UserError(f"{place}: {error}") from error
