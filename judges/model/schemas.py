"""The small part of JSON Schema that every server's strict mode takes: no references, unions or optional fields."""

from typing import Any

Schema = dict[str, Any]

TEXT: Schema = {"type": "string"}
BOOLEAN: Schema = {"type": "boolean"}


def record(**fields: Schema) -> Schema:
    """A model writes the fields in this order, so its reasoning goes before its verdict."""
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def list_of(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def one_of(*words: str) -> Schema:
    return {"type": "string", "enum": list(words)}
