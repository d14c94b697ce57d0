"""What a request or a tool does to its object: read, create, change or delete it.

Sibling tools share every word but their verb, and an encoder finds `delete` much like `create`.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from string import punctuation

import numpy as np

from whichtool._encoding.words import STOP_WORDS

# Bits, since a verb can have several senses: to open a ticket creates it, to open a file reads it.
READ, CREATE, CHANGE, DELETE = 1, 2, 4, 8
_ANY = READ | CREATE | CHANGE | DELETE
_ENGLISH = 16

_VERBS = {
    READ: """any browse cat check describe display fetch find get give how inspect list load locate
        look lookup ls open print query read retrieve search see show tell view what what's when
        where which who who's""".split(),
    CREATE: """add append attach book build compose create draft generate insert log make mkdir new
        open post put raise record register remember reserve save schedule start store submit
        upload write""".split(),
    CHANGE: """adjust amend bump change correct edit fix mark modify move patch push put rename
        replace reschedule set switch turn update""".split(),
    DELETE: """cancel clear close delete destroy discard ditch drop erase forget kill nuke off purge
        remove revoke rid rm scrap stop terminate trash uninstall wipe""".split(),
}

_ASKED, _DONE = np.ogrid[: _ANY + 1, : _ANY + 1]
_AGREE = _ASKED & _DONE > 0
COMPARISON = np.array(
    [
        _AGREE & (_ASKED != _ANY),
        ~_AGREE & (_DONE & (CREATE | CHANGE) > 0),
        ~_AGREE & (_DONE == DELETE),
    ],
    np.float32,
)
"""By what is asked and what a tool does: they agree; it writes unasked; it deletes unasked."""


def actions_asked(words: Sequence[str]) -> int:
    """Only plain verb forms count: "closed tickets" asks to close nothing, and so to read."""
    senses = 0
    for word in words:
        senses |= _senses(word)
    if senses or len(words) <= 2:
        return senses & _ANY or READ
    return _ANY  # not English, so there is no telling


def action_of(name: Iterable[str], description: Sequence[str]) -> int:
    """That of the first verb in a tool's name, or else of the word that opens its description."""
    words = (*name, *(word.removesuffix("s") for word in description[:1]))
    return next((action for word in words if (action := _senses(word) & _ANY)), 0)


def actions_ruled_out(verbs: Iterable[str]) -> int:
    """The ways of writing that these verbs name, as in "don't delete" or "without deleting"."""
    senses = 0
    for verb in verbs:
        root = verb.removesuffix("ing")
        senses |= _senses(root) | _senses(f"{root}e")
    return senses & (CREATE | CHANGE | DELETE)


@lru_cache(maxsize=100_000)
def _senses(word: str) -> int:
    bare = word.lower().rstrip(punctuation)
    return sum(bit for bit, verbs in _VERBS.items() if bare in verbs) | _ENGLISH * (
        bare in STOP_WORDS
    )
