"""ToolBench, read from its unpacked data. Each API of a RapidAPI service is one tool."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

from spanjudge.collectors.errors import InputError
from spanjudge.judges.benchmarks.retrieval.files import read_json
from spanjudge.judges.benchmarks.retrieval.protocol import Case, Tool


class _Parameter(msgspec.Struct):
    name: str
    type: str | None = None
    description: str | None = None


class _Api(msgspec.Struct):
    name: str
    description: str | None = None
    required_parameters: list[_Parameter] | None = None
    optional_parameters: list[_Parameter] | None = None

    def schema(self) -> dict[str, object]:
        required = self.required_parameters or []
        properties = {
            parameter.name: {"type": (parameter.type or "string").lower(), "description": parameter.description or ""}
            for parameter in required + (self.optional_parameters or [])
        }
        return {"type": "object", "properties": properties, "required": [parameter.name for parameter in required]}


class _Service(msgspec.Struct):
    tool_name: str
    tool_description: str | None = None
    api_list: list[_Api] | None = None


class _Query(msgspec.Struct):
    query: str | list[str]
    relevant: list[tuple[str, str]] = msgspec.field(name="relevant APIs", default_factory=list)
    query_id: int | str | None = None


@dataclass(frozen=True)
class ToolBench:
    data: Path
    """The folder that holds `toolenv` and `instruction`."""

    def tools(self) -> list[Tool]:
        # Queries name a service and an API but no category, so one that is filed twice is one tool.
        tools: dict[str, Tool] = {}
        for path in sorted(self.data.glob("toolenv/tools/*/[!.]*.json")):
            service = read_json(path, _Service)
            for api in service.api_list or []:
                tool_id = _tool_id(service.tool_name, api.name)
                description = f"{api.description or ''} {service.tool_description or ''}".strip()
                tools.setdefault(tool_id, Tool(tool_id, tool_id, description, api.schema()))
        return list(tools.values())

    def cases(self) -> Iterator[Case]:
        paths = sorted(self.data.glob("instruction/G[12]_query.json"))
        if not paths:
            raise InputError(f"{self.data / 'instruction'}: has neither G1_query.json nor G2_query.json")
        for path in paths:
            for row in read_json(path, list[_Query]):
                query = row.query if isinstance(row.query, str) else " ".join(row.query)
                expected = [_tool_id(service, api) for service, api in row.relevant]
                yield Case(query, expected, {"group": path.name[:2], "query_id": row.query_id})

    def examples(self) -> list[Case]:
        return []


def _tool_id(service: str, api: str) -> str:
    return f"{service.strip()}::{api.strip()}"
