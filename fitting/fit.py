"""Fitting the weights stage by stage, each stage on the output of those before it."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from fitting.dialogues import Dialogue
from fitting.episodes import Episode
from fitting.optimise import fit_gate, fit_network, fit_ranker
from whichtool._arrays import Floats, softmax
from whichtool._decision import MAX_SHORTLIST, stricter
from whichtool._retrieval import conversation, scoring
from whichtool._retrieval.conversation import Reading
from whichtool._retrieval.weights import Cuts, Network, Weights

# How common each situation is taken to be. Probabilities are right for traffic like this.
_MIX = {"whole": 0.45, "few": 0.35, "named": 0.01, "tool missing": 0.11, "off topic": 0.08}
_DIALOGUE_MIX = {
    "sgd": 4,
    "bfcl_multi_turn": 2,
    "written": 1,
    "switch": 2,
    "agreed": 0.5,
    "ended": 0.7,
}

# Each is a little stricter than what is promised, since the promise is about new catalogs.
_PRECISION = 0.915
_VALID_REFUSED = 0.02
_MEAN_SHORTLIST = 6.3


def fit(
    episodes: list[Episode], dialogues: list[Dialogue], without: Collection[str] = ()
) -> Weights:
    """Weights that have seen nothing of the sources in `without`."""
    episodes = [episode for episode in episodes if episode.sources.isdisjoint(without)]
    match, blend = _fit_scores([episode for episode in episodes if episode.right.any()])
    weighed = [scoring.weigh(episode.matches, match, blend) for episode in episodes]
    right, fits = _fit_chances(
        [evidence for _, _, evidence in weighed],
        [episode.right[order] for episode, (order, _, _) in zip(episodes, weighed, strict=True)],
        np.array([episode.kind not in ("tool missing", "off topic") for episode in episodes]),
        _importance(episodes),
    )
    alone = Weights(match, blend, right, fits, match, match, right, fits, Cuts(1, 0, 0))
    alone = replace(alone, cuts=_fit_cuts([e for e in episodes if e.kind == "whole"], alone))
    dialogues = [dialogue for dialogue in dialogues if dialogue.sources.isdisjoint(without)]
    return _fit_conversations(dialogues, alone) if dialogues else alone


def _importance(episodes: Sequence[Episode]) -> Floats:
    """Each kind gets its share of the mix; within a kind, small sets count for more than their size."""
    groups = [(episode.kind, min(episode.sources) == "own" or episode.name) for episode in episodes]
    sizes = Counter(groups)
    totals: Counter[str] = Counter()
    for (kind, _), size in sizes.items():
        totals[kind] += size**0.5
    return np.array([_MIX[group[0]] / totals[group[0]] * sizes[group] ** -0.5 for group in groups])


def _fit_scores(episodes: list[Episode]) -> tuple[Floats, Floats]:
    match = fit_ranker(
        [episode.matches.features[:, 0].T for episode in episodes],
        [-episode.matches.penalties for episode in episodes],
        [episode.right for episode in episodes],
        _importance(episodes),
        decay=1e-3,
    )
    several = [episode for episode in episodes if episode.matches.features.shape[1] > 1]
    parts = [scoring.part_scores(episode.matches, match) for episode in several]
    blend = fit_ranker(
        [
            scoring.blend_features(e.matches, p, softmax(p))
            for e, p in zip(several, parts, strict=True)
        ],
        [each[0] for each in parts],
        [episode.right for episode in several],
        _importance(several),
        decay=1e-2,
    )
    return match, blend


def _fit_chances(
    evidence: list[Floats], right: list[np.ndarray], valid: np.ndarray, importance: Floats
) -> tuple[Network, Network]:
    # The winner's probability decides, so it counts most; the long tail is only sampled.
    places = np.array([0, 1, 2, 3, 4, 6, 9, 13, 20])
    emphasis = np.array([4.0, 1, 1, 1, 1, 1, 1, 1, 1])
    kept = [(i, places[places < len(right[i])]) for i in np.flatnonzero(valid)]
    is_right = fit_network(
        np.concatenate([evidence[i][rows] for i, rows in kept]),
        np.concatenate([right[i][rows] for i, rows in kept]),
        np.concatenate([importance[i] * emphasis[: len(rows)] for i, rows in kept]),
        hidden=6,
        decay=3e-4,
    )
    summaries = np.array([scoring.summary(each) for each in evidence])
    return is_right, fit_network(summaries, valid, importance, hidden=8, decay=2e-4)


def _fit_cuts(episodes: list[Episode], weights: Weights) -> Cuts:
    estimates = [scoring.estimate(episode.matches, weights) for episode in episodes]
    winners = [
        e.matches.rows == found.rows[0] for e, found in zip(episodes, estimates, strict=True)
    ]
    right = np.array([e.right[won][0] for e, won in zip(episodes, winners, strict=True)])
    harmful = np.array([e.destructive[won][0] for e, won in zip(episodes, winners, strict=True)])
    fits = np.array([found.fit for found in estimates])
    best = fits * np.array([found.chances[0] for found in estimates])
    sizes = Counter(episode.name for episode in episodes)
    equal = np.array([1 / sizes[episode.name] for episode in episodes])

    def selected(cut: float) -> np.ndarray:
        return best >= np.where(harmful, stricter(cut), cut)

    select = next(
        cut
        for cut in np.arange(0.5, 1, 0.005)
        if np.average(right, weights=equal * selected(cut)) >= _PRECISION
    )
    none = np.quantile(fits, _VALID_REFUSED, weights=equal, method="inverted_cdf")
    unsure = ~selected(select) & (fits >= none)
    listed = np.array([found.chances[:MAX_SHORTLIST] for found in estimates])
    shortlist = next(
        cut
        for cut in np.arange(0.002, 1, 0.001)
        if np.average((listed >= cut).sum(1), weights=equal * unsure) <= _MEAN_SHORTLIST
    )
    return Cuts(float(select), float(none), float(shortlist))


def _fit_conversations(dialogues: list[Dialogue], weights: Weights) -> Weights:
    turns = {id(said): said for dialogue in dialogues for said in dialogue.turns}
    read = {
        key: Reading(said.text, said.query, scoring.estimate(said.matches, weights))
        for key, said in turns.items()
    }
    contexts = [
        conversation.gather(read[id(last)], [(said.is_user, read[id(said)]) for said in earlier])
        for last, *earlier in (dialogue.turns for dialogue in dialogues)
    ]
    right = [np.isin(c.rows, d.right) for c, d in zip(contexts, dialogues, strict=True)]
    sizes = Counter(dialogue.group for dialogue in dialogues)
    importance = np.array([_DIALOGUE_MIX[d.group] / sizes[d.group] for d in dialogues])
    found = [i for i, each in enumerate(right) if each.any()]
    gate, mix = fit_gate(
        np.array([contexts[i].signs for i in found]),
        [conversation.leaned_on(contexts[i]).T for i in found],
        [contexts[i].last[0] for i in found],
        [right[i] for i in found],
        importance[found],
    )
    weighed = [conversation.weigh_context(context, gate, mix) for context in contexts]
    is_right, fits = _fit_chances(
        [evidence for _, _, evidence, _ in weighed],
        [each[order] for each, (order, *_) in zip(right, weighed, strict=True)],
        np.array([bool(dialogue.right) for dialogue in dialogues]),
        importance,
    )
    return replace(weights, gate=gate, context=mix, right_in_context=is_right, fits_in_context=fits)
