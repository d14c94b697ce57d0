"""Tools from files and folders."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from whichtool._catalog.catalog import Catalog
from whichtool._catalog.reading import NotACatalogError, read_tools
from whichtool._catalog.tool import Tool
from whichtool._errors import InputError
from whichtool._files import StrPath, read_records
from whichtool._text import printable

_SUFFIXES = {".json", ".jsonl", ".ndjson", ".yaml", ".yml", ".csv", ".tsv"}
_GENERIC_STEMS = {"tools", "tool", "catalog", "functions", "openapi", "swagger", "api", "index"}
_COLUMNS = {
    **dict.fromkeys(("name", "tool", "tool name", "function", "function name"), "name"),
    **dict.fromkeys(("description", "tool description", "desc", "summary"), "description"),
    **dict.fromkeys(("parameters", "input schema", "inputschema"), "parameters"),
    **dict.fromkeys(("examples", "example"), "examples"),
    **{key: key for key in ("server", "destructive", "threshold")},
}


def load_tools(path: StrPath, *more_paths: StrPath) -> list[Tool]:
    """Read tools from JSON, JSON Lines, YAML or CSV files, or from folders of them.

    Where several files are read, a tool that names no server gets its file's name as one.
    """
    by_file: dict[Path, list[Tool]] = {}
    for given in map(Path, (path, *more_paths)):
        found = dict(_read_folder(given)) if given.is_dir() else {given: _read_file(given)}
        if not found:
            raise InputError(f"{printable(str(given))} holds no JSON, YAML or CSV file of tools.")
        by_file |= {Path(os.path.abspath(file)): tools for file, tools in found.items()}
    servers = _servers(list(by_file)) if len(by_file) > 1 else {}
    tools = [
        tool if tool.server or not servers.get(file) else replace(tool, server=servers[file])
        for file, tools in by_file.items()
        for tool in tools
    ]
    return list(Catalog(tools).tools)


def _read_file(file: Path) -> list[Tool]:
    records = read_records(file, _COLUMNS)
    return [tool for place, record in records for tool in read_tools(record, place)]


def _read_folder(folder: Path) -> Iterator[tuple[Path, list[Tool]]]:
    for file in sorted(folder.rglob("*")):
        if file.suffix.lower() in _SUFFIXES and file.is_file():
            try:
                yield file, _read_file(file)
            except NotACatalogError:
                continue


def _servers(files: list[Path]) -> dict[Path, str]:
    """The shortest name for each file that tells it from the others."""
    names = {
        file: ["" if file.stem.lower() in _GENERIC_STEMS else file.stem, file.name, str(file)]
        for file in files
    }
    for _ in range(2):
        uses = Counter(options[0] for options in names.values())
        names = {file: each[1:] if uses[each[0]] > 1 else each for file, each in names.items()}
    return {file: options[0] for file, options in names.items()}
