"""Matches to scores, and scores to probabilities. The fit calls these same functions."""

from typing import NamedTuple

import numpy as np

from whichtool._arrays import Floats, Ints, logit, sigmoid, softmax
from whichtool._retrieval.matching import PART_FEATURES, Matches
from whichtool._retrieval.weights import Network, Weights


class Estimate(NamedTuple):
    """Candidates, best first."""

    rows: Ints
    scores: Floats  # softmax logits
    chances: Floats  # that each is a right tool, given that some tool fits
    fit: float  # the chance that some tool fits


def estimate(matches: Matches, weights: Weights) -> Estimate:
    order, scores, evidence = weigh(matches, weights.match, weights.blend)
    return Estimate(matches.rows[order], scores, *chances(evidence, weights.right, weights.fits))


def weigh(matches: Matches, match: Floats, blend: Floats) -> tuple[Ints, Floats, Floats]:
    """The candidates' order; and in that order, their scores and the evidence on each."""
    parts = part_scores(matches, match)
    shares = softmax(parts)
    scores = parts[0]
    if len(parts) > 1:
        scores = scores + blend_features(matches, parts, shares) @ blend
    order = (-scores).argsort(kind="stable")
    count = len(matches.features)
    evidence = np.empty((count + 4 + len(matches.facts), len(scores)), np.float32)
    evidence[:count] = matches.features[:, 0]
    evidence[count] = scores
    evidence[count + 1] = parts.max(0)
    evidence[count + 2 : count + 4] = logit(np.array([softmax(scores), shares.max(0)]))
    evidence[count + 4 :].T[:] = matches.facts
    return order, scores[order], evidence.T[order]


def part_scores(matches: Matches, match: Floats) -> Floats:
    """Each candidate's score for the whole request, then for each clause."""
    features = matches.features
    return (match @ features.reshape(len(match), -1)).reshape(
        features.shape[1:]
    ) - matches.penalties


def blend_features(matches: Matches, parts: Floats, shares: Floats) -> Floats:
    """A tool that wins one clause outright deserves a place, however little it suits the rest."""
    bests = parts[1:].max(1)
    won = np.exp(0.5 * (bests - bests.max())) @ shares[1:]
    features = matches.features
    best_clause = features[:PART_FEATURES, 1:].max(1)
    return np.concatenate([features[:, 0], best_clause, np.log(won + 1e-3)[None]]).T


def chances(evidence: Floats, right: Network, fits: Network) -> tuple[Floats, float]:
    """Each candidate's chance if some tool fits, never rising down the list; and that chance."""
    return np.minimum.accumulate(sigmoid(right(evidence))), float(sigmoid(fits(summary(evidence))))


def summary(evidence: Floats) -> Floats:
    """The evidence on the winner, and the best of each kind on any candidate."""
    return np.concatenate([evidence[0], evidence.max(0)])
