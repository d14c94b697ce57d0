"""Everything that `learn` leaves in a router."""

from dataclasses import dataclass, replace

import numpy as np

from whichtool._learning.blend import Blend, blended, none_cut
from whichtool._learning.head import train_head
from whichtool._learning.lessons import Lessons
from whichtool._learning.memory import Memory, Offer
from whichtool._learning.roster import Roster
from whichtool._retrieval.index import Index
from whichtool._retrieval.retriever import Retrieved
from whichtool._retrieval.weights import Cuts


@dataclass(frozen=True, eq=False)
class Learned:
    """It outlives changes to the catalog: only the tools on offer, unchanged, are ever scored."""

    roster: Roster  # a tool's number is its label
    memory: Memory
    blend: Blend

    def offer(self, index: Index) -> Offer | None:
        """None if nothing that was learned bears on these tools."""
        offer = offer_of(self.roster, index)
        return offer if offer.labels.any() or 0 in self.memory.lessons.labels[:1] else None

    def revise(self, retrieved: Retrieved, offer: Offer, cuts: Cuts) -> tuple[Retrieved, Cuts]:
        terms = retrieved.readings[0].query.terms
        evidence = self.memory.weigh(retrieved.vector, terms, retrieved.estimate, offer)
        return (
            retrieved._replace(estimate=blended(evidence, self.blend)),
            cuts._replace(none=none_cut(evidence, self.blend, cuts.none)),
        )

    def retrained(self, lessons: Lessons) -> "Learned":
        """The same tools and blend, with a head trained on other lessons."""
        return replace(self, memory=memorise(lessons, self.roster))


def memorise(lessons: Lessons, roster: Roster) -> Memory:
    return Memory(lessons, train_head(lessons, len(roster) + 1))


def offer_of(roster: Roster, index: Index) -> Offer:
    return Offer.of(np.array([roster.number(tool) for tool in index.tools]), len(roster) + 1)
