"""An answer in words, from a model that was not held to JSON. In doubt, it is unreadable."""

import re
from collections.abc import Callable, Collection

_CONTEXT = 200  # characters before a name that can bear on it

_CLAUSE_END = re.compile(
    r"[.;:!?](?:\s|$)|\n|\b(?:but|so|because|since|however)\b|,\s(?=(?:use|call|pick|it|i)\b)",
    re.IGNORECASE,
)
_DENIAL = r"\b(?:not|no|none|nothing|neither|nor|never|cannot|instead of|rather than)\b|n['’]t\b"
_DENIED_BEFORE = re.compile(_DENIAL, re.IGNORECASE)
_DENIED_AFTER = re.compile(
    r"[\"'`*”’ ]*(?:tool )?(?:(?:is|are|does|do|would|will|wo|ca|can|could|should) ?n(?:o|['’])t\b"
    r"|(?:is|would be) (?:wrong|irrelevant|unrelated|unnecessary|unsafe|dangerous)"
    r"|(?:is |can )?only (?:\w+s|for|about)\b)",
    re.IGNORECASE,
)
_REFUSAL = re.compile(
    r"\bnone\b(?! of the (?:other|rest))"
    r"|\bno (?!other|more|further|additional)(?:\w+ ){0,2}tools?\b"
    r"|\bnothing (?:\w+ )?(?:fits|matches|applies)\b",
    re.IGNORECASE,
)
# A name such as "search" is also a word. It is meant as a name after a mark or a cue...
_NAMING_BEFORE = re.compile(
    r"""(?:["'`*“‘\[]|\b(?:tool|use|using|call|pick|choose|select|with|is|be)\s)$""", re.IGNORECASE
)
# ...or if it ends an item of a list, or has a cue after it.
_ITEM_START = re.compile(r"(?:^|[\n:,.)-]|\band|\bthen)\s*$", re.IGNORECASE)
_ITEM_END = re.compile(r" *(?:$|[\n,.:(-]|and\b|then\b)", re.IGNORECASE)
_NAMING_AFTER = re.compile(r" (?:tool|is|fits|seems|looks)\b", re.IGNORECASE)


def read_prose(
    text: str, names: Collection[str], find: Callable[[str], str | None]
) -> list[str] | None:
    """The names that `text` mentions and does not turn down; [] if it says that none fits."""
    lowered = text.lower()
    present = sorted((name for name in names if name.lower() in lowered), key=len, reverse=True)
    # Longest first, and never within another name, which may be one that was not offered.
    any_name = "|".join(map(re.escape, present)) or "(?!)"
    mentions = re.compile(rf"(?<![\w-])(?<!\w[./])(?:{any_name})(?![\w-]|[./]\w)", re.IGNORECASE)
    wanted: dict[str, bool] = {}
    for mention in mentions.finditer(text):
        before = text[max(0, mention.start() - _CONTEXT) : mention.start()]
        after = text[mention.end() : mention.end() + _CONTEXT]
        if (name := find(mention[0])) and _is_meant_as_name(name, before, after):
            clause = _CLAUSE_END.split(before)[-1]
            denied = _DENIED_BEFORE.search(clause) or _DENIED_AFTER.match(after)
            wanted[name] = wanted.get(name, True) and not denied
    picks = [name for name in wanted if wanted[name]]
    if _REFUSAL.search(text):
        return None if picks else []
    return picks or None


def _is_meant_as_name(name: str, before: str, after: str) -> bool:
    if not (name.isalpha() and name[1:].islower()):
        return True
    is_item = _ITEM_START.search(before) and _ITEM_END.match(after)
    return bool(is_item or _NAMING_BEFORE.search(before) or _NAMING_AFTER.match(after))
