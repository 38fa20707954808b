"""Labels, from a file or from a running daemon, each beside the verdict that it is about."""

import urllib.error
import urllib.request
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec

from spanjudge.daemon.cli.addresses import DEFAULT_WEB_URL, base_url, page_token
from spanjudge.daemon.config.settings import is_loopback
from spanjudge.daemon.errors import UserError
from spanjudge.judges.rows import read_rows
from spanjudge.judges.verdict import Result

TIMEOUT_SECONDS = 30
KEYS = ("trace_id", "turn_id", "case_id")
"""What a label may name its turn by."""
SPELLINGS = dict.fromkeys(("pass", "passed", "true", "yes", "1", "1.0"), "pass") | dict.fromkeys(
    ("fail", "failed", "false", "no", "0", "0.0"), "fail"
)


class Judged(msgspec.Struct, kw_only=True):
    """A verdict as `eval --json` prints it."""

    trace_id: str
    turn_id: str = ""
    case_id: str | None = None
    judge: str
    version: str = ""
    result: Result
    reason: str | None = ""

    @property
    def identity(self) -> tuple[str, ...]:
        return self.trace_id, self.turn_id, self.judge, self.version


class Labelled(Judged, kw_only=True):
    label: str
    source: str = "file"
    """Or `review` for the daemon's random sample, and `page` for turns that someone chose to open."""


def read_verdicts(paths: Sequence[Path]) -> list[Judged]:
    verdicts: dict[tuple[str, ...], Judged] = {}
    for path in paths:
        for place, row in read_rows(path, lambda headings: "result" in headings, "trace_id, judge and result"):
            if not row.keys() >= {"trace_id", "judge", "result"}:
                raise UserError(f"{place}: no verdict; make these with `spanjudge eval --json`")
            verdict = _judged(place, row)
            verdicts.setdefault(verdict.identity, verdict)
    return list(verdicts.values())


def read_labels(path: Path, verdicts: Sequence[Judged], judge: str | None) -> tuple[list[Labelled], list[str]]:
    """The labels that have a verdict, and the places of those that have none."""
    index: dict[tuple[str, ...], list[Judged]] = defaultdict(list)
    for verdict in verdicts:
        for key in KEYS:
            index[verdict.judge, key, getattr(verdict, key)].append(verdict)
    judges = {verdict.judge for verdict in verdicts}
    labels: dict[tuple[str, ...], Labelled] = {}
    unmatched = []
    for place, row in _label_rows(path, judge or (judges.pop() if len(judges) == 1 else None)):
        if judge not in (None, row["judge"]):
            continue
        if verdicts:
            found = _verdicts_on(place, row, index)
        elif row.get("result"):
            found = [_judged(place, row)]
        else:
            raise UserError(f"{place}: no verdict to compare with; name a file made by `spanjudge eval --json`")
        if not found:
            unmatched.append(place)
        source = row["source"] if row.get("source") in ("page", "review") else "file"
        for verdict in found:
            label = Labelled(**msgspec.structs.asdict(verdict), label=row["label"], source=source)
            if labels.setdefault(verdict.identity, label).label != label.label:
                raise UserError(f"{place}: an earlier line gives this turn the opposite label")
    return list(labels.values()), unmatched


def fetch_labels(url: str, token: str) -> list[Labelled]:
    url = base_url(url, "--url", DEFAULT_WEB_URL)
    token = page_token(token)
    request = urllib.request.Request(f"{url}/api/labels")
    if token:
        request.add_unredirected_header("Authorization", f"Bearer {token}")
    try:
        # To a proxy, a loopback address means its own machine, and it would be shown the token.
        proxies = urllib.request.ProxyHandler({} if is_loopback(urlsplit(url).hostname or "") else None)
        with urllib.request.build_opener(proxies).open(request, timeout=TIMEOUT_SECONDS) as response:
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


def _label_rows(path: Path, default_judge: str | None) -> Iterator[tuple[str, dict[str, Any]]]:
    """A sheet may be only partly filled in."""
    rows = read_rows(path, lambda names: "label" in names and any(key in names for key in KEYS), "trace_id and label")
    filled = [(place, row) for place, row in rows if _cell(row, "label")]
    if not filled:
        raise UserError(f"{path}: no row has a field `label` that says pass or fail")
    for place, row in filled:
        if (label := SPELLINGS.get(_cell(row, "label").lower())) is None:
            raise UserError(f"{place}: the label must be pass or fail, not {row['label']!r:.40}")
        if not (judge := _cell(row, "judge").lower() or default_judge):
            raise UserError(f"{place}: no judge; add that column, or give --judge")
        yield place, row | {"judge": judge, "label": label}


def _verdicts_on(place: str, row: dict[str, Any], index: Mapping[tuple[str, ...], list[Judged]]) -> list[Judged]:
    """Those on the one turn that the row names, by each version of its judge."""
    given = {key: _cell(row, key) for key in KEYS if _cell(row, key)}
    if not given:
        raise UserError(f"{place}: needs one of {', '.join(KEYS)}")
    if "trace_id" in given:
        given.pop("case_id", None)  # The verdicts may have been made without the references.
    candidates = index.get((row["judge"], *next(iter(given.items()))), ())
    found = [verdict for verdict in candidates if all(getattr(verdict, key) == given[key] for key in given)]
    if len({(verdict.trace_id, verdict.turn_id) for verdict in found}) > 1:
        raise UserError(f"{place}: that could be any of several turns; add a turn_id")
    return found


def _cell(row: dict[str, Any], name: str) -> str:
    text = "" if row.get(name) is None else str(row[name]).strip()
    return text.lower().zfill(32) if text and name == "trace_id" else text  # A spreadsheet drops leading zeros.


def _judged(place: str, row: dict[str, Any]) -> Judged:
    fields = {name: text for name in Judged.__struct_fields__ if (text := _cell(row, name))}
    try:
        return msgspec.convert(fields | {"result": _cell(row, "result").lower()}, Judged)
    except msgspec.ValidationError as error:
        raise UserError(f"{place}: {error}") from error
