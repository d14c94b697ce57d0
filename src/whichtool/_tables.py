"""CSV as spreadsheets save it: any common separator, a title above the header, empty rows."""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Mapping

from whichtool._errors import InputError
from whichtool._text import quoted

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_ROWS = 20


def read_table(
    text: str, file: str, columns: Mapping[str, str]
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row after its place, keyed as `columns` says. Other columns are left out."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    separator, header_line, keys = _find_header(text, file, columns)
    for line, cells in _rows(text, separator, file):
        if line <= header_line or not any(cells) or _keys(cells, columns) == keys:
            continue
        place = f"{file} line {line}"
        if any(cells[len(keys) :]):
            raise InputError(
                f"{place} has more cells than the header. "
                f"Put double quotes around text that holds {quoted(separator)}."
            )
        padded = itertools.zip_longest(keys, cells, fillvalue="")
        yield place, {key: cell for key, cell in padded if key}


def _find_header(text: str, file: str, columns: Mapping[str, str]) -> tuple[str, int, list[str]]:
    """The separator, line and keys of the early row that has the most known headings."""
    required = next(iter(columns.values()), "")
    headers = [
        (separator, line, keys)
        for separator in _SEPARATORS
        for line, cells in itertools.islice(_rows(text, separator), _HEADER_WITHIN_ROWS)
        if required in (keys := _keys(cells, columns))
    ]
    if not required or not headers:
        table = f", or CSV with a {required!r} column" if required else ""
        start = quoted(text.lstrip()[:60].partition("\n")[0])
        raise InputError(f"{file} is not JSON, JSON Lines or YAML{table}. It starts with {start}.")
    separator, line, keys = max(headers, key=lambda header: len(set(header[2]) - {""}))
    for key in keys:
        if key and keys.count(key) > 1:
            raise InputError(f"{file} line {line} has two columns for {key!r}. Rename one.")
    return separator, line, keys


def _keys(cells: list[str], columns: Mapping[str, str]) -> list[str]:
    return [columns.get(re.sub(r"[\W_]+", " ", cell[:50]).strip().lower(), "") for cell in cells]


def _rows(text: str, separator: str, file: str = "") -> Iterator[tuple[int, list[str]]]:
    """Rows with the lines that they start on. With a `file` to blame, bad quoting is an error."""
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=bool(file))
    line = 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{file} line {line} is not valid CSV: {error}. "
            "Close each quote, and double the quotes inside a quoted cell."
        ) from error
