"""YAML as the JSON data that its author meant, within bounds."""

import re
from typing import Any, ClassVar

import yaml

from whichtool._errors import InputError
from whichtool._text import printable

MAX_DEPTH = 200
MAX_ALIASED_VALUES = 2_000_000


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Resolves scalars as YAML 1.2 does, so that `on`, `no`, 12:30 and 2024-01-31 stay text."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}


for _tag, _pattern, _first in [
    ("null", "~|null|Null|NULL|", ["~", "n", "N", ""]),
    ("bool", "true|True|TRUE|false|False|FALSE", "tTfF"),
    ("int", "[-+]?(0|[1-9][0-9]{0,99})", "-+0123456789"),
    ("float", r"[-+]?([0-9]*\.[0-9]+([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)", "-+.0123456789"),
    ("merge", "<<", "<"),
]:
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"({_pattern})$"), _first)


def read_yaml(text: str, file: str) -> list[tuple[str, Any]]:
    """Each document of a YAML file, after its place."""
    try:
        _check_bounds(text, file)
        documents = [each for each in yaml.load_all(text, _Loader) if each is not None]
    except yaml.MarkedYAMLError as error:
        line = f" line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{file}{line} is not valid YAML: {printable(str(error.problem))}. "
            "Check the indentation, and put quotes around text that holds a colon."
        ) from error
    except yaml.YAMLError as error:
        raise InputError(f"{file} is not valid YAML: {printable(str(error))}") from error
    if len(documents) == 1:
        return [(file, documents[0])]
    return [(f"{file} document {number}", each) for number, each in enumerate(documents, 1)]


def _check_bounds(text: str, file: str) -> None:
    """Refuse what would overflow the loader's stack or grow exponentially, before building it."""
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    written = aliased = 0
    for event in yaml.parse(text, _Loader):
        written += 1
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, written + aliased))
            if len(opened) > MAX_DEPTH:
                raise InputError(f"{file} is nested over {MAX_DEPTH} levels deep. Flatten it.")
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = written + aliased - start
        elif isinstance(event, yaml.AliasEvent):
            aliased += sizes.get(event.anchor, 0)
            if aliased > MAX_ALIASED_VALUES:
                raise InputError(
                    f"The aliases in {file} expand to over {MAX_ALIASED_VALUES:,} values. "
                    "Use $ref for schemas that repeat."
                )
