"""Reading an LLM's answer. Whatever it says, only names that were offered come out."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from typing import Any

from whichtool.llm._prompt import NONE
from whichtool.llm._prose import read_prose

MAX_ANSWER = 20_000  # characters, from the end: a conclusion comes last
_MAX_ENUM = 250  # providers limit the total length of longer ones

_THOUGHT_END = re.compile(r"</(?:think|thinking|thought|reasoning)>|\[/THINK\]", re.IGNORECASE)
_THOUGHT_START = re.compile(r"<(?:think|thinking|thought|reasoning)>|\[THINK\]", re.IGNORECASE)
_JSON_START = re.compile(r'\{\s*"')
_ANSWER_KEYS = ("tools", "tool", "tool_names", "tool_name", "answer")
_WRAPPING = " \t\r\n\"'`*_.,:;!()[]{}“”‘’"
_EMPTY_LIST = re.compile(r"(?:```\w*)?\s*\[\s*\]\s*(?:```)?")


def answer_schema(names: Collection[str]) -> dict[str, Any]:
    """The JSON Schema of a good answer, for providers that can hold a model to one."""
    name: dict[str, Any] = {"type": "string"}
    if len(names) < _MAX_ENUM:
        name["enum"] = sorted({*names, NONE})
    return {
        "type": "object",
        "properties": {"tools": {"type": "array", "items": name}},
        "required": ["tools"],
        "additionalProperties": False,
    }


def read_answer(answer: str, names: Collection[str]) -> list[str] | None:
    """The offered names that it picks, in order; [] if it says none; None if it is unreadable."""
    text = _THOUGHT_START.split(_THOUGHT_END.split(answer)[-1])[0][-MAX_ANSWER:].strip()
    text = text.replace("\\_", "_") if "{" not in text else text  # Markdown's escape
    find = _finder(names)
    if name := find(text):
        return [name]
    if stated := list(_stated_in_json(text)):
        if picks := [name for said in stated[-1] if (name := find(said))]:
            return list(dict.fromkeys(picks))
        return [] if all(said.strip().lower() == NONE for said in stated[-1]) else None
    if text.count('"description":') > 1:  # it recites the offer
        return None
    return [] if _EMPTY_LIST.fullmatch(text) else read_prose(text, names, find)


def _finder(names: Collection[str]) -> Callable[[str], str | None]:
    """Finds a name in any letter case and wrapping, while that leaves no doubt."""
    folded: dict[str, str | None] = {}
    for name in names:
        folded[name.lower()] = None if name.lower() in folded else name

    def find(said: str) -> str | None:
        for form in (said, said.strip(_WRAPPING)):
            if found := (form if form in names else folded.get(form.lower())):
                return found
        return None

    return find


def _stated_in_json(text: str) -> Iterator[list[str]]:
    """The names in each JSON object that has the shape of an answer."""
    decoder, at = json.JSONDecoder(), 0
    while start := _JSON_START.search(text, at):
        try:
            value, at = decoder.raw_decode(text, start.start())
        except RecursionError:
            return
        except ValueError:
            at = start.end()
            continue
        if key := next((key for key in _ANSWER_KEYS if key in value), None):
            listed = value[key] if isinstance(value[key], list) else [value[key]]
            items = (each.get("name", "") if isinstance(each, dict) else each for each in listed)
            yield [str(item) for item in items if item is not None]
