"""Finding the ask in a message that is mostly pasted text."""

import re
from collections import Counter

MAX_PASSAGE = 1000  # characters; about what the encoder reads
_END = 3000  # an ask stands at one end of a paste, so the middle of a huge message goes unread
_SHORT_PASTE = 150
_MAX_ASK = 300

_FENCED = re.compile(r"```.*?```", re.DOTALL)
_PLAIN_WORD = re.compile(r"""(?<!\S)[("']?[A-Z]?[^\W\d_A-Z]+(?:['’]\w+)?[.,?!:;)"']*(?!\S)""")
_DIGITS_AS_ZERO = str.maketrans("123456789", "000000000")
_SENTENCE_END = re.compile(r"(?<=[.?!:])\s+|\n\s*")
_ASKS = re.compile(r"[?？]|\b(?:please|pls|you|me|my|i need|i want)\b", re.IGNORECASE)
_POINTS_AT_PASTE = re.compile(r":$|\b(?:this|that|these|above|below|following)\b", re.IGNORECASE)


def passages(text: str) -> dict[str, float]:
    """The parts of `text` that may be its ask, each with the odds that its form gives it."""
    if len(text) > 2 * _END:
        text = f"{text[:_END]}\n{text[-_END:]}"
    text = text.strip()
    if len(text) <= (_SHORT_PASTE if "\n" in text else MAX_PASSAGE):
        return {text: 1.0}

    lines = [line for line in _FENCED.sub("\n", text).splitlines() if line.strip()]
    prose = _prose(lines)
    whole = "\n".join(prose)
    if not prose or len(text) - len(whole) < _SHORT_PASTE / 2:
        whole = text
    surely_pasted = whole != text or len(text) > MAX_PASSAGE

    found = {whole[:MAX_PASSAGE]: 1.0 if len(whole) <= MAX_PASSAGE else 0.3}
    if len(whole) > MAX_PASSAGE:
        sentences = _SENTENCE_END.split(whole)
        for sentence in sentences[:2] + sentences[-2:]:
            if len(sentence) <= _MAX_ASK and sentences.count(sentence) == 1:
                found[sentence] = _odds(sentence) / 2
    for line in lines[:1] + lines[-1:]:
        is_short = len(line) <= min(_MAX_ASK, len(text) / 3)
        if is_short and line in prose and (surely_pasted or _POINTS_AT_PASTE.search(line)):
            found[line] = 1.5 * _odds(line)
    return found


def _odds(passage: str) -> float:
    return (2.5 if _ASKS.search(passage) else 1) * (2 if _POINTS_AT_PASTE.search(passage) else 1)


def _prose(lines: list[str]) -> list[str]:
    """The lines that are not code, logs or tables."""
    shapes = "\n".join(lines).translate(_DIGITS_AS_ZERO).splitlines()
    repeats = Counter(shapes)
    return [
        line
        for line, shape in zip(lines, shapes, strict=True)
        if repeats[shape] < 3
        and not line.startswith(("  ", "\t"))
        and not line.rstrip().endswith(("{", "}", ";", "):"))
        and 2 * len(_PLAIN_WORD.findall(line)) > len(line.split())
    ]
