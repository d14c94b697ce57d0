"""Routers whose weights never saw the source that scores them."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fitting import datasets
from whichtool import Router, Tool
from whichtool._retrieval.weights import DATA, Weights

CACHE = Path(__file__).parents[1] / ".benchmark_cache"


def held_out_router(name: str, tools: Sequence[Tool] | None = None) -> Router:
    """A router for the set `name`, fitted without its source and without public off-topic text."""
    router = Router(datasets.tools_of(name) if tools is None else tools)
    weights = Weights.load(_weights_file(datasets.source_of(name)))
    router._snapshot = replace(router._snapshot, weights=weights).ready()
    return router


def _weights_file(source: str) -> Path:
    """Fitted once for each version of the shipped weights, which takes a few minutes."""
    version = hashlib.sha256((DATA / "default.weights.npz").read_bytes()).hexdigest()[:12]
    folder = CACHE / f"held-out-{version}"
    if not (folder / f"{source}.npz").exists():
        _fit_folds(folder)
    return folder / f"{source}.npz"


def _fit_folds(folder: Path) -> None:
    from fitting import dialogues, episodes
    from fitting.embedders import embedder_for
    from fitting.fit import fit

    embedder = embedder_for("default")
    played = episodes.collect(embedder), dialogues.collect(embedder)
    folder.mkdir(parents=True, exist_ok=True)
    for source in dict.fromkeys(map(datasets.source_of, datasets.NINE)):
        fit(*played, without={source, episodes.PUBLIC_OFF_TOPIC}).save(folder / f"{source}.npz")
