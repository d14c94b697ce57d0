"""Reading an LLM's answer. Whatever it says, only names that were offered come out."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from whichtool.llm._prompt import NONE

MAX_ANSWER = 20_000  # characters, from the end: a conclusion comes last
_MAX_ENUM = 250  # providers limit the total length of longer ones

_THOUGHT_END = re.compile(r"</(?:think|thinking|thought|reasoning)>|\[/THINK\]", re.IGNORECASE)
_THOUGHT_START = re.compile(r"<(?:think|thinking|thought|reasoning)>|\[THINK\]", re.IGNORECASE)
_JSON_START = re.compile(r"""\{\s*"|\[\s*["\]{]""")
_ANSWER_KEYS = ("tools", "tool", "tool_names", "tool_name", "names", "name", "answer")
_CLAUSE_END = re.compile(r"[.;:!?](?:\s|$)|\n|\b(?:but|so|because|since|however)\b", re.IGNORECASE)
_DENIAL = r"\b(?:not|no|none|nothing|neither|nor|never|cannot|instead of|rather than)\b|n['’]t\b"
_DENIED_BEFORE = re.compile(_DENIAL, re.IGNORECASE)
_DENIED_AFTER = re.compile(
    rf"\W*(?:tool\s+)?(?:is|are|does|do|would|will|wo|ca|can|could|should)\s*(?:{_DENIAL})"
    r"|\W*(?:tool\s+)?(?:cannot|is (?:wrong|irrelevant|unrelated|unnecessary))",
    re.IGNORECASE,
)
_REFUSAL = re.compile(
    r"\bnone\b|\bno (?:\w+ ){0,2}tools?\b|\bnothing (?:\w+ )?(?:fits|matches|applies)\b",
    re.IGNORECASE,
)
_WRAPPING = " \t\r\n\"'`*_.,:;!()[]{}“”‘’"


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
    text = _THOUGHT_START.split(_THOUGHT_END.split(answer[-MAX_ANSWER:])[-1])[0].strip()
    offered = _Offered(names)
    if name := offered.find(text):
        return [name]
    stated = list(_stated_in_json(text))
    if not stated:
        return _read_prose(text, offered)
    if picks := [name for said in stated[-1] if (name := offered.find(said))]:
        return list(dict.fromkeys(picks))
    return [] if all(said.strip().lower() == NONE for said in stated[-1]) else None


class _Offered:
    """The names, found in any letter case and wrapping while that leaves no doubt."""

    def __init__(self, names: Collection[str]) -> None:
        self.names = names
        self._folded: dict[str, str | None] = {}
        for name in names:
            self._folded[name.lower()] = None if name.lower() in self._folded else name

    def find(self, said: str) -> str | None:
        for form in (said, said.strip(_WRAPPING)):
            if name := form if form in self.names else self._folded.get(form.lower()):
                return name
        return None


def _stated_in_json(text: str) -> Iterator[list[str]]:
    """The names in each JSON value that has the shape of an answer."""
    decoder, at = json.JSONDecoder(), 0
    while start := _JSON_START.search(text, at):
        try:
            value, at = decoder.raw_decode(text, start.start())
            said = _names_in(value)
        except RecursionError:
            return
        except ValueError:
            at = start.start() + 1
        else:
            if said is not None:
                yield said


def _names_in(value: object) -> list[str] | None:
    if isinstance(value, dict):
        return next((_names_in(value[key]) for key in _ANSWER_KEYS if key in value), None)
    if isinstance(value, list):
        return [name for item in value for name in _names_in(item) or [""]]
    if value is None:
        return []
    return [value] if isinstance(value, str) else None


def _read_prose(text: str, offered: _Offered) -> list[str] | None:
    """The names that `text` mentions and does not turn down."""
    lowered = text.lower()
    present = sorted((n for n in offered.names if n.lower() in lowered), key=len, reverse=True)
    # Longest first, and never within another name, which may be one that was not offered.
    any_name = "|".join(map(re.escape, present)) or "(?!)"
    mentions = re.compile(rf"(?<![\w-])(?<!\w[./])(?:{any_name})(?![\w-]|[./]\w)", re.IGNORECASE)
    picks, denied = [], set()
    for mention in mentions.finditer(text):
        if not (name := offered.find(mention[0])):
            continue
        before = _CLAUSE_END.split(text[max(0, mention.start() - 200) : mention.start()])[-1]
        if _DENIED_BEFORE.search(before) or _DENIED_AFTER.match(text, mention.end()):
            denied.add(name)
        else:
            picks.append(name)
    picks = [name for name in dict.fromkeys(picks) if name not in denied]
    if _REFUSAL.search(text):
        return None if picks else []
    return picks or None
