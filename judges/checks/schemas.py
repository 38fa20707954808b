"""Holds arguments against a tool's JSON Schema."""

import math
from itertools import islice
from typing import Any, NamedTuple

import jsonschema_rs
from jsonschema_rs import ValidationError, ValidationErrorKind

from spanjudge.judges.checks.paths import Steps
from spanjudge.judges.checks.schema_safety import SafeSchema, UnusableSchema
from spanjudge.judges.checks.wording import MAX_FAULTS, excerpt

MAX_DEPTH = 32
MAX_WORK = 1_000_000
"""Subschemas applied, times the size of what they are applied to."""
MAX_WORK_TO_LIST_ALL = 20_000

_LINEAR = jsonschema_rs.RegexOptions(size_limit=1 << 18, dfa_size_limit=1 << 16)
# Senders seldom name their draft. The older ones accept `items: [...]` and `exclusiveMinimum: true`.
_DRAFTS = (jsonschema_rs.Draft202012Validator, jsonschema_rs.Draft7Validator, jsonschema_rs.Draft4Validator)
_KINDS = {"type": "wrong_type", "enum": "not_in_enum", "const": "not_in_enum"}


class Violation(NamedTuple):
    kind: str
    steps: Steps
    problem: str
    actual: Any = None
    expected: Any = None


class Schema:
    """Both compiling and checking raise `UnusableSchema` when no honest answer can be had quickly."""

    def __init__(self, parameters: dict[str, Any]) -> None:
        self._safe = SafeSchema(parameters, _runs_in_linear_time)
        self._fan_outs = {1: self._safe.fan_out(1)}
        self._validator = _compile(self._safe.document)

    def violations(self, arguments: dict[str, Any]) -> list[Violation]:
        depth, size = _measure(arguments, self._safe.pattern_states)
        if depth not in self._fan_outs:
            self._fan_outs[depth] = self._safe.fan_out(depth)
        work = size * self._fan_outs[depth]
        if work > MAX_WORK:
            raise UnusableSchema("the arguments are too large for it")
        try:
            if self._validator.is_valid(arguments):
                return []
            if work > MAX_WORK_TO_LIST_ALL:
                return [Violation("invalid_value", (), "does not satisfy the schema")]
            errors = list(islice(self._validator.iter_errors(arguments), MAX_FAULTS))
        except ValueError as error:
            raise UnusableSchema("the arguments hold something that is not JSON") from error
        if self._safe.loosened and any(map(_matched_too_much, errors)):
            raise UnusableSchema("it depends on a pattern that can't be run in linear time")
        return [violation for error in errors for violation in _explain(error)]


def _compile(document: dict[str, Any]) -> Any:
    for draft in _DRAFTS:
        try:
            return draft(document, validate_formats=False, pattern_options=_LINEAR, offline=True)
        except (ValueError, jsonschema_rs.ReferencingError):
            continue
    raise UnusableSchema("it is not valid JSON Schema")


def _runs_in_linear_time(pattern: str) -> bool:
    try:
        return len(pattern) <= 1000 and bool(_DRAFTS[0]({"pattern": pattern}, pattern_options=_LINEAR))
    except ValueError:
        return False


def _measure(arguments: dict[str, Any], pattern_states: int) -> tuple[int, int]:
    """Their depth, and their size in values. Text weighs as much as the patterns make it."""
    depth, size = 0, 1
    level: list[Any] = [arguments]
    while level:
        depth += 1
        if depth > MAX_DEPTH or size > MAX_WORK:
            raise UnusableSchema("the arguments are too large for it")
        containers, level = level, []
        for container in containers:
            size += len(container)
            if pattern_states > 1 and isinstance(container, dict):
                size += sum(map(len, container)) * pattern_states >> 6
            for value in container.values() if isinstance(container, dict) else container:
                if isinstance(value, str):
                    size += len(value) * pattern_states >> 6
                elif isinstance(value, (dict, list)):
                    level.append(value)
                elif isinstance(value, float) and not math.isfinite(value):
                    raise UnusableSchema("the arguments hold something that is not JSON")
    return depth, size


def _matched_too_much(error: ValidationError) -> bool:
    return isinstance(error.kind, ValidationErrorKind.OneOfMultipleValid | ValidationErrorKind.Not)


def _explain(error: ValidationError) -> list[Violation]:
    steps, kind = tuple(error.instance_path), error.kind
    match kind:
        case ValidationErrorKind.Required():
            return [Violation("missing_argument", (*steps, kind.property), "is required, but missing")]
        case ValidationErrorKind.AdditionalProperties() | ValidationErrorKind.UnevaluatedProperties():
            return [Violation("unknown_argument", (*steps, name), "is not in the schema") for name in kind.unexpected]
        case ValidationErrorKind.AnyOf() | ValidationErrorKind.OneOfNotValid():
            # An optional value is "this or null", and what is wrong with it is in the branch of its own type.
            fitting = [
                branch
                for branch in kind.context
                if not any(part.kind.name == "type" and part.instance_path == error.instance_path for part in branch)
            ]
            if len(fitting) == 1:
                return [violation for part in fitting[0] for violation in _explain(part)]
            rule, expected = "fits none of the schema's alternatives", None
        case _:
            expected = excerpt(" or ".join(map(str, kind.value)) if isinstance(kind.value, list) else kind.value)
            rule = f"breaks the rule {kind.name}: {expected}"
    shown = excerpt(error.instance)
    quoted = f'"{shown}"' if isinstance(error.instance, str) else shown
    return [Violation(_KINDS.get(kind.name, "invalid_value"), steps, f"is {quoted}, which {rule}", shown, expected)]
