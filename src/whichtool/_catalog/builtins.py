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
    "grounding": _SEARCH,
    "image_generation": "Generate or edit an image.",
    "mcp_servers": "Call the tools of remote MCP servers.",
    "memory": "Store and recall notes across conversations.",
    "shell": _SHELL,
    "text_editor": _EDIT,
    "url_context": _FETCH,
    "web_fetch": _FETCH,
    "tool_search": "Find more tools.",
    # The first match counts, so the broad ones come last.
    "search": _SEARCH,
    "retrieval": _FILES,
}
_OWN_TOOL_KEYS = ("description", "inputSchema", "input_schema", "parameters", "examples", "server")
_OWN_TOOL_TYPES = ("function", "custom", "namespace", "object")


def builtin_provider(record: Mapping[str, Any]) -> str | None:
    """Whose built-in this entry is, as `Tool.to` names providers. None for the caller's own."""
    if "name" in record and any(key in record for key in _OWN_TOOL_KEYS):
        return None
    if isinstance(kind := record.get("type"), str):
        if kind in _OWN_TOOL_TYPES:
            return None
        return (
            "anthropic"
            if re.search(r"_\d{8}$|toolset|^tool_search_tool", kind)
            else "openai-responses"
        )
    if "cachePoint" in record or "systemTool" in record:
        return "bedrock"
    return "gemini" if _gemini_names(record) else None


def builtin_tools(record: Mapping[str, Any], source: object, place: str) -> list[Tool]:
    """The tools that such an entry switches on. Bedrock's cache point is only a marker."""
    if isinstance(kind := record.get("type"), str):
        name = first(record, "name", "server_label", "mcp_server_name") or kind
        described = {name: first(record, "description", "server_description") or _describe(kind)}
    else:
        system = record.get("systemTool")
        names = [str(system.get("name"))] if isinstance(system, dict) else _gemini_names(record)
        described = {name: _describe(name) for name in names}
    return [
        Tool(str(name), str(description), source=source, place=place or None)
        for name, description in described.items()
    ]


def _gemini_names(record: Mapping[str, Any]) -> list[str]:
    """Gemini names a built-in by a key, in either case: `{"googleSearch": {}}`."""
    names = {re.sub("([A-Z])", r"_\1", str(key)).lower(): value for key, value in record.items()}
    return [
        name
        for name, settings in names.items()
        if _describe(name) and isinstance(settings, list if name == "mcp_servers" else dict)
    ]


def _describe(kind: str) -> str:
    return next((text for word, text in _DESCRIPTIONS.items() if word in kind), "")
