"""A set of tools, and the names that they go by."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

from whichtool._catalog.reading import as_tools
from whichtool._catalog.tool import Tool
from whichtool._errors import InputError, UnknownToolError
from whichtool._text import quoted, suggestion


class Catalog:
    """Tools in the caller's order, each with an identity of its own. It never changes."""

    def __init__(self, tools: object = ()) -> None:
        self.tools = tuple(as_tools(tools))
        self._by_qualified_name = {tool.qualified_name: tool for tool in self.tools}
        if len(self._by_qualified_name) < len(self.tools):
            raise _duplicate_error(self.tools)

    def __len__(self) -> int:
        return len(self.tools)

    def __iter__(self) -> Iterator[Tool]:
        return iter(self.tools)

    def find(self, name: str | Tool) -> Tool:
        """The tool with this qualified name, unshared bare name or portable name."""
        if isinstance(name, Tool):
            name = name.qualified_name
        if not isinstance(name, str):
            raise InputError(f"A tool's name is text, not {quoted(name)}.")
        if tool := self._by_qualified_name.get(name):
            return tool
        if self._name_counts[name] > 1:
            meant = sorted(quoted(tool.qualified_name) for tool in self if tool.name == name)
            listed = " or ".join(meant[:8]) + (" or another" if len(meant) > 8 else "")
            raise UnknownToolError(f"{len(meant)} tools are named {quoted(name)}. Write {listed}.")
        if tool := self._by_name.get(name) or self._by_portable_name.get(name):
            return tool
        nearest = suggestion(name, map(self.name_of, self.tools))
        raise UnknownToolError(f"No tool is named {quoted(name)}.{nearest}")

    def name_of(self, tool: Tool) -> str:
        """The name to show for a tool: qualified only if the bare one could mean another."""
        if tool.server and (
            self._name_counts[tool.name] > 1 or tool.name in self._by_qualified_name
        ):
            return tool.qualified_name
        return tool.name

    def adding(self, tools: object) -> "Catalog":
        """A catalog with these too. One of the same identity is replaced where it stands."""
        added = {tool.identity: tool for tool in Catalog(tools)}
        names = {name for _, name in added}
        kept = [
            added.pop(tool.identity, tool) if tool.name in names else tool for tool in self.tools
        ]
        return Catalog([*kept, *added.values()])

    def without(self, names: str | Tool | Iterable[str | Tool]) -> "Catalog":
        """A catalog without these. A name that means no tool is an error."""
        listed = [names] if isinstance(names, (str, Tool)) else names
        removed = {id(self.find(name)) for name in listed}
        return Catalog([tool for tool in self.tools if id(tool) not in removed])

    @cached_property
    def _name_counts(self) -> Counter[str]:
        return Counter([tool.name for tool in self.tools])

    @cached_property
    def _by_name(self) -> dict[str, Tool]:
        return {tool.name: tool for tool in self.tools}

    @cached_property
    def _by_portable_name(self) -> dict[str, Tool]:
        return {tool.portable_name: tool for tool in self.tools}


def _duplicate_error(tools: tuple[Tool, ...]) -> InputError:
    name = Counter(tool.qualified_name for tool in tools).most_common(1)[0][0]
    places = [
        tool.place or f"item {number}"
        for number, tool in enumerate(tools, 1)
        if tool.qualified_name == name
    ]
    return InputError(
        f"Duplicate tool: {quoted(name)} is both {places[0]} and {places[1]}. "
        "Remove or rename one, or give each its own 'server'."
    )
