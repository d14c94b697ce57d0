"""Held-out examples, played against a head that has not seen them.

Examples say nothing of the tools that have none, or of those to come. So each is also played as
if its tool had no examples, and as if its tool were missing.
"""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from whichtool._arrays import Floats
from whichtool._learning.memory import Evidence, Memory, Offer
from whichtool._retrieval.scoring import Estimate

# A tool without examples is taken to be as busy as one with, until they outnumber them this much.
_MAX_UNLEARNED = 3.0
_MISSING = 0.05  # how often a request's tool is missing, against how often it is there


class Case(NamedTuple):
    """An example, as retrieval saw it."""

    key: int
    vector: Floats
    terms: list[int]
    estimate: Estimate
    offer: Offer
    right: list[int]  # rows of the index
    refusable: bool  # whether to learn "no tool fits" from it: not if only some were on offer


class Scene(Enum):
    AS_LABELLED = auto()
    MORE_TOOLS = auto()  # as labelled, but half of the other tools have no examples
    UNLEARNED = auto()
    MISSING = auto()


class Episode(NamedTuple):
    """One way in which a held-out example might have come up."""

    scene: Scene
    evidence: Evidence
    right: list[int]
    weight: float

    @property
    def right_finalists(self) -> np.ndarray:
        return np.array([row in self.right for row in self.evidence.rows.tolist()], bool)


def rehearse(cases: Sequence[Case], memory: Memory) -> Iterator[Episode]:
    random = np.random.default_rng(0)
    for case in cases:
        yield from _scenes(Scene.AS_LABELLED, case, case.offer, memory)
        labels = case.offer.labels
        if np.count_nonzero(labels) > 2 / 3 * len(labels):
            kept = random.random(len(labels)) < 0.5
            kept[case.right] = True
            halved = Offer.of(labels * kept, len(memory.head))
            yield from _scenes(Scene.MORE_TOOLS, case, halved, memory, 0.5)


def _scenes(
    scene: Scene, case: Case, offer: Offer, memory: Memory, weight: float = 1.0
) -> Iterator[Episode]:
    found = case.estimate
    yield Episode(scene, memory.weigh(case.vector, case.terms, found, offer), case.right, weight)
    if not case.right:
        return
    learned = np.count_nonzero(offer.labels)
    unlearned = min(_MAX_UNLEARNED, len(offer.labels) / learned - 1)
    labels = offer.labels.copy()
    labels[case.right] = 0
    without = Offer.of(labels, len(memory.head))
    if unlearned:
        evidence = memory.weigh(case.vector, case.terms, found, without)
        yield Episode(Scene.UNLEARNED, evidence, case.right, weight * unlearned)
    rest = np.array([row not in case.right for row in found.rows.tolist()])
    if scene is Scene.AS_LABELLED and rest.any():
        found = Estimate(found.rows[rest], found.scores[rest], found.chances[rest], found.fit)
        evidence = memory.weigh(case.vector, case.terms, found, without)
        yield Episode(Scene.MISSING, evidence, [], _MISSING)
