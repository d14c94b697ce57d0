"""Everything that a router knows at one moment."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from whichtool._catalog import Catalog, Tool
from whichtool._decision import Candidate, Decision, Stage, Status, decide, stricter
from whichtool._messages import Turn
from whichtool._retrieval.embedder import Embedder
from whichtool._retrieval.index import Index
from whichtool._retrieval.profile import Profile
from whichtool._retrieval.retriever import Retrieved, Retriever
from whichtool._retrieval.weights import Weights

_REMEMBERED_SUBSETS = 16
_UNCALIBRATED = " (Probabilities are uncalibrated for this encoder.)"


@dataclass(frozen=True, eq=False)
class Ranking:
    """A request's candidates, best first, made only as far as they are read."""

    snapshot: "Snapshot"
    retriever: Retriever
    retrieved: Retrieved
    stage: Stage

    def __iter__(self) -> Iterator[Candidate]:
        tools, found = self.retriever.index.tools, self.retrieved.estimate
        for row, chance in zip(found.rows.tolist(), found.chances.tolist(), strict=True):
            yield self.snapshot.candidate(tools[row], chance * found.fit)
        if len(found.rows) < len(tools):
            for row in self.retriever.remainder(self.retrieved).tolist():
                yield self.snapshot.candidate(tools[row], 0.0)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Never changes: a call reads one snapshot throughout, and a writer swaps in a new one."""

    embedder: Embedder
    weights: Weights
    catalog: Catalog = field(default_factory=Catalog)
    profiles: Sequence[Profile] = ()  # in the catalog's order
    thresholds: Mapping[tuple[str, str], float] = field(default_factory=dict)  # by identity

    def with_catalog(self, catalog: Catalog) -> "Snapshot":
        """This snapshot over other tools. Only those that it has not seen are encoded."""
        known = dict(zip(map(id, self.catalog), self.profiles, strict=True))
        new = [tool for tool in catalog if id(tool) not in known]
        known.update(zip(map(id, new), self.embedder.profiles(new), strict=True))
        thresholds = self.thresholds
        if thresholds:
            kept = {tool.identity for tool in catalog}
            thresholds = {identity: p for identity, p in thresholds.items() if identity in kept}
        profiles = [known[id(tool)] for tool in catalog]
        changed = replace(self, catalog=catalog, profiles=profiles, thresholds=thresholds)
        changed.retriever()  # built now, so that no request waits for it
        return changed

    def retriever(self, among: Iterable[str | Tool] | None = None) -> Retriever | None:
        """Retrieval as if `among` were the only tools; None if that leaves none."""
        whole = self._whole
        if among is None:
            return whole
        chosen = [among] if isinstance(among, (str, Tool)) else among
        names = frozenset(self.catalog.find(name).qualified_name for name in chosen)
        if whole is None or not names:
            return None
        if len(names) == len(whole.index):
            return whole
        if (subset := self._subsets.get(names)) is None:
            if len(self._subsets) >= _REMEMBERED_SUBSETS:
                self._subsets.clear()
            index = whole.index.subset(whole.index.rows[name] for name in names)
            subset = self._subsets[names] = Retriever(self.embedder, self.weights, index)
        return subset

    def rank(self, turns: Sequence[Turn], among: Iterable[str | Tool] | None) -> Ranking | None:
        """None if there are no tools to rank."""
        retriever = self.retriever(among)
        return retriever and Ranking(self, retriever, retriever.retrieve(turns), "retrieval")

    def decide(self, ranking: Ranking | None, k: int | None) -> Decision:
        if ranking is None:
            return Decision(Status.NONE, 0.0, (), "retrieval", "There are no tools to choose from.")
        fit, doubt = ranking.retrieved.estimate.fit, ranking.retrieved.doubt
        decision = decide(ranking, fit, self.weights.cuts, ranking.stage, k=k, doubt=doubt)
        if self.embedder.kind in ("model", "function"):
            return replace(decision, reason=decision.reason + _UNCALIBRATED)
        return decision

    def candidate(self, tool: Tool, probability: float) -> Candidate:
        threshold = self.thresholds.get(tool.identity, tool.threshold)
        if threshold is None:
            default = self.weights.cuts.select
            threshold = stricter(default) if tool.destructive else default
        return Candidate(tool, probability, threshold, self.catalog.name_of(tool))

    @cached_property
    def _whole(self) -> Retriever | None:
        if not self.catalog.tools:
            return None
        index = Index(zip(self.catalog, self.profiles, strict=True))
        return Retriever(self.embedder, self.weights, index)

    @cached_property
    def _subsets(self) -> dict[frozenset[str], Retriever]:
        return {}
