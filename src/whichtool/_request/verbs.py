"""Everyday ways to say "create" and "delete", the verbs that tools go by."""

import re

_EVERYDAY_VERB = re.compile(
    r"""\b(?: (?P<create> add|begin|file|log|make|open|raise|start|put\sin|(?:draw|set|spin)\sup)
              (?=\s(?:me\s)?(?:an?|another|new)\s)
            | (?P<delete> get\srid\sof | throw\s(?:away|out) | take\s(?:\w+\s){1,3}(?:off|down)\b
              | (?:bin|ditch|drop|erase|nuke|remove|scrap|toss|trash|wipe)
                (?=\s(?:all|every|it|my|our|that|the|them|these|this|those)\b) ) )""",
    re.IGNORECASE | re.VERBOSE,
)


def add_plain_verbs(text: str) -> str:
    """`text` with the plain verb beside each: "create or open a ticket"."""

    def both(match: re.Match[str]) -> str:
        return f"{match.lastgroup} or {match[0].lower()}"

    return _EVERYDAY_VERB.sub(both, text)
