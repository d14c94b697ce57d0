"""JSON, JSON Lines, YAML and CSV files as plain data. The content tells which it is."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from whichtool._errors import InputError
from whichtool._text import printable

StrPath = str | os.PathLike[str]
Records = list[tuple[str, Any]]
"""A file's top-level values, each after its place, such as "tools.jsonl line 3"."""

MAX_FILE_BYTES = 512 * 2**20
_YAML_START = r"(?:\s*#.*\n)*\s*(?:---|%YAML|- |-\r?\n|[\w\"'$./-]+:\s)"
_NEXT_VALUE = re.compile(r"\S")


def read_records(path: StrPath, columns: Mapping[str, str]) -> Records:
    """Parse a file. `columns` maps the headings of a table to keys; the first key must be there."""
    file = printable(os.fspath(path))
    text = _read_text(Path(path), file)
    suffix = Path(path).suffix.lower()
    try:
        if not text.strip():
            return []
        if text.lstrip().startswith(("{", "[")):
            return _read_bracketed(text, file, may_be_yaml=suffix in (".yaml", ".yml"))
        if suffix in (".yaml", ".yml") or (
            suffix not in (".csv", ".tsv") and re.match(_YAML_START, text[:10_000])
        ):
            from whichtool._yaml import read_yaml

            return read_yaml(text, file)
        if suffix in (".json", ".jsonl") and not re.match(r".*[,;\t]", text):
            return _read_bracketed(text, file, may_be_yaml=False)
        from whichtool._tables import read_table

        return list(read_table(text, file, columns))
    except RecursionError:
        raise InputError(f"{file} is nested too deeply to read. Flatten it.") from None


def _read_text(path: Path, file: str) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{file} is over {MAX_FILE_BYTES >> 20} MB. Split it into several.")
        data = path.read_bytes()
        # JSON's rule for UTF-8, -16 and -32, with or without a BOM, suits the other formats too.
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise InputError(f"Can't read {file}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{file} line {line} is not UTF-8 text. Save it as UTF-8.") from error


def _read_bracketed(text: str, file: str, *, may_be_yaml: bool) -> Records:
    if may_be_yaml:
        from whichtool._yaml import read_yaml

        return read_yaml(text, file)
    try:
        values = list(_json_values(text))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{file} line {error.lineno}, column {error.colno} is not valid JSON: {error.msg}. "
            "Look for a missing quote or bracket, a trailing comma or a comment."
        ) from error
    except ValueError as error:  # an integer of thousands of digits
        raise InputError(f"{file} is not valid JSON: {error}") from error
    if len(values) == 1 and not file.endswith(".jsonl"):
        return [(file, values[0][1])]
    return [(f"{file} line {line}", value) for line, value in values]


def _json_values(text: str) -> Iterator[tuple[int, Any]]:
    """Each value with the line that it starts on: one for JSON, many for JSON Lines."""
    decode = json.JSONDecoder(strict=False).raw_decode
    line, counted, end = 1, 0, 0
    while match := _NEXT_VALUE.search(text, end):
        line += text.count("\n", counted, match.start())
        counted = match.start()
        value, end = decode(text, counted)
        yield line, value
