"""How a call went: it worked, it was told no, or it broke.

A result is a failure when it is shaped or worded like an error, unless it gives a business reason and no technical
one, or the error is the very data that was asked for.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from spanjudge.collectors.dialects.content.values import decode
from spanjudge.collectors.turn import ToolCall
from spanjudge.judges.checks import error_texts as texts
from spanjudge.judges.checks.empty_results import by_plain_key, holds_nothing, is_content, plain_key
from spanjudge.judges.checks.side_effects import Effect, behind_gateway, effect_by_name, name_words
from spanjudge.judges.checks.wording import excerpt
from spanjudge.judges.checks.words import vocabulary

_ERROR_KEYS = ("error", "errors", "exception", "traceback", "errormessage", "errormsg", "errmsg", "err", "fault")
_CODE_KEYS = ("status", "statuscode", "httpstatus", "httpcode", "code", "errorcode")
_MESSAGE_KEYS = ("message", "detail", "reason", "msg", "errordescription", "stderr", "warning", "note", "information")
_WRAPPER_KEYS = ("result", "body", "response", "data", "output", "content", "text", "payload", "results", "value")
_ENVELOPE_KEYS = frozenset((*_ERROR_KEYS, *_CODE_KEYS, *_MESSAGE_KEYS, *_WRAPPER_KEYS)) | vocabulary(
    "title details url path instance retryafter retryable errortype stacktrace stack hint suggestion exitcode errcode "
    "returncode documentationurl iserror"
)
_NO_ERROR = frozenset(("", "none", "null", "nil", "false", "no", "ok", "success", "0", "n/a", "no error", "no errors"))
_BROKEN_CODES = frozenset(map(str, (400, 401, 403, 405, 407, 408, 429, *range(500, 505), *range(520, 530)))) | {
    *("internal", "unauthenticated", "unauthorized", "deadline_exceeded", "resource_exhausted", "permission_denied"),
    *("timeout", "timed_out", "rate_limited", "throttled", "over_query_limit", "quota_exceeded", "service_unavailable"),
}
_TIMEOUT_CODES = frozenset(("408", "504", "deadline_exceeded", "timeout", "timed_out"))
_NOT_FOUND_CODES = frozenset(("404", "410", "not_found", "no_results", "zero_results"))
_REFUSING_CODES = vocabulary("402 409 failed failure fail declined denied rejected refused")
_MOST_KEYS = 16
_MOST_BESIDE_AN_ERROR = 2
"""An object with more fields of content is a record, whatever else it holds."""
_DEPTH = 5

_ABOUT_ERRORS = vocabulary("error errors exception exceptions crash failure failures traceback stacktrace")
_ABOUT_SYSTEMS = _ABOUT_ERRORS | vocabulary(
    "log logs tail grep health ping uptime monitor outage outages incident incidents alert alerts diagnostics "
    "job build pipeline deployment service server site pod container sync cron"
)
_ABOUT_WORDS = vocabulary("message email mail sms ticket note comment review transcript translate summarize echo")
_SEARCHING = vocabulary("search query list find lookup retrieve")
_CHECKING = vocabulary("verify validate authenticate authorize confirm check")


class State(Enum):
    WORKED = auto()
    REFUSED = auto()
    """The tool was in order, and did not do it or did not find it."""
    FAILED = auto()
    UNKNOWN = auto()
    """It was not run, or how it went was not recorded."""


class Outcome(msgspec.Struct, frozen=True, gc=False):
    state: State
    kind: str = ""
    """Of a failure: `error`, `timeout` or `error_result`."""
    text: str = ""
    field: str | None = None
    empty: bool = False
    """It found nothing."""


_WORKED, _REFUSED, _UNKNOWN = Outcome(State.WORKED), Outcome(State.REFUSED), Outcome(State.UNKNOWN)
_BLANK, _NOT_FOUND = Outcome(State.WORKED, empty=True), Outcome(State.REFUSED, empty=True)

_remembered: ContextVar[dict[int, tuple[ToolCall, Outcome]] | None] = ContextVar("outcomes", default=None)


@contextmanager
def reading_each_call_once() -> Iterator[None]:
    """For running several checks over the same turns."""
    token = _remembered.set({})
    try:
        yield
    finally:
        _remembered.reset(token)


def outcome_of(call: ToolCall) -> Outcome:
    if (known := _remembered.get()) is None:
        return _outcome(call)
    if (entry := known.get(id(call))) is None:
        entry = known[id(call)] = call, _outcome(call)  # Held, so that its id can't pass to another.
    return entry[1]


def failure_of(call: ToolCall) -> Outcome | None:
    outcome = outcome_of(call)
    return outcome if outcome.state is State.FAILED else None


def all_unknown(outcomes: list[Outcome]) -> bool:
    return outcomes.count(_UNKNOWN) == len(outcomes)


def worked(call: ToolCall) -> bool:
    return outcome_of(call).state is State.WORKED


class _Tool(NamedTuple):
    """What its name says of how to read a tool's results."""

    writes: bool
    reads: bool
    searches: bool
    reports_errors: bool
    reports_on_systems: bool
    quotes_people: bool
    words: tuple[str, ...]


@lru_cache(4096)
def _tool(name: str) -> _Tool:
    words, effect = name_words(name), effect_by_name(name)
    writes, searches = effect is Effect.WRITES, not _SEARCHING.isdisjoint(words)
    reads = effect is Effect.READS and _CHECKING.isdisjoint(words)
    about = (not writes and not topic.isdisjoint(words) for topic in (_ABOUT_ERRORS, _ABOUT_SYSTEMS, _ABOUT_WORDS))
    errors, systems, people = about
    return _Tool(writes, reads, searches, errors and not searches, systems, people and not searches, words)


def _outcome(call: ToolCall) -> Outcome:
    if call.deferred:
        return _UNKNOWN
    tool = _tool(behind_gateway(call)[0][:200])
    if call.failed:
        return _raised(call, tool)
    if not call.has_result and call.result is None:
        # A span without content still shows that the call ended without an error.
        return _UNKNOWN if call.span_id is None else _WORKED
    if call.result is False and not tool.reads:
        return _REFUSED
    return _in_value(call.result, call, tool, _DEPTH) or (_BLANK if holds_nothing(call.result, call) else _WORKED)


def _raised(call: ToolCall, tool: _Tool) -> Outcome:
    said = [excerpt(part) for part in (call.error, call.result) if part] or ["no message"]
    if texts.is_veto(said[0]):
        return _REFUSED
    both = ": ".join(said)
    if _found_nothing(both, tool):
        return _NOT_FOUND
    return Outcome(
        State.FAILED, "timeout" if texts.is_timeout(both) else "error", said[-1 if " " not in said[0] else 0]
    )


def _found_nothing(error: str, tool: _Tool) -> bool:
    """Some searches raise an error when nothing matches."""
    return not tool.writes and (texts.is_empty_search(error) or (tool.searches and texts.is_not_found(error)))


def _in_value(value: Any, call: ToolCall, tool: _Tool, depth: int) -> Outcome | None:
    """None when nothing in it says that the call went other than well."""
    if not depth or not value:
        return None
    if isinstance(value, dict):
        return _in_object(value, call, tool, depth) if len(value) <= _MOST_KEYS else None
    if isinstance(value, list):
        all_failed = not tool.searches and all(
            isinstance(each, dict) and each.get("success") is False for each in value
        )
        return _in_value(value[0], call, tool, depth - 1) if len(value) == 1 or all_failed else None
    if not isinstance(value, str):
        return None
    if value[0] in '{["' and len(value) < 20_000 and (inner := decode(value)) != value:
        return _in_value(inner, call, tool, depth - 1)
    return _in_text(value, call, tool)


def _in_text(text: str, call: ToolCall, tool: _Tool) -> Outcome | None:
    if heading := texts.error_page(text):
        return _failure(heading)
    if texts.opens_as_error(text):
        is_log = "\n" in text.strip() and (tool.reports_on_systems or (tool.reads and _names_a_log(call)))
        is_data = tool.reports_errors or is_log or _was_given(text, call)
        return None if is_data else _from_error(text)
    if not (tool.reads or tool.reports_on_systems) and (trace := texts.stack_trace(text)):
        return _failure(trace)
    notice = texts.Notice(text)
    if notice.tells_of_nothing():
        return None if tool.writes and not texts.is_not_found(text) and " found" not in text else _NOT_FOUND
    if notice.tells_of_failure():
        if tool.reports_on_systems or tool.quotes_people or _was_given(text, call):
            return None
        # "The coupon is not valid" is just what a tool that checks coupons was asked.
        is_answer = not _CHECKING.isdisjoint(tool.words) and not texts.is_technical(text)
        return _REFUSED if is_answer else _failure(text)
    return _REFUSED if not tool.reads and notice.tells_of_refusal() else None


def _names_a_log(call: ToolCall) -> bool:
    return any(isinstance(value, str) and value.endswith(".log") for value in (call.arguments or {}).values())


def _was_given(text: str, call: ToolCall) -> bool:
    """The result repeats what the call searched for or stored."""
    start = text[:60].lower()
    given = (value[:60].lower() for value in (call.arguments or {}).values() if isinstance(value, str))
    return any(" " in value and start.startswith(value) for value in given)


def _in_object(result: dict[str, Any], call: ToolCall, tool: _Tool, depth: int) -> Outcome | None:
    fields = by_plain_key(result)
    if fields.get("iserror") is True:
        failure = _failure(fields.get("content") or _message(fields) or result, _spelling("iserror", result))
        return _NOT_FOUND if _found_nothing(failure.text, tool) else failure
    if len(fields) == 1 and (inner := _wrapped_outcome(fields, tool)):
        return _in_value(inner, call, tool, depth - 1)
    content: list[str] = []
    said_no = not tool.reads and not _REFUSING_CODES.isdisjoint(_codes(fields))
    for key, value in fields.items():
        if value is False:
            said_no = said_no or _answers_the_call(key, tool, len(fields))
        elif len(content) <= _MOST_BESIDE_AN_ERROR and key not in _ENVELOPE_KEYS and is_content(key, value, call):
            content.append(key)
    if len(content) > _MOST_BESIDE_AN_ERROR or tool.reports_errors or _describes_a_failure(fields, content, tool):
        return _REFUSED if said_no else None
    codes, message = _codes(fields), _message(fields)
    said_yes = fields.get("ok") is True or fields.get("success") is True or not {"ok", "success"}.isdisjoint(codes)
    for key in _ERROR_KEYS:
        error = fields.get(key)
        if (
            error
            and _holds_error(error)
            and not ((said_yes or key == "errors") and (content or _has_data(fields, call)))
        ):
            own = _codes(by_plain_key(error)) if isinstance(error, dict) else {}
            return _from_error((message or result) if error is True else error, _spelling(key, result), own or codes)
    for code, key in () if content else codes.items():
        if code in _BROKEN_CODES:
            kind = "timeout" if code in _TIMEOUT_CODES else "error_result"
            return Outcome(State.FAILED, kind, f"{code} {message}".strip(), _spelling(key, result))
    marked = next((key for key in ("status", "type", "result") if fields.get(key) in ("error", "ERROR", "Error")), None)
    if marked and (message or not content):
        return _from_error(message or "error", _spelling(marked, result), codes)
    if (said_no or "failed" in codes or "402" in codes) and (
        texts.is_technical(message) or texts.Notice(message).tells_of_failure()
    ):
        return _from_error(message)
    if not _NOT_FOUND_CODES.isdisjoint(codes) and not content:
        return _NOT_FOUND
    for key in () if content else (*_WRAPPER_KEYS, *_MESSAGE_KEYS, "meta", "metadata"):
        if key in fields and (found := _in_value(fields[key], call, tool, depth - 1)):
            return found
        if key in _WRAPPER_KEYS and fields.get(key):
            break  # A message beside real data is a remark on it.
    return _REFUSED if said_no else None


def _spelling(key: str, result: dict[str, Any]) -> str:
    """The name that this plain key has in the result."""
    return next(name for name in reversed(result) if plain_key(name) == key)


def _has_data(fields: dict[str, Any], call: ToolCall) -> bool:
    """GraphQL answers a failed query with a null for each field."""
    return any(fields.get(key) and not holds_nothing(fields[key], call) for key in _WRAPPER_KEYS)


def _wrapped_outcome(fields: dict[str, Any], tool: _Tool) -> dict[str, Any] | None:
    """The object under a lone key of any name, unless it may be a record that was read."""
    if not _ENVELOPE_KEYS.isdisjoint(fields) or tool.reports_on_systems:
        return None
    (inner,) = fields.values()
    if not isinstance(inner, dict):
        return None
    is_titled = "title" in inner and next(iter(fields)) in tool.words
    is_record = is_titled or inner.get("status") == "failed" or not _ENVELOPE_KEYS.issuperset(map(plain_key, inner))
    return None if is_record and not tool.writes else inner


def _answers_the_call(key: str, tool: _Tool, among: int) -> bool:
    """Whether a false value here is the tool's "no", like `verified` from `verify_identity`."""
    if key in ("ok", "success", "succeeded"):
        return True
    return not tool.reads and (among == 1 or (key.endswith(("ed", "valid")) and key[:4] in [w[:4] for w in tool.words]))


def _describes_a_failure(fields: dict[str, Any], content: list[str], tool: _Tool) -> bool:
    """A record of a job that crashed, or of a site that is down, is no failure of the call that read it."""
    named = content or any(
        key not in _ENVELOPE_KEYS and key.endswith(("id", "name")) and key != "requestid" for key in fields
    )
    status = fields.get("status", fields.get("state"))
    if tool.reports_on_systems:
        return bool(named or ("url" in fields and status))
    return bool(named) and tool.reads and isinstance(status, str) and status.lower() != "error"


def _holds_error(value: Any) -> bool:
    if isinstance(value, str):
        return value[:20].strip().lower() not in _NO_ERROR
    if isinstance(value, dict):
        return any(_holds_error(part) if isinstance(part, str) else part for part in value.values())
    # A number is as likely a count or a margin of error.
    return value is True or (isinstance(value, list) and bool(value))


def _message(fields: dict[str, Any]) -> str:
    return next((excerpt(fields[key]) for key in (*_MESSAGE_KEYS, "title", "body") if fields.get(key)), "")


def _codes(fields: dict[str, Any]) -> dict[str, str]:
    """Its status words and HTTP or gRPC codes, each with its key."""
    return {
        str(fields[key])[:30].lower(): key for key in _CODE_KEYS if key in fields and type(fields[key]) in (int, str)
    }


def _from_error(error: Any, field: str | None = None, codes: Collection[str] = ()) -> Outcome:
    text = excerpt(error)
    if not any(code.startswith("5") and code in _BROKEN_CODES for code in codes):
        trusted = codes if codes and not texts.is_technical(text) else ()
        if texts.is_empty_search(text) or texts.is_not_found(text) or not _NOT_FOUND_CODES.isdisjoint(trusted):
            return _NOT_FOUND
        refusing = not _REFUSING_CODES.isdisjoint(code for code in trusted if code.isdigit())
        if refusing or texts.is_business_no(text) or texts.is_veto(text):
            return _REFUSED
    return _failure(text, field)


def _failure(error: Any, field: str | None = None) -> Outcome:
    text = excerpt(error)
    return Outcome(State.FAILED, "timeout" if texts.is_timeout(text) else "error_result", text, field)
