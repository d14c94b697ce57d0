"""Choosing where probabilities turn into decisions, by the decisions that result."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fitting.episodes import Episode
from whichtool._decision import shortlist_places, stricter
from whichtool._retrieval import scoring
from whichtool._retrieval.weights import Cuts, Weights

# Each is a little stricter than what is promised, since the promise is about new catalogs.
_PRECISION = 0.93
_VALID_REFUSED = 0.015
_MOST_NONE = 0.57  # whatever that allows, "none" must not be much less likely than not
_MEAN_SHORTLIST = 6.9
_ASKS_TOO_WEAK = 0.05  # the share of one-clause requests whose best score would not count as an ask


def fit_cuts(played: list[tuple[Episode, Weights]]) -> Cuts:
    """Cuts for valid requests on whole catalogs, every set counting the same."""
    episodes = [episode for episode, _ in played]
    sizes = Counter(episode.name for episode in episodes)
    equal = np.array([1 / sizes[episode.name] for episode in episodes])
    one_clause = [(e.matches, w.match) for e, w in played if e.matches.features.shape[1] == 1]
    ask = np.quantile([scoring.part_scores(*pair).max() for pair in one_clause], _ASKS_TOO_WEAK)

    found = [scoring.estimate(e.matches, replace(w, cuts=Cuts(0, 0, 0, ask))) for e, w in played]
    winners = [
        (episode, episode.matches.rows.searchsorted(each.rows[0]))
        for episode, each in zip(episodes, found, strict=True)
    ]
    right = np.array([episode.right[place] for episode, place in winners])
    harmful = np.array([episode.tools[place].destructive for episode, place in winners])
    fits = np.array([each.fit for each in found])
    best = fits * np.array([each.chances[0] for each in found])

    def selected(cut: float) -> np.ndarray:
        return best >= np.where(harmful, stricter(cut), cut)

    select = _least(
        np.arange(0.5, 0.95, 0.01),
        lambda cut: np.average(right, weights=equal * selected(cut)) >= _PRECISION,
    )
    none = min(_MOST_NONE, np.quantile(fits, _VALID_REFUSED, weights=equal, method="inverted_cdf"))
    unsure = np.flatnonzero(~selected(select) & (fits >= none))

    def mean_length(share: float) -> float:
        lengths = [len(shortlist_places(found[i], share, is_selected=False)) for i in unsure]
        return np.average(lengths, weights=equal[unsure])

    share = _least(
        np.arange(0.001, 0.1, 0.0002), lambda share: mean_length(share) <= _MEAN_SHORTLIST
    )
    return Cuts(*(round(float(cut), 4) for cut in (select, none, share, ask)))


def _least(choices: np.ndarray, is_enough: Callable[[float], bool]) -> float:
    return choices[min(len(choices) - 1, bisect_left(choices, True, key=is_enough))]
