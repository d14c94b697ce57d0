"""Measuring how a query and the likeliest tools resemble each other. Nothing here is fitted."""

from itertools import pairwise
from math import log
from typing import NamedTuple

import numpy as np

from whichtool._arrays import Floats, Ints, dots
from whichtool._retrieval.index import Index
from whichtool._retrieval.profile import WORD_SCALE, Profile
from whichtool._retrieval.query import Query

CANDIDATES = 24
_BM25_IN_FIRST_CUT = 0.02
_CLAUSE_HANDICAP = 0.05

FEATURES = (
    # For each part of the query:
    "request_covered",  # its words' best matches in the tool, rare words counting most
    "lead_covered",  # the tool's first words' best matches in it
    "name_covered",  # the same for the tool's name
    "gist",
    "bm25",  # relative to the best tool's
    # For the whole query:
    "cosine",
    "example",  # how much nearer the nearest example is
    "phrases",
    "named",
)


PART_FEATURES = 5


class Matches(NamedTuple):
    """The evidence on a query's candidates."""

    rows: Ints
    features: Floats  # FEATURES by parts by candidates
    penalties: Floats
    facts: list[float]  # about the query and the catalog, whichever the candidate


# A tool that can do harm loses ties, and one that the request rules out loses outright.
_DESTRUCTIVE_PENALTY = 0.2
_RULED_OUT_PENALTY = 6.0


def match(query: Query, index: Index) -> Matches:
    found = index.terms.find(query.terms + query.brands)
    holders = np.array([where.stop - where.start for where in found])
    bm25 = _bm25(query, index, found, holders)
    gist = dots(query.gists, index.gists)
    named = index.phrases.holders(query.names)
    rows = _first_cut(gist + _BM25_IN_FIRST_CUT * bm25, named)
    profiles = [index.profiles[row] for row in rows.tolist()]

    holders = holders[: len(query.terms)]
    weights = query.parts * index.rarity(holders)
    weights /= weights.sum(1, keepdims=True)
    best_bm25 = bm25.max(1, keepdims=True)
    features = np.zeros((len(FEATURES), len(weights), len(rows)), np.float32)
    features[0], features[1:3] = _coverage(query, index, rows, profiles, weights)
    features[3] = gist[:, rows]
    features[4] = bm25[:, rows] / (best_bm25 + 1)
    features[5], features[6] = _cosines(query, profiles)
    features[7] = np.log1p(
        np.bincount(index.phrases.holders(query.phrases), None, len(index))[rows]
    )
    if len(named):
        features[8] = np.isin(rows, named)

    penalties = _DESTRUCTIVE_PENALTY * index.destructive[rows]
    if query.ruled_out:
        penalties += _RULED_OUT_PENALTY * np.array([_is_ruled_out(p, query) for p in profiles])
    facts = [
        log(len(index)),
        log(len(query.terms)),
        log(len(query.clause_starts) or 1),
        log(1 + best_bm25.item(0)),
        np.count_nonzero(holders) / len(holders),
        query.small_talk,
        query.go_ahead,
    ]
    return Matches(rows, features, penalties, facts)


def word_similarities(query: Query, profiles: list[Profile]) -> Floats:
    """Each term of the query against each word of the tools, one tool after another."""
    if query.word_vectors is None:
        terms = np.concatenate([profile.terms[: len(profile.words)] for profile in profiles])
        return np.equal.outer(query.terms, terms).astype(np.float32)  # type: ignore[no-any-return]
    words = np.concatenate([profile.words for profile in profiles], dtype=np.float32)
    return dots(query.word_vectors / WORD_SCALE, words)


def _bm25(query: Query, index: Index, found: list[slice], holders: Ints) -> Floats:
    """Every tool's score, for each part of the query."""
    tools = np.concatenate([index.terms.tools[where] for where in found])
    gains = np.concatenate([index.bm25[where] for where in found])
    counted = np.zeros((len(query.parts), len(found)), np.float32)
    counted[:, : len(query.terms)] = query.parts
    counted[0, len(query.terms) :] = 1
    ends = [0, *holders.cumsum().tolist()]
    bounds = [(0, len(found)), *pairwise([*query.clause_starts, len(query.terms)])]
    scores = np.empty((len(counted), len(index)), np.float32)
    for part, (start, stop) in enumerate(bounds):
        entries = slice(ends[start], ends[stop])
        weights = gains[entries] * counted[part, start:stop].repeat(holders[start:stop])
        scores[part] = np.bincount(tools[entries], weights, len(index))
    return scores


def _first_cut(rough: Floats, named: Ints) -> Ints:
    """The tools that come nearest to the best, for the whole query or for any clause."""
    if rough.shape[1] <= CANDIDATES:
        return np.arange(rough.shape[1])
    if len(rough) > 1:
        rough -= rough.max(1, keepdims=True)
        rough[1:] -= _CLAUSE_HANDICAP
    nearness = rough.max(0)
    nearness[named] += 10
    return np.sort(nearness.argpartition(-CANDIDATES)[-CANDIDATES:])


def _coverage(
    query: Query, index: Index, rows: Ints, profiles: list[Profile], weights: Floats
) -> tuple[Floats, Floats]:
    """Word-by-word matching, both ways: of the query in each tool, and of each tool in the query."""
    similar = word_similarities(query, profiles)
    sizes = np.array([len(profile.words) for profile in profiles])
    starts = sizes.cumsum() - sizes
    request_covered = weights @ np.maximum.reduceat(similar, starts, axis=1)

    bounds = [(0, len(similar)), *pairwise([*query.clause_starts, len(similar)])]
    best = np.array([similar[start:stop].max(0) for start, stop in bounds])
    terms = (index.terms.offsets[rows] - starts).repeat(sizes) + np.arange(similar.shape[1])
    shares = index.shares.take(terms, axis=1)
    return request_covered, np.add.reduceat(shares[:, None] * best, starts, axis=2)


def _cosines(query: Query, profiles: list[Profile]) -> tuple[Floats, Floats | float]:
    cosines = np.concatenate([profile.vectors for profile in profiles]) @ query.vector
    if len(cosines) == len(profiles):
        return cosines, 0.0
    starts = np.cumsum([0] + [len(profile.vectors) for profile in profiles[:-1]])
    return cosines[starts], np.maximum.reduceat(cosines, starts) - cosines[starts]


def _is_ruled_out(profile: Profile, query: Query) -> bool:
    return not query.ruled_out.isdisjoint(profile.terms[profile.roles[:, 2] > 0].tolist())
