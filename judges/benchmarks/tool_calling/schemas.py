"""Tool definitions as the data sets write them, turned into the JSON Schema that an endpoint accepts."""

import re
from typing import Any

from spanjudge.collectors.turn import ToolDefinition

_SPELLINGS = {
    "object": ("dict", "hashmap"),
    "array": ("list", "tuple", "set", "arraylist"),
    "string": ("str", "char"),
    "integer": ("int", "long"),
    "number": ("float", "double"),
    "boolean": ("bool",),
}
_TYPES = {spelling: name for name, others in _SPELLINGS.items() for spelling in (name, *others)}
_ANNOTATION = re.compile(r"\s*(?:optional\[)?(?P<outer>\w*)(?:\[(?P<inner>.*)\])?")


def tool_definition(tool: Any) -> ToolDefinition:
    """Reads OpenAI's form, BFCL's, xLAM's, and a bare schema with a `title`. Raises `ValueError`."""
    if isinstance(tool, dict) and isinstance(tool.get("function"), dict):
        tool = tool["function"]
    if not isinstance(tool, dict) or not isinstance(name := tool.get("name", tool.get("title")), str) or not name:
        raise ValueError("a tool has no name")
    parameters = tool.get("parameters") or {key: tool[key] for key in ("properties", "required") if key in tool}
    if not isinstance(parameters, dict):
        raise ValueError(f"the parameters of {name} are not an object")
    if not _is_schema(parameters):
        parameters = _from_xlam(parameters)
    schema = _schema({"properties": {}, **parameters, "type": "object"})
    return ToolDefinition(name, str(tool.get("description") or ""), schema)


def _is_schema(parameters: dict[str, Any]) -> bool:
    """xLAM lists the arguments themselves, and one of them may well be named `type` or `properties`."""
    properties = parameters.get("properties")
    return not all(isinstance(value, dict) for value in parameters.values()) or (
        isinstance(properties, dict) and all(isinstance(value, dict) for value in properties.values())
    )


def _from_xlam(arguments: dict[str, Any]) -> dict[str, Any]:
    required = [
        name
        for name, argument in arguments.items()
        if argument.get("required", not re.search("optional|default", str(argument.get("type")), re.IGNORECASE))
    ]
    return {"properties": arguments, "required": required}


def _schema(written: Any) -> dict[str, Any]:
    if not isinstance(written, dict):
        return {}
    schema = {key: value for key, value in written.items() if key != "optional"}
    if not isinstance(schema.get("required", []), list):
        del schema["required"]
    if isinstance(schema.get("type"), str):
        schema = _typed(schema.pop("type")) | schema
    if isinstance(schema.get("properties"), dict):
        schema["properties"] = {name: _schema(inner) for name, inner in schema["properties"].items()}
    if "items" in schema:
        schema["items"] = _schema(schema["items"])
    return schema


def _typed(annotation: str) -> dict[str, Any]:
    """From `float` or `List[int], optional`. A type that JSON lacks, such as `any`, is left open."""
    found = _ANNOTATION.match(annotation.lower())
    if found is None or found["outer"] not in _TYPES:
        return {}
    name = _TYPES[found["outer"]]
    return {"type": name, "items": _typed(found["inner"] or "")} if name == "array" else {"type": name}
