"""Gorilla's APIBench, read from a checkout of its repository."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from spanjudge.collectors.errors import InputError
from spanjudge.judges.benchmarks.retrieval.files import read_lines
from spanjudge.judges.benchmarks.retrieval.protocol import Case, Tool

GOLD_FILES = {
    "huggingface": "huggingface_eval.json",
    "tensorflowhub": "tensorflow_eval.json",
    "torchhub": "torchhub_eval.json",
}


class _Api(msgspec.Struct):
    api_name: str
    api_call: str
    description: str = ""
    domain: str = ""
    functionality: str | list[str] = ""
    api_arguments: Any = None

    def as_tool(self, tool_id: str) -> Tool:
        purposes = [self.functionality] if isinstance(self.functionality, str) else self.functionality
        description = ". ".join(filter(None, [self.domain, *purposes, self.description]))
        arguments = self.api_arguments if isinstance(self.api_arguments, dict | list) else ()
        properties: dict[str, Any] = {name: {} for name in arguments if isinstance(name, str)}
        return Tool(tool_id, self.api_name, description, {"type": "object", "properties": properties})


class _GoldApi(msgspec.Struct):
    api_name: str | None = None


class _Gold(msgspec.Struct):
    api_call: str
    api_data: _GoldApi = msgspec.field(default_factory=_GoldApi)
    question_id: int | None = None
    """Upstream has none: there, it is the line number."""


class _Question(msgspec.Struct):
    question_id: int
    text: str


@dataclass(frozen=True)
class Gorilla:
    """The labels are the gold files'. The checkout's `responses` are a model's answers, and are often wrong."""

    root: Path

    def tools(self) -> Iterator[Tool]:
        for hub in self._hubs():
            yield from (api.as_tool(tool_id) for tool_id, api in self._apis(hub).items())

    def cases(self) -> Iterator[Case]:
        for hub in self._hubs():
            apis = self._apis(hub)
            gold_file = self.root / "data/apibench" / GOLD_FILES[hub]
            golds = {gold.question_id or line: gold for line, gold in read_lines(gold_file, _Gold).items()}
            path = self.root / f"gorilla/eval/eval-data/questions/{hub}/questions_{hub}_0_shot.jsonl"
            for line, question in read_lines(path, _Question).items():
                if question.question_id not in golds:
                    raise InputError(f"{path}, line {line}: {gold_file.name} has no answer to this question")
                query = question.text.replace("\\n", "\n").strip()  # Upstream escaped its line breaks twice.
                expected = _right_tools(golds[question.question_id], apis)
                yield Case(query, expected, {"hub": hub, "question_id": question.question_id})

    def examples(self) -> list[Case]:
        return []

    def _hubs(self) -> list[str]:
        return [hub for hub in GOLD_FILES if (self.root / f"data/api/{hub}_api.jsonl").exists()]

    def _apis(self, hub: str) -> dict[str, _Api]:
        apis = read_lines(self.root / f"data/api/{hub}_api.jsonl", _Api)
        return {f"{hub}:{line}:{api.api_name}": api for line, api in apis.items()}


def _right_tools(gold: _Gold, apis: dict[str, _Api]) -> list[str]:
    """Every entry that makes the gold call. Some gold calls have arguments that no entry has: those go by name."""
    same_call = [tool_id for tool_id, api in apis.items() if api.api_call == gold.api_call]
    return same_call or [tool_id for tool_id, api in apis.items() if api.api_name == gold.api_data.api_name]
