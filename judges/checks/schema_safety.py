"""Makes a sender's JSON Schema safe to run: no outside reference, and a known bound on the work that it causes."""

import re
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

MAX_SUBSCHEMAS = 5_000
MAX_PATTERNS = 100
MAX_NESTING = 64
MAX_FAN_OUT = 2_000
"""How many subschemas may be applied to one value of the arguments."""

MOST_STATES = 10_000
"""The size limit on a compiled pattern allows about this many."""

_REPEAT = re.compile(r"(\)?)\{(?:[0-9]*,)?([0-9]{1,9}),?\}")
_ONE_FOR_SAME = ("not", "if", "then", "else")
_MANY_FOR_SAME = ("allOf", "anyOf", "oneOf", "dependentSchemas", "dependencies")
_ONE_FOR_PARTS = (
    *("items", "additionalItems", "unevaluatedItems", "contains"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames"),
)
_MAPS = ("properties", "patternProperties", "dependentSchemas", "dependencies")
_LISTS = ("allOf", "anyOf", "oneOf", "prefixItems", "items")
_ASSERTIONS = frozenset((
    "enum", "const", "required", "dependentRequired", "multipleOf", "uniqueItems", "minimum", "maximum",
    "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "minItems", "maxItems", "minContains",
    "maxContains", "minProperties", "maxProperties",
))  # fmt: skip
_JSON_TYPES = frozenset(("object", "array", "string", "number", "integer", "boolean", "null"))
_PYTHON_TYPES = {"dict": "object", "list": "array", "tuple": "array", "str": "string", "float": "number"} | {
    "int": "integer",
    "bool": "boolean",
}


class UnusableSchema(Exception):
    """The schema is broken or unsafe, which is not the agent's fault."""


class SafeSchema:
    """A copy that holds only known keywords, so that the validator runs nothing that was not counted here."""

    def __init__(self, original: dict[str, Any], runs_in_linear_time: Callable[[str], bool]) -> None:
        self._original = original
        self._is_linear = runs_in_linear_time
        self._subschemas = self._patterns = 0
        self._names: dict[str, str] = {}
        self._targets: dict[str, Any] = {}
        self._fan_outs: dict[tuple[int, int], int] = {}
        self.loosened = False
        """A pattern was left out, so a value may match a subschema that it should not."""
        self.pattern_states = 1
        """Linear time is still this many steps for each character, at worst."""
        self._root = self._copy(original, 0)
        self.document = {**self._root, "$defs": {name.rpartition("/")[2]: s for name, s in self._targets.items()}}

    def fan_out(self, depth: int) -> int:
        """At most how many subschemas are applied to one value, in arguments nested `depth` deep."""
        return self._fan_out(self._root, depth, 0)

    def _copy(self, schema: Any, nesting: int) -> Any:
        self._subschemas += 1
        if self._subschemas > MAX_SUBSCHEMAS or nesting > MAX_NESTING:
            raise UnusableSchema("it is too large")
        if not isinstance(schema, dict):
            return schema
        copy: dict[str, Any] = {}
        for keyword, value in schema.items():
            if value is None and keyword != "const":
                continue
            if keyword in _ASSERTIONS:
                copy[keyword] = value
            elif keyword in _MAPS and isinstance(value, dict):
                copy[keyword] = {name: self._copy(part, nesting + 1) for name, part in value.items()}
            elif keyword in _LISTS and isinstance(value, list):
                copy[keyword] = [self._copy(part, nesting + 1) for part in value]
            elif keyword in _ONE_FOR_SAME or keyword in _ONE_FOR_PARTS:
                copy[keyword] = self._copy(value, nesting + 1)
            elif keyword == "type":
                copy |= _type(value)
            elif keyword == "pattern" and self._keeps(value):
                copy[keyword] = value
            elif keyword == "$ref":
                copy[keyword] = self._follow(value, nesting)
            elif keyword in _MAPS or keyword in _LISTS or keyword in ("$dynamicRef", "$recursiveRef"):
                raise UnusableSchema(f"its {keyword} can't be used")
        if not all(map(self._keeps, copy.get("patternProperties", ()))):
            raise UnusableSchema("a pattern for its property names can't be run in linear time")
        if isinstance(copy.get("required"), bool):
            del copy["required"]
        # OpenAPI's way of allowing null, which Gemini and smolagents use.
        return {"if": {"type": "null"}, "else": copy} if schema.get("nullable") is True else copy

    def _keeps(self, pattern: Any) -> bool:
        self._patterns += 1
        kept = self._patterns <= MAX_PATTERNS and isinstance(pattern, str) and self._is_linear(pattern)
        self.loosened |= not kept
        if kept:
            self.pattern_states = max(self.pattern_states, _states(pattern))
        return kept

    def _follow(self, reference: Any, nesting: int) -> str:
        if not isinstance(reference, str) or not (reference == "#" or reference.startswith("#/")):
            raise UnusableSchema("it has a $ref that is no pointer into itself")
        if reference not in self._names:
            name = self._names[reference] = f"#/$defs/{len(self._names)}"
            target: Any = self._original
            try:
                for step in unquote(reference).split("/")[1:]:
                    target = target[
                        int(step) if isinstance(target, list) else step.replace("~1", "/").replace("~0", "~")
                    ]
            except (LookupError, TypeError, ValueError):
                raise UnusableSchema("it has a $ref that points at nothing") from None
            self._targets[name] = self._copy(target, nesting + 1)
        return self._names[reference]

    def _fan_out(self, schema: Any, depth: int, nesting: int) -> int:
        if not isinstance(schema, dict):
            return 1
        if nesting > 3 * MAX_NESTING:
            raise UnusableSchema("its references go round in a circle")
        if (known := self._fan_outs.get((id(schema), depth))) is not None:
            return known
        same = [*_subschemas(schema, _ONE_FOR_SAME + _MANY_FOR_SAME), self._targets.get(schema.get("$ref", ""))]
        total = 1 + sum(self._fan_out(part, depth, nesting + 1) for part in same if part is not None)
        total += sum(len(listed) for key in ("enum", "required") if isinstance(listed := schema.get(key), list)) // 32
        if depth:
            # A value has one name or position, so of these it meets only one.
            rivals = _subschemas(schema, ("properties", "prefixItems"))
            total += max((self._fan_out(part, depth - 1, nesting + 1) for part in rivals), default=0)
            others = _subschemas(schema, (*_ONE_FOR_PARTS, "patternProperties"))
            total += sum(self._fan_out(part, depth - 1, nesting + 1) for part in others)
        if "unevaluatedProperties" in schema or "unevaluatedItems" in schema:
            total *= 3  # These run their neighbours again.
        if total > MAX_FAN_OUT:
            raise UnusableSchema("its alternatives multiply beyond bounds")
        self._fan_outs[id(schema), depth] = total
        return total


def _subschemas(schema: dict[str, Any], keywords: tuple[str, ...]) -> Iterator[Any]:
    for keyword in keywords:
        if (value := schema.get(keyword)) is not None:
            yield from value.values() if keyword in _MAPS else value if isinstance(value, list) else [value]


def _states(pattern: str) -> int:
    """Roughly, as `a{3}` is compiled to `aaa`, and a repeated group repeats all that is in it."""
    states = len(pattern)
    for group, count in _REPEAT.findall(pattern):
        states = states * max(1, int(count)) if group else states + int(count)
    return min(states, MOST_STATES)


def _type(declared: Any) -> dict[str, Any]:
    """Reads Gemini's `STRING` and Python's `float`. A type such as `any` or `image` allows everything."""
    names = [
        name.lower() if isinstance(name, str) else ""
        for name in (declared if isinstance(declared, list) else [declared])
    ]
    types = sorted({_PYTHON_TYPES.get(name, name) for name in names})
    return {"type": types} if types and _JSON_TYPES.issuperset(types) else {}
