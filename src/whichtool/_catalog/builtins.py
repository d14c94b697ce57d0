"""Tools that a provider runs itself. They come with no description, so we supply one."""

import re
from collections.abc import Mapping
from typing import Any

from whichtool._catalog.tool import Tool
from whichtool._fields import first

_SEARCH = "Search the web for current information, news and facts."
_FETCH = "Fetch and read the web page at a URL."
_CODE = "Run code to calculate, analyse data and make charts."
_SHELL = "Run a shell command."
_EDIT = "View, create and edit text files."
_FILES = "Search uploaded files and documents."
_DESCRIPTIONS = {
    "apply_patch": _EDIT,
    "bash": _SHELL,
    "code_execution": _CODE,
    "code_interpreter": _CODE,
    "computer": "Control a computer's screen, mouse and keyboard.",
    "file_search": _FILES,
    "google_maps": "Find places and directions on a map.",
    "google_search": _SEARCH,
    "image_generation": "Generate or edit an image.",
    "memory": "Store and recall notes across conversations.",
    "retrieval": _FILES,
    "shell": _SHELL,
    "text_editor": _EDIT,
    "url_context": _FETCH,
    "web_fetch": _FETCH,
    "web_search": _SEARCH,
}
_OWN_TOOL_KEYS = frozenset({"description", "inputSchema", "input_schema", "parameters", "function"})


def builtin_tools(record: Mapping[str, Any], source: object, place: str) -> list[Tool] | None:
    """The built-ins that this entry switches on, or None if it is not that kind of entry."""
    kind = record.get("type")
    if isinstance(kind, str):
        if kind in ("function", "custom", "namespace", "object") or (
            "name" in record and not _OWN_TOOL_KEYS.isdisjoint(record)
        ):
            return None
        name = first(record, "name", "server_label", "mcp_server_name") or kind
        description = first(record, "description", "server_description") or _describe(kind)
        return [Tool(str(name), str(description), source=source, place=place or None)]
    if "name" in record:
        return None
    if "cachePoint" in record:  # a marker in Bedrock's list, not a tool
        return []
    if isinstance(system_tool := record.get("systemTool"), Mapping):
        names = [str(system_tool.get("name"))]
    else:  # Gemini names each by a key
        keys = [
            re.sub("([A-Z])", r"_\1", str(key)).lower() for key in record if record[key] is not None
        ]
        names = [key for key in keys if _describe(key)]
    tools = [Tool(name, _describe(name), source=source, place=place or None) for name in names]
    return tools or None


def _describe(kind: str) -> str:
    return next((text for word, text in _DESCRIPTIONS.items() if word in kind), "")
