"""Checking a call's arguments against the catalog, in words that let Claude mend the call."""

from __future__ import annotations

from typing import Any

from memory.errors import UserError
from memory.mcp.catalog import Schema, Tool
from memory.text.strings import visible

_TYPES = {str: "string", int: "integer", bool: "boolean", list: "array", dict: "object"}


def checked(tool: Tool, arguments: object) -> dict[str, Any]:
    """Without those that are null, and without invisible characters."""
    if not isinstance(arguments, (dict, type(None))):
        raise UserError("the arguments must be an object")
    given = {name: value for name, value in (arguments or {}).items() if value is not None}
    schemas = {**tool.required, **tool.optional}
    for name in given.keys() - schemas.keys():
        raise UserError(f"there is no argument {name[:50]!r}; there are {', '.join(schemas)}")
    for name in tool.required:
        if name not in given:
            raise UserError(f"{name} is required")
    return {name: _value(name, value, schemas[name]) for name, value in given.items()}


def _value(name: str, value: Any, schema: Schema) -> Any:
    if _TYPES.get(type(value)) != schema["type"]:
        raise UserError(f"{name} must be a JSON {schema['type']}")
    if value not in schema.get("enum", [value]):
        raise UserError(f"{name} must be one of {', '.join(schema['enum'])}")
    if isinstance(value, int):
        if value < schema.get("minimum", value):
            raise UserError(f"{name} must be {schema['minimum']} or more")
        if value > schema.get("maximum", value):
            raise UserError(f"{name} must be {schema['maximum']} or less")
        return value
    for keyword, unit in (("maxLength", "characters"), ("maxItems", "items"), ("maxProperties", "keys")):
        if len(value) > schema.get(keyword, len(value)):
            raise UserError(f"{name} may have {schema[keyword]:,} {unit} at most")
    if isinstance(value, list):
        return [_value(f"each of {name}", item, schema["items"]) for item in value]
    return visible(value) if isinstance(value, str) else value
