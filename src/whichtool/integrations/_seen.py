"""Telling quickly whether a list of tools is one that was seen before."""

from collections.abc import Callable, Sequence
from itertools import count
from math import ceil
from operator import eq, is_
from typing import Any

_CHECKED_A_STEP = 500


class Seen:
    """A list as it was. It is compared, not hashed, so that shared parts are never looked into."""

    def __init__(self, items: Sequence[Any], outline: Callable[[Any], object] | None) -> None:
        self._outline = outline
        self._items = list(items) if outline else items
        self._outlines = list(map(outline, items)) if outline else []
        self._steps, self._edited = count(), False

    def matches(self, items: Sequence[Any]) -> bool:
        if self._outline is None:
            return items is self._items
        if self._edited or len(items) != len(self._items):
            return False
        if len(items) <= _CHECKED_A_STEP or not all(map(is_, items, self._items)):
            return all(map(eq, map(self._outline, items), self._outlines))
        # Only an edit in place can hide here. Looking into every object would cost several times
        # what routing does, so each step takes its share.
        stride = ceil(len(items) / _CHECKED_A_STEP)
        share = slice(next(self._steps) % stride, None, stride)
        if list(map(self._outline, items[share])) != self._outlines[share]:
            self._edited = True
        return not self._edited
