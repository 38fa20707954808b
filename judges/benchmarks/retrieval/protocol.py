"""What a retrieval benchmark is made of."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable


@dataclass(frozen=True)
class Tool:
    id: str
    """What cases call it. Unique in its benchmark, which a name need not be."""
    name: str
    description: str = ""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """A JSON Schema."""


@dataclass(frozen=True)
class Case:
    query: str
    expected_tool_ids: Collection[str]
    """Finding any one of these is a hit."""
    metadata: Mapping[str, Any] = field(default_factory=dict)


@runtime_checkable
class Benchmark(Protocol):
    def tools(self) -> Iterable[Tool]:
        """The tools to pick from."""

    def cases(self) -> Iterable[Case]:
        """The queries that are scored."""

    def examples(self) -> Iterable[Case]:
        """Labelled queries to learn from, which are never scored. There may be none."""
