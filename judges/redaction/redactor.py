import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from operator import attrgetter
from string import ascii_lowercase
from typing import Any, TypeVar

import msgspec
from msgspec.structs import astuple, replace

from spanjudge.collectors.turn import Case, Message, ToolCall, ToolDefinition, Turn
from spanjudge.judges.redaction.credentials import PIECE, credentials_in, is_random
from spanjudge.judges.redaction.labels import labelled
from spanjudge.judges.redaction.matching import Rule, Rules
from spanjudge.judges.redaction.rules import EMAIL, KNOWN_KEY, PERSONAL, SECRETS, identity, kind_of_field
from spanjudge.judges.redaction.settings import RedactionSettings
from spanjudge.judges.verdict import Fault, ModelCall, Verdict

MAX_DEPTH = 100
MAX_PASSES = 4
MAX_LEARNT = 64
MAX_PIECES = 2000
SHORTEST_LEARNT = 6
CACHED_TOOLS = 1024
CACHED_NAMES = 4096

_PLACEHOLDER = re.compile(r"(\[(?:SECRET|EMAIL|CARD|PHONE|REDACTED)_[a-z]{10}\])")
_T = TypeVar("_T")
_BUILT_IN = Rules(*SECRETS, *PERSONAL)
_IN_NAMES = Rules(KNOWN_KEY, EMAIL)

# Ids, labels and closed sets of words. Any other field is content, so one that is added later is redacted too.
_KEPT: dict[type, set[str]] = {
    Turn: {
        *("trace_id", "turn_id", "span_id", "service", "environment", "version", "agent", "model", "instrumentation"),
        *("start_ns", "end_ns", "weight", "gaps", "finish_reason", "tools"),
        *("model_calls", "input_tokens", "output_tokens", "cached_tokens"),
    },
    ToolCall: {"name", "id", "span_id", "runner", "step", "seconds"},
    ToolDefinition: {"name"},
    Message: {"role"},
    Case: {"id"},
    Verdict: {"result", "score", "cause", "judge", "version", "exempted", "measures", "calls"},
    Fault: {"kind", "where", "tool", "call", "source"},
    ModelCall: {"model", "prompt_tokens", "completion_tokens", "cost", "latency_seconds", "finish_reason"},
}
_NAMES = ("service", "environment", "version", "agent", "model", "instrumentation")
_names_of, _name_of = attrgetter(*_NAMES), attrgetter("name")
_TURN_CONTENT = attrgetter(*(set(Turn.__struct_fields__) - _KEPT[Turn] - {"tool_calls"}))
_VERDICT_CONTENT = attrgetter(*(set(Verdict.__struct_fields__) - _KEPT[Verdict] - {"faults"}))
_CALL_CONTENT = attrgetter(*(set(ToolCall.__struct_fields__) - _KEPT[ToolCall]))


def _content(turn: Turn) -> tuple[object, object]:
    """Without the ids and field names, which look enough like secrets to wake the rules."""
    return _TURN_CONTENT(turn), list(map(_CALL_CONTENT, turn.tool_calls))


def _verdict_content(verdict: Verdict) -> object:
    return _VERDICT_CONTENT(verdict), list(map(astuple, verdict.faults))


@lru_cache(maxsize=CACHED_NAMES)
def _name(name: str) -> str:
    for rule in _IN_NAMES.likely(name):
        for start, end in reversed(list(rule.spans(name))):
            name = f"{name[:start]}[{rule.kind}]{name[end:]}"
    return name


class Redactor:
    """Never changes what it is given. What holds nothing sensitive may be handed back as it is."""

    def __init__(self, settings: RedactionSettings, key: bytes) -> None:
        self._enabled = settings.enabled
        self._key = hashlib.blake2b(key).digest()
        self._own = [Rule("REDACTED", re.compile(pattern)) for pattern in settings.patterns]
        # By identity. Each entry holds its definition, so that the id can't pass to another.
        self._tools: dict[int, tuple[ToolDefinition, ToolDefinition]] = {}

    def text(self, text: str) -> str:
        return self.value(text)

    def name(self, name: str) -> str:
        """As `named` would give it."""
        return _name(name) if self._enabled else name

    def named(self, turn: Turn) -> Turn:
        """With no address or key in the names that become labels. All give one name, so they take one series."""
        if not self._enabled:
            return turn
        names = [*filter(None, _names_of(turn)), *map(_name_of, turn.tool_calls)]
        if list(map(_name, names)) == names:
            return turn
        changes: dict[str, Any] = {field: _name(name) for field in _NAMES if (name := getattr(turn, field))}
        if any(_name(call.name) != call.name for call in turn.tool_calls):
            changes["tool_calls"] = [replace(call, name=_name(call.name)) for call in turn.tool_calls]
            changes["tools"] = turn.tools and [replace(tool, name=_name(tool.name)) for tool in turn.tools]
        return replace(turn, **changes)

    def turn(self, turn: Turn) -> Turn:
        return self.judged_turn(turn, [])[0]

    def judged_turn(self, turn: Turn, verdicts: list[Verdict]) -> tuple[Turn, list[Verdict]]:
        """A turn and its verdicts, for little more than the cost of the turn."""
        content = _content(turn), [_verdict_content(verdict) for verdict in verdicts]
        turn, verdicts = self._redact((turn, verdicts), content)
        if turn.tools and (tools := [self._tool(tool) for tool in turn.tools]) != turn.tools:
            turn = replace(turn, tools=tools)
        return turn, verdicts

    def verdict(self, verdict: Verdict, turn: Turn | None = None) -> Verdict:
        """Give the unredacted `turn` too, so that a value known only by its label there is also known here."""
        if turn is None or not (verdict.faults or verdict.model_call):
            return self._redact(verdict, _verdict_content(verdict))
        return self.judged_turn(turn, [verdict])[1][0]

    def without_credentials(self, verdicts: list[Verdict], turn: Turn) -> list[Verdict]:
        """Any judge may quote a credential, and `eval` prints verdicts that are otherwise as they were made."""
        quoting = [_verdict_content(verdict) for verdict in verdicts if verdict.faults]
        if not (secrets := quoting and _real_credentials((*_content(turn), quoting))):
            return verdicts
        # A judge may quote just a part, as when it takes a leading `x` for a word, or shortens a long text.
        parts = Rule("SECRET", PIECE, accepts=lambda part: is_random(part) and any(part in each for each in secrets))
        swept: list[Verdict] = _Sweep(self._key, [*_anywhere(secrets), parts], None).value(verdicts)
        return swept

    def value(self, value: _T) -> _T:
        """Any JSON value, or one of the structs of a turn or a verdict."""
        return self._redact(value, value)

    def _redact(self, value: _T, content: object) -> _T:
        """One look at the whole `content` of the value rules out most of the rules, and often all."""
        redacted, rules = value, []
        if self._enabled:
            if not (self._own or _BUILT_IN.likely(content)):
                return value
            sweep = _Sweep(self._key, self._own, _BUILT_IN)
            redacted, rules = sweep.value(value), _standing_alone(sweep.learnt)
            if not sweep.found_secret:
                return self._again(redacted, rules)
        # A real credential goes wherever it stands, even with redaction off.
        return self._again(redacted, [*_anywhere(_real_credentials(content)), *rules])

    def _again(self, value: _T, rules: list[Rule]) -> _T:
        swept: _T = _Sweep(self._key, rules, _BUILT_IN if self._enabled else None).value(value) if rules else value
        return swept

    def _tool(self, tool: ToolDefinition) -> ToolDefinition:
        entry = self._tools.get(id(tool))
        if entry is None:
            if len(self._tools) >= CACHED_TOOLS:
                self._tools.clear()
            entry = self._tools[id(tool)] = tool, self.value(tool)
        return entry[1]


def _real_credentials(content: object) -> set[str]:
    return set(islice((piece for found in credentials_in(content) for piece in found.pieces), MAX_PIECES))


def _anywhere(values: set[str]) -> list[Rule]:
    longest_first = sorted(values, key=len, reverse=True)
    return [Rule("SECRET", re.compile("|".join(map(re.escape, longest_first))))] if values else []


def _standing_alone(kinds: dict[str, str]) -> list[Rule]:
    """Rules for these values, where they are no part of a longer word."""
    choices = defaultdict(list)
    for value in sorted(kinds, key=len, reverse=True):
        # A pattern that starts with the value is many times quicker than one that starts by looking behind.
        choices[kinds[value]].append(rf"{re.escape(value)}(?<![A-Za-z0-9]{re.escape(value)})")
    return [Rule(kind, re.compile(rf"(?:{'|'.join(each)})(?![A-Za-z0-9])")) for kind, each in sorted(choices.items())]


class _Sweep:
    """One redaction of one value, which remembers what it found by a label."""

    def __init__(self, key: bytes, rules: Sequence[Rule], built_in: Rules | None) -> None:
        self._key = key
        self._rules = rules
        self._built_in = built_in
        self.learnt: dict[str, str] = {}
        self.found_secret = False

    def value(self, value: Any, field: str = "", depth: int = 0) -> Any:
        if isinstance(value, str):
            return self._text(value, field)
        if depth > MAX_DEPTH:
            return self._placeholder("REDACTED", "")
        if isinstance(value, dict):
            return {self.value(key): self.value(part, label, depth + 1) for key, label, part in labelled(value, field)}
        if isinstance(value, list):
            return [self.value(part, label, depth + 1) for _, label, part in labelled(value, field)]
        if isinstance(value, tuple):
            return tuple(self.value(part, field, depth + 1) for part in value)
        if isinstance(value, msgspec.Struct):
            return self._struct(value, depth)
        if type(value) in (int, float) and 1000 <= abs(value) < 1e20 and value == int(value):
            digits = str(int(value))
            return value if (redacted := self._text(digits, field)) == digits else redacted
        return value

    def _struct(self, struct: msgspec.Struct, depth: int) -> msgspec.Struct:
        kept = _KEPT.get(type(struct), ())
        field = struct.field or "" if isinstance(struct, Fault) else ""
        changes = {
            name: self.value(part, field if name in ("quote", "expected", "actual") else "", depth + 1)
            for name in struct.__struct_fields__
            if name not in kept and (part := getattr(struct, name))
        }
        return replace(struct, **changes)

    def _text(self, text: str, field: str) -> str:
        rules = [*self._rules, *self._built_in.likely(text)] if self._built_in else self._rules
        # A placeholder ends a word, which can lay bare a neighbour that was glued to the value.
        for _ in range(MAX_PASSES):
            before = text
            for rule in rules:
                if "[" in text:
                    pieces = _PLACEHOLDER.split(text)
                    pieces[::2] = [self._apply(rule, piece) for piece in pieces[::2]]
                    text = "".join(pieces)
                else:
                    text = self._apply(rule, text)
            if text == before:
                break
        if self._built_in and field and not _PLACEHOLDER.search(text) and (kind := kind_of_field(field, text)):
            return self._learn(kind, text)
        return text

    def _apply(self, rule: Rule, text: str) -> str:
        pieces: list[str] = []
        copied = 0
        for start, end in rule.spans(text):
            found = text[start:end]
            pieces += text[copied:start], (self._learn if rule.by_label else self._placeholder)(rule.kind, found)
            copied = end
        return "".join(pieces) + text[copied:] if pieces else text

    def _learn(self, kind: str, value: str) -> str:
        if SHORTEST_LEARNT <= len(value) <= 256 and len(self.learnt) < MAX_LEARNT:
            self.learnt[value] = kind
        return self._placeholder(kind, value)

    def _placeholder(self, kind: str, value: str) -> str:
        """In letters alone, so that no reader takes a part of it for a figure."""
        self.found_secret |= kind in ("SECRET", "REDACTED")
        digest = hashlib.blake2b(identity(kind, value).encode(errors="surrogatepass"), key=self._key, digest_size=10)
        return f"[{kind}_{''.join(ascii_lowercase[byte % 26] for byte in digest.digest())}]"
