"""Fitting the blend to held-out episodes."""

from collections.abc import Sequence

import numpy as np

from whichtool._arrays import Floats, sigmoid
from whichtool._learning.blend import Blend, choices, fit_features, gate_features
from whichtool._learning.memory import FEATURES, FINALISTS
from whichtool._learning.regression import fit_chance, fit_choice
from whichtool._learning.rehearsal import Episode, Scene

# Each weight's prior and spread, in the order of the features.
_CHOICE = np.array([(0.3, 0.15), (0.8, 0.4), (0.4, 0.2), (2, 2), (2, 2)]).T
_GATE = np.array(
    [
        *[(0.2, 0.2), (0, 0.2), (0.4, 0.3), (4, 2), (4, 2)],  # the finalists' features
        *[(-5, 2), (0, 1), (-1, 0.5), (0, 0.1)],  # 1, the lead, novelty, retrieval's fit
        *[(1, 1), (-3, 2), (-0.2, 0.3)],  # the evidence that no tool fits
    ]
).T
_FITS = np.array([(1, 0.2), (1, 1), (-3, 2), (-0.3, 0.3)]).T

# Logs hold few requests that no tool fits, as those are seldom labelled. Traffic holds more.
_MIN_NONE_SHARE = 0.15
_MAX_NONE_WEIGHT = 10
_VALID_REFUSED = 0.02
_NONE_CUTS = (0.3, 0.7)


def fit_blend(episodes: Sequence[Episode]) -> Blend:
    choice = _fit_choice([e for e in episodes if e.scene is Scene.AS_LABELLED])
    valid = np.array([bool(e.right) for e in episodes], bool)
    made_up = np.array([e.scene is Scene.MISSING for e in episodes], bool)
    refused = ~valid & ~made_up
    weights = np.array([e.weight for e in episodes])
    if refused.any():
        wanted = _MIN_NONE_SHARE * weights[valid].sum() / weights[refused].sum()
        weights[refused] *= np.clip(wanted, 1, _MAX_NONE_WEIGHT)

    gated = np.array([len(e.evidence.rows) > 0 for e in episodes], bool)
    evidence = [e.evidence for e in episodes if len(e.evidence.rows)]
    signs = _rows([gate_features(each, choices(each, choice)) for each in evidence], _GATE)
    won = np.array([e.right_finalists.any() for e in episodes], bool)
    gate = fit_chance(signs, won[gated], weights[gated], *_GATE)
    familiar = np.zeros(len(episodes))
    familiar[gated] = sigmoid(signs @ gate)

    # Retrieval's own judgement stands unless there are both kinds of example to correct it with.
    signs, fits = _rows([fit_features(e.evidence) for e in episodes], _FITS), _FITS[0]
    if refused.any() and valid.any():
        fits = fit_chance(signs, valid, weights * ~made_up * ~won, *_FITS)

    real = np.array([e.scene is Scene.AS_LABELLED for e in episodes], bool) & valid
    fit = familiar + (1 - familiar) * sigmoid(signs @ fits)
    none = np.quantile(fit[real], _VALID_REFUSED) if real.any() else 0.5
    return Blend(choice, gate, fits, np.array(np.clip(none, *_NONE_CUTS)))


def _fit_choice(episodes: Sequence[Episode]) -> Floats:
    features = np.zeros((len(episodes), FINALISTS, len(FEATURES)))
    targets = np.zeros(features.shape[:2])
    absent = targets - 1e4
    for i, episode in enumerate(episodes):
        right = episode.right_finalists
        features[i, : len(right)] = episode.evidence.features
        targets[i, : len(right)] = right / max(1, right.sum())
        absent[i, : len(right)] = 0
    return fit_choice(features, targets, absent, *_CHOICE)


def _rows(features: list[Floats], priors: Floats) -> Floats:
    return np.array(features).reshape(-1, priors.shape[1])
