"""What retrieval keeps of one passage of a request. It depends on no catalog."""

from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from whichtool._arrays import Floats, unit
from whichtool._encoding.encoder import Encoder, Passage
from whichtool._encoding.words import brand_terms, phrases_of, terms_in, terms_of
from whichtool._request.clauses import split_clauses
from whichtool._request.literals import name_literals, possible_names
from whichtool._request.negation import without_prohibitions
from whichtool._retrieval.space import Space

MAX_TOKENS = 192


class Query(NamedTuple):
    """A passage in parts: part 0 is all of it, and where it has several clauses they follow."""

    vector: Floats
    terms: list[int]  # in reading order
    words: list[str]  # the word that each term came from
    word_vectors: Floats | None
    clause_starts: list[int]  # positions in `terms`; empty if there is only one clause
    parts: Floats  # how much each term counts in each part
    gists: Floats  # a vector for each part, comparable with a tool's gist
    brands: list[int]
    phrases: set[int]
    names: set[int]
    ruled_out: frozenset[int]  # terms of what it says not to do
    only_prohibits: bool
    small_talk: float  # similarity to the nearest request that needs no tool
    go_ahead: float  # similarity to the nearest request that means nothing alone


def build_query(
    text: str, encoder: Encoder, space: Space, no_tool: Floats, go_ahead: Floats
) -> Query:
    wanted, ruled_out = without_prohibitions(text)
    only_prohibits = wanted != text and not terms_in(wanted)
    wanted = text if only_prohibits else wanted
    spoken = name_literals(wanted)
    clauses = split_clauses(spoken)
    passage = Passage(spoken, list(chain(*clauses)))
    [encoded] = encoder.encode([passage], MAX_TOKENS)

    pairs = [(term, word) for word in passage.words for term in terms_of(word)]
    pairs = pairs[: MAX_TOKENS if encoded.terms is None else len(encoded.terms)]
    # Term 0 stands in where a request has nothing but stop words.
    terms, words = map(list, zip(*(pairs or [(0, "")]), strict=True))
    sizes = [sum(map(len, map(terms_of, clause))) for clause in clauses[:-1]]
    starts = [start for start in accumulate(sizes, initial=0) if start < len(terms)]
    starts = starts if len(starts) > 1 else []
    parts = _parts(terms, starts)

    vector = space.text(encoded.vector)
    word_vectors, gists = None, vector[None]
    if encoded.terms is not None:
        projected = space.words(np.concatenate([encoded.vector[None], encoded.terms]))
        word_vectors = projected[1:] if pairs else projected
        gists = projected[:1]
        if starts:
            gists = np.concatenate([gists, unit(parts[1:] @ word_vectors)])
    return Query(
        vector,
        terms,
        words,
        word_vectors,
        starts,
        parts,
        gists,
        brand_terms(wanted),
        phrases_of(terms),
        possible_names(wanted),
        ruled_out,
        only_prohibits,
        float((no_tool @ vector).max()),
        float((go_ahead @ vector).max()),
    )


def _parts(terms: list[int], clause_starts: list[int]) -> Floats:
    """A term counts once in a part, however often it is said."""
    parts = np.zeros((1 + len(clause_starts), len(terms)), np.float32)
    bounds = zip([0, *clause_starts], [None, *clause_starts[1:], None], strict=False)
    for part, (start, stop) in zip(parts, bounds, strict=False):
        said = terms[start:stop]
        part[start:stop] = [1 / said.count(term) for term in said]
    return parts
