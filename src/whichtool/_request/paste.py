"""Finding the ask in a message that is mostly pasted text."""

import re
from collections import Counter

MAX_PASSAGE = 1000  # characters; about what the encoder reads
_END = 4000  # an ask stands at one end of a paste, so the middle of a huge message goes unread
_SHORT_PASTE = 200
_MAX_ASK = 300

_FENCED = re.compile(r"```.*?```", re.DOTALL)
_PLAIN_WORD = re.compile(r"""[("']?[^\W\d_A-Z]*[A-Z]?[^\W\d_A-Z]+(?:['’]\w+)?[.,?!:;)"']*""")
_SENTENCE_END = re.compile(r"(?<=[.?!:])\s+|\n\s*")
_ASKING = re.compile(
    r"[?:？]\s*$|\b(?:please|pls|can you|could you|me|my|i need|i want|above|below|following)\b",
    re.IGNORECASE,
)


def passages(text: str) -> list[tuple[str, float]]:
    """The parts of `text` that may be its ask, each with the odds that its form gives it."""
    if len(text) > 2 * _END:
        text = f"{text[:_END]}\n{text[-_END:]}"
    if len(text) > _SHORT_PASTE and "\n" in text:
        text = _without_data(text)
    if len(text) <= MAX_PASSAGE:
        return [(text, 1.0)]
    # Prose all through: either one long request, or an ask at one end of an article.
    text = text.strip()
    sentences, lines = _SENTENCE_END.split(text), text.splitlines() or [text]
    repeats = Counter(sentences)
    found = {text[:MAX_PASSAGE]: 0.3}
    for sentence in sentences[:2] + sentences[-2:]:
        if len(sentence) <= _MAX_ASK and repeats[sentence] == 1:
            found[sentence] = 0.5
    for line in (lines[0], lines[-1]):
        if len(line) <= _MAX_ASK and repeats[line] <= 1:
            found[line] = 2.0
    return [
        (part, odds * (3 if _ASKING.search(part[:_MAX_ASK]) else 1)) for part, odds in found.items()
    ]


def _without_data(text: str) -> str:
    """`text` less its code, logs and tables, if there is enough of them and anything else."""
    lines = _FENCED.sub("\n", text).splitlines()
    shapes = [re.sub(r"\d+", "0", line) for line in lines]
    repeats = Counter(shapes)
    prose = "\n".join(
        line
        for line, shape in zip(lines, shapes, strict=True)
        if repeats[shape] < 3 and _is_prose(line)
    )
    return prose if prose and len(text) - len(prose) > _SHORT_PASTE else text


def _is_prose(line: str) -> bool:
    words = line.split()
    if not words or line.startswith(("  ", "\t")):
        return False
    plain = sum(1 for word in words if _PLAIN_WORD.fullmatch(word))
    return plain >= 0.6 * len(words) and not line.rstrip().endswith(("{", "}", ";"))
