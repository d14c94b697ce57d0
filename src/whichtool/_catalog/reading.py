"""Tools from every provider's dicts and SDK objects, and from the containers that hold them."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from whichtool._catalog.builtins import builtin_tools
from whichtool._catalog.tool import Tool
from whichtool._errors import InputError
from whichtool._fields import as_mapping, first, json_cell, list_cell
from whichtool._text import quoted

_WRAPPERS = ("function", "custom", "toolSpec")
_SCHEMA_KEYS = (
    "inputSchema",
    "parameters",
    "input_schema",
    "parametersJsonSchema",
    "parameters_json_schema",
)
_CONTAINERS = ("tools", "functionDeclarations", "function_declarations", "functions")
_ENVELOPES = ("result", "toolConfig")
_TRUTH = dict.fromkeys(("true", "yes", "y", "1"), True) | dict.fromkeys(
    ("false", "no", "n", "0"), False
)
_MAX_NESTING = 16


class NotACatalogError(InputError):
    """Data that is no tool at all, as opposed to a tool with a fault."""


def as_tools(items: object) -> list[Tool]:
    """Tools from Tools, functions, providers' dicts and SDK objects, alone or in any container."""
    if isinstance(items, (str, bytes, os.PathLike)):
        raise InputError(f"Expected tools, not {quoted(items)}. To read a file, use load_tools().")
    if isinstance(items, (list, tuple)) and set(map(type, items)) <= {Tool}:
        return list(items)
    return list(read_tools(items, ""))


def is_builtin(item: object) -> bool:
    """Whether this entry of a provider's tool list is one of the provider's own tools."""
    record = as_mapping(item)
    return record is not None and builtin_tools(record, item, "") is not None


def read_tools(
    item: object, place: str, server: str | None = None, depth: int = 0
) -> Iterator[Tool]:
    """The tools in `item`. Those that name no server get `server`."""
    if depth > _MAX_NESTING:
        raise NotACatalogError(f"{place[:200]}: The tools are nested too deeply. Make one list.")
    if isinstance(item, Tool):
        yield item
    elif (record := as_mapping(item)) is not None:
        yield from _read_record(record, item, place, server, depth)
    elif callable(item):
        from whichtool._catalog.functions import function_tool

        yield function_tool(item, server)
    elif isinstance(item, Iterable) and not isinstance(item, (str, bytes)):
        for number, each in enumerate(item, 1):
            yield from read_tools(each, f"{place} item {number}".lstrip(), server, depth + 1)
    else:
        raise _not_a_tool(place, quoted(item))


def _read_record(
    record: Mapping[str, Any], source: object, place: str, server: str | None, depth: int
) -> Iterator[Tool]:
    if "openapi" in record or "swagger" in record:
        from whichtool._catalog.openapi import operation_tools

        yield from operation_tools(record, place, server)
    elif (members := first(record, *_CONTAINERS)) is not None:
        group = first(record, "server", "name")  # an OpenAI namespace, or a server's own listing
        server = group if isinstance(group, str) else server
        yield from read_tools(members, place, server, depth + 1)
        if "tools" not in record:  # Gemini's built-ins may sit beside the declarations
            yield from builtin_tools(record, source, place) or ()
    elif (builtins := builtin_tools(record, source, place)) is not None:
        yield from builtins
    elif "name" in record or first(record, *_WRAPPERS):
        try:
            yield _tool(record, source, place, server)
        except InputError as error:
            raise InputError(f"{place}: {error}" if place else str(error)) from None
    elif (inner := first(record, *_ENVELOPES)) is not None:
        yield from read_tools(inner, place, server, depth + 1)
    else:
        raise _not_a_tool(place, f"an object with the keys {quoted(list(record))}")


def _tool(record: Mapping[str, Any], source: object, place: str, server: str | None) -> Tool:
    if isinstance(inner := first(record, *_WRAPPERS), Mapping):
        record = {**record, **inner}
    hints = record.get("annotations")
    hints = hints if isinstance(hints, dict) else {}
    destructive = _truth(record.get("destructive"))
    if destructive is None and first(hints, "destructiveHint", "destructive_hint") is True:
        destructive = True
    return Tool(
        record.get("name"),  # type: ignore[arg-type]  # Tool checks it
        record.get("description") or record.get("title") or hints.get("title") or "",
        _parameters(record),
        list_cell(record.get("examples"), "|;") or (),
        server=record.get("server") or server,
        destructive=destructive,
        threshold=_number(record.get("threshold")),
        source=source,
        place=place or None,
    )


def _parameters(record: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """The schema, or as much as can be made of it: a bad one never costs the tool."""
    schema = first(record, *_SCHEMA_KEYS)
    if isinstance(schema, str):
        try:
            schema = json_cell(schema, "parameters")
        except InputError:
            schema = list_cell(schema, ",;|")
    if isinstance(schema, list):  # names, or objects that each have one
        named = [each if isinstance(each, dict) else {"name": each} for each in schema]
        properties = {each["name"]: each for each in named if isinstance(each.get("name"), str)}
        return {"type": "object", "properties": properties}
    if not isinstance(schema, (dict, Mapping)):
        return None
    bedrock = schema.get("json") if "inputSchema" in record and len(schema) == 1 else None
    return bedrock if isinstance(bedrock, Mapping) else schema


def _truth(value: Any) -> Any:
    return _TRUTH.get(value.lower(), value or None) if isinstance(value, str) else value


def _number(value: Any) -> Any:
    """A cell such as 0.8, 0,8 or 80% as a number. Anything else is left for Tool to refuse."""
    if not isinstance(value, str):
        return value
    try:
        return float(value.rstrip("%").replace(",", ".")) / (100 if value.endswith("%") else 1)
    except ValueError:
        return value or None


def _not_a_tool(place: str, found: str) -> NotACatalogError:
    return NotACatalogError(
        f"{place + ': ' if place else ''}Expected a tool, a list of tools or an OpenAPI document, "
        f"but found {found}. A tool needs at least a 'name'."
    )
