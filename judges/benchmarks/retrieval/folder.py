"""A benchmark kept as `tools.json`, `cases.jsonl` and perhaps a training file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from spanjudge.collectors.errors import InputError
from spanjudge.judges.benchmarks.retrieval.files import read_json, read_lines
from spanjudge.judges.benchmarks.retrieval.protocol import Case, Tool

BUNDLED = Path(__file__).with_name("bundled")
TRAINING_FILES = ("train.jsonl", "intent_train.jsonl")
"""The second is ToolPicker's name for it."""


class _Function(msgspec.Struct):
    name: str = ""
    description: str | None = None
    parameters: dict[str, Any] | None = None
    input_schema: dict[str, Any] | None = None
    mcp_schema: dict[str, Any] | None = msgspec.field(name="inputSchema", default=None)


class _ToolRow(_Function):
    id: str | None = None
    function: _Function | None = None


class _CaseRow(msgspec.Struct):
    query: str
    expected_tool_ids: list[str] | None = None
    tool_id: str | None = None
    metadata: dict[str, Any] | None = None


@dataclass(frozen=True)
class Folder:
    root: Path

    def tools(self) -> list[Tool]:
        path = self.root / "tools.json"
        tools = []
        for number, row in enumerate(read_json(path, list[_ToolRow]), 1):
            function = row.function or row
            if not function.name:
                raise InputError(f"{path}: tool {number} has no `name`")
            schema = function.parameters or function.input_schema or function.mcp_schema or {}
            tools.append(Tool(row.id or function.name, function.name, function.description or "", schema))
        return tools

    def cases(self) -> list[Case]:
        return read_cases(self.root / "cases.jsonl")

    def examples(self) -> list[Case]:
        paths = [self.root / name for name in TRAINING_FILES]
        return [example for path in paths if path.exists() for example in read_cases(path)]


def read_cases(path: Path) -> list[Case]:
    cases = []
    for number, row in read_lines(path, _CaseRow).items():
        expected = row.expected_tool_ids or ([row.tool_id] if row.tool_id else [])
        if not expected or not row.query.strip():
            raise InputError(f"{path}, line {number}: needs a `query`, and `expected_tool_ids` or `tool_id`")
        cases.append(Case(row.query, expected, row.metadata or {}))
    return cases
