"""Mending typos toward the words that a catalog uses."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

_PLAIN_WORD = re.compile(r"(?:^[A-Za-z]|(?<=\s)[a-z])[a-z]{2,19}(?=[.,?!:;]?(?:\s|$))")
_LONG_WORD = 8
_REMEMBERED_WORDS = 50_000


class Speller:
    """`vocabulary` gives the catalog's words; it is read only when there is a typo to mend."""

    def __init__(
        self, is_known: Callable[[str], bool], vocabulary: Callable[[], Iterable[str]]
    ) -> None:
        self._is_known, self._vocabulary = is_known, vocabulary
        self._meant: dict[str, str] = {}

    def respell(self, text: str) -> str:
        """`text` with unknown words replaced by near ones. Names and identifiers are left alone."""
        if len(self._meant) > _REMEMBERED_WORDS:
            self._meant = {}
        meant = self._meant
        for word in _PLAIN_WORD.findall(text):
            if word not in meant:
                meant[word] = word if self._is_known(word.lower()) else self._nearest(word)
            if meant[word] != word:
                text = re.sub(rf"(?<!\S){word}\b", meant[word], text)
        return text

    def _nearest(self, typed: str) -> str:
        from rapidfuzz import distance, process

        word = typed.lower()
        choices = self._by_initial.get(word[0], ())
        slips = 2 if len(word) >= _LONG_WORD else 1
        found = process.extractOne(word, choices, scorer=distance.OSA.distance, score_cutoff=slips)
        if found and sorted(found[0]) == sorted(word):
            return found[0]
        # Two letters swapped is so telling a slip that any known word will do, not only a tool's.
        swaps = (
            word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in reversed(range(len(word) - 1))
        )
        return next(filter(self._is_known, swaps), found[0] if found else typed)

    @cached_property
    def _by_initial(self) -> dict[str, list[str]]:
        # Other slips spare the first letter, as a rule, and this keeps each search short.
        words = defaultdict(list)
        for word in sorted(self._vocabulary()):
            words[word[0]].append(word)
        return words
