"""Mending typos toward the words that a catalog uses."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

_PLAIN_WORD = re.compile(r"(?:^[A-Za-z]|(?<=\s)[a-z])[a-z]{2,19}(?=[.,?!:;]?(?:\s|$))")
_LONG_WORD = 8


class Speller:
    """Replaces a word that neither the encoder nor the catalog knows by a near one in the catalog."""

    def __init__(self, vocabulary: Iterable[str]) -> None:
        # Typos spare the first letter, as a rule, and this keeps each search short.
        self._by_initial: dict[str, list[str]] = defaultdict(list)
        for word in sorted(vocabulary):
            self._by_initial[word[0]].append(word)

    def nearest(self, word: str) -> str:
        """The catalog's word that is one slip away (two, if it is long), or else `word`."""
        from rapidfuzz import distance, process

        choices = self._by_initial.get(word[0], ())
        slips = 2 if len(word) >= _LONG_WORD else 1
        found = process.extractOne(word, choices, scorer=distance.OSA.distance, score_cutoff=slips)
        return found[0] if found else word


def respell(text: str, is_known: Callable[[str], bool], nearest: Callable[[str], str]) -> str:
    """`text` with each unknown word replaced. Names and identifiers are left alone."""
    for word in _PLAIN_WORD.findall(text):
        if not is_known(lower := word.lower()) and (mended := nearest(lower)) != lower:
            text = re.sub(rf"\b{word}\b", mended, text)
    return text
