"""The router: the one object that most programs need."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from numbers import Integral
from typing import TypeAlias

from whichtool._catalog import Catalog, Tool
from whichtool._catalog.tool import checked_threshold
from whichtool._decision import Candidate, Decision
from whichtool._errors import InputError
from whichtool._messages import Request, read_turns
from whichtool._progress import map_on_cores, progress
from whichtool._retrieval.embedder import EncoderChoice, load_embedder
from whichtool._retrieval.explanation import WordMatch, word_matches
from whichtool._retrieval.weights import load_weights
from whichtool._snapshot import Snapshot
from whichtool._text import quoted

Among: TypeAlias = Iterable[str | Tool] | None


@dataclass(frozen=True, slots=True)
class Explanation:
    """A candidate, and the words of the request that spoke for it."""

    candidate: Candidate
    matches: tuple[WordMatch, ...]


class Router:
    """Picks the tools for a request, or says that none fits. Threads may share one.

    Args:
        tools: `Tool`s, plain functions, or any provider's tool definitions.
        encoder: "default", "multilingual", a model's name or folder, or a function from a list
            of texts to their vectors.
        thresholds: The probability at which a tool is selected, by its name.
    """

    def __init__(
        self,
        tools: object,
        *,
        encoder: EncoderChoice = "default",
        thresholds: Mapping[str, float] | None = None,
    ) -> None:
        catalog = Catalog(tools)
        chosen = _thresholds_by_identity(thresholds or {}, catalog)
        embedder = load_embedder("default" if encoder is None else encoder)
        empty = Snapshot(embedder, load_weights(embedder.kind), thresholds=chosen)
        self._snapshot = empty.with_catalog(catalog)
        self._writing = threading.Lock()

    def __repr__(self) -> str:
        return f"<Router of {len(self.tools)} tools>"

    @property
    def tools(self) -> tuple[Tool, ...]:
        """The catalog, in the order in which it was given."""
        return self._snapshot.catalog.tools

    def find(self, name: str) -> Tool:
        """The tool with this name: `server__name`, a portable name, or a bare one that is unique."""
        return self._snapshot.catalog.find(name)

    def name_of(self, tool: Tool) -> str:
        """A tool's name as decisions give it: with its server only if another tool shares it."""
        return self._snapshot.catalog.name_of(tool)

    def route(self, request: Request, *, k: int | None = None, among: Among = None) -> Decision:
        """Decide on a request: a string, or a list of chat messages.

        `k` caps the shortlist. `among` routes as if those were the only tools.
        """
        snapshot = self._snapshot
        _check_k(1 if k is None else k)
        return snapshot.decide(snapshot.rank(read_turns(request), among), k)

    async def aroute(
        self, request: Request, *, k: int | None = None, among: Among = None
    ) -> Decision:
        """`route`, without blocking the event loop."""
        import asyncio

        return await asyncio.to_thread(self.route, request, k=k, among=among)

    def route_many(
        self, requests: Iterable[Request], *, k: int | None = None, among: Among = None
    ) -> list[Decision]:
        """What `route` gives for each request, in order, using every core."""
        if isinstance(requests, str):
            raise InputError("route_many takes a list of requests. For one request, call route.")
        listed = list(requests)
        if among is not None and not isinstance(among, (str, Tool)):
            among = list(among)
        decisions = map_on_cores(lambda request: self.route(request, k=k, among=among), listed)
        return list(progress(decisions, "Routing", len(listed)))

    def rank(self, request: Request, k: int = 5, *, among: Among = None) -> list[Candidate]:
        """The `k` best candidates. Never abstains, and never asks an LLM."""
        _check_k(k)
        return list(islice(self._snapshot.rank(read_turns(request), among) or (), k))

    def explain(self, request: Request, k: int = 5, *, among: Among = None) -> list[Explanation]:
        """The `k` best candidates, each with the words that matched it."""
        _check_k(k)
        ranking = self._snapshot.rank(read_turns(request), among)
        if ranking is None:
            return []
        index, readings = ranking.retriever.index, ranking.retrieved.readings
        return [
            Explanation(each, word_matches(readings, index, index.rows[each.tool.qualified_name]))
            for each in islice(ranking, k)
        ]

    def add(self, tools: object) -> None:
        """Add tools, all or none. One with the server and name of another replaces it."""
        with self._writing:
            self._snapshot = self._snapshot.with_catalog(self._snapshot.catalog.adding(tools))

    def remove(self, names: str | Tool | Iterable[str | Tool]) -> None:
        """Remove tools, all or none."""
        with self._writing:
            self._snapshot = self._snapshot.with_catalog(self._snapshot.catalog.without(names))


def _check_k(k: object) -> None:
    if isinstance(k, bool) or not isinstance(k, Integral) or int(k) < 1:
        raise InputError(f"k must be a whole number, 1 or more, not {quoted(k)}.")


def _thresholds_by_identity(
    thresholds: Mapping[str, float], catalog: Catalog
) -> dict[tuple[str, str], float]:
    if not isinstance(thresholds, Mapping):
        raise InputError(
            f"thresholds maps tools' names to probabilities; got {quoted(thresholds)}."
        )
    tools = {name: catalog.find(name) for name in thresholds}
    return {
        tool.identity: checked_threshold(tool.name, thresholds[name])
        for name, tool in tools.items()
    }
