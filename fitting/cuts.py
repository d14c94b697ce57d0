"""Choosing where probabilities turn into decisions, by the decisions that result."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fitting.episodes import Episode
from whichtool import Candidate
from whichtool._decision import shortlisted, stricter
from whichtool._retrieval import scoring
from whichtool._retrieval.weights import Cuts, Weights

# Each is a little stricter than what is promised, since the promise is about new catalogs.
_PRECISION = 0.915
_VALID_REFUSED = 0.015
_MEAN_SHORTLIST = 6.6
_ASKS_TOO_WEAK = 0.3  # the share of one-clause requests whose best score would not count as an ask


def fit_cuts(played: list[tuple[Episode, Weights]]) -> Cuts:
    """Cuts for valid requests on whole catalogs, every set counting the same."""
    episodes = [episode for episode, _ in played]
    sizes = Counter(episode.name for episode in episodes)
    equal = np.array([1 / sizes[episode.name] for episode in episodes])
    one_clause = [(e.matches, w.match) for e, w in played if e.matches.features.shape[1] == 1]
    ask = np.quantile([scoring.part_scores(*pair).max() for pair in one_clause], _ASKS_TOO_WEAK)

    rankings, asks, fits, right = [], [], [], []
    for episode, weights in played:
        found = scoring.estimate(episode.matches, replace(weights, cuts=Cuts(0, 0, 0, ask)))
        tools = dict(zip(episode.matches.rows.tolist(), episode.tools, strict=True))
        pairs = zip(found.rows.tolist(), found.chances.tolist(), strict=True)
        rankings.append([Candidate(tools[row], chance * found.fit, 0, "") for row, chance in pairs])
        asks.append([tools[row] for row in found.asks])
        fits.append(found.fit)
        right.append(episode.right[episode.matches.rows == found.rows[0]][0])
    best = np.array([ranking[0].probability for ranking in rankings])
    harmful = np.array([ranking[0].tool.destructive for ranking in rankings])

    def selected(cut: float) -> np.ndarray:
        return best >= np.where(harmful, stricter(cut), cut)

    select = _least(
        np.arange(0.5, 0.95, 0.01),
        lambda cut: np.average(right, weights=equal * selected(cut)) >= _PRECISION,
    )
    none = np.quantile(fits, _VALID_REFUSED, weights=equal, method="inverted_cdf")
    unsure = np.flatnonzero(~selected(select) & (np.array(fits) >= none))

    def mean_length(gain: float) -> float:
        lengths = [len(list(shortlisted(rankings[i], fits[i], gain, asks[i]))) for i in unsure]
        return np.average(lengths, weights=equal[unsure])

    gain = _least(np.arange(0.001, 0.1, 0.0002), lambda gain: mean_length(gain) <= _MEAN_SHORTLIST)
    return Cuts(*(round(float(cut), 4) for cut in (select, none, gain, ask)))


def _least(choices: np.ndarray, is_enough: Callable[[float], bool]) -> float:
    return choices[min(len(choices) - 1, bisect_left(choices, True, key=is_enough))]
