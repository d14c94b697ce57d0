"""Probabilities to a decision: selected, unsure or none."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from enum import StrEnum
from itertools import islice
from typing import Any, Literal, TypeAlias

from whichtool._catalog import Tool
from whichtool._retrieval.weights import Cuts

MAX_SHORTLIST = 20
_LIKELY_NEEDED = 0.3  # a tool this likely is listed even behind a certain one

Stage: TypeAlias = Literal["retrieval", "learned", "llm"]


class Status(StrEnum):
    """What a router concluded."""

    SELECTED = "selected"
    UNSURE = "unsure"
    NONE = "none"


@dataclass(frozen=True, slots=True)
class Candidate:
    """A tool, the chance that it is a right one, and the chance at which it would be selected.

    `name` is the tool's name, with its server in front only if another tool shares it.
    """

    tool: Tool
    probability: float
    threshold: float
    name: str


@dataclass(frozen=True, slots=True)
class LLMCall:
    """What asking the LLM cost, and what went wrong if its answer was not used."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    error: str | None = None


@dataclass(frozen=True, slots=True)
class Decision:
    """A router's answer to one request."""

    status: Status
    probability: float  # the best candidate's
    shortlist: tuple[Candidate, ...]  # best first; empty if no tool fits
    stage: Stage
    reason: str
    llm: LLMCall | None = None

    @property
    def tool(self) -> Tool | None:
        """The selected tool, or None if the router is unsure or none fits."""
        return self.shortlist[0].tool if self.status is Status.SELECTED else None

    def to_dict(self) -> dict[str, Any]:
        """The decision as JSON values, with tools as names."""
        answer = {
            "status": self.status.value,
            "tool": self.shortlist[0].name if self.tool else None,
            "probability": self.probability,
            "shortlist": [
                {"tool": each.name, "probability": each.probability} for each in self.shortlist
            ],
            "stage": self.stage,
            "reason": self.reason,
        }
        return answer | {"llm": asdict(self.llm)} if self.llm else answer


def stricter(threshold: float) -> float:
    """The threshold for a destructive tool: a quarter of the room for error."""
    return 1 - (1 - threshold) / 4


def decide(
    candidates: Iterable[Candidate],
    fit: float,
    cuts: Cuts,
    stage: Stage,
    *,
    k: int | None = None,
    doubt: str | None = None,
    asks: Iterable[Tool] = (),
) -> Decision:
    """Decide among `candidates`, best first, given the chance `fit` that any tool fits.

    `asks` are tools that single clauses ask for, and `doubt` is a reason to stay unsure.
    """
    shortlist = tuple(
        islice(shortlisted(candidates, fit, cuts.shortlist, asks), k or MAX_SHORTLIST)
    )
    best = shortlist[0]
    if doubt:
        status, reason = Status.UNSURE, doubt
    elif fit > 0 and best.probability >= best.threshold:
        status = Status.SELECTED
        reason = f"{best.name} is {best.probability:.0%} likely and needs {best.threshold:.0%}."
    elif fit < cuts.none:
        status, shortlist = Status.NONE, ()
        reason = f"No tool fits: the nearest, {best.name}, is only {best.probability:.0%} likely."
    else:
        status = Status.UNSURE
        needs = "is destructive, so it needs" if best.tool.destructive else "needs"
        reason = f"{best.name} is {best.probability:.0%} likely but {needs} {best.threshold:.0%}."
    return Decision(status, best.probability, shortlist, stage, reason)


def shortlisted(
    candidates: Iterable[Candidate], fit: float, least_gain: float, asks: Iterable[Tool]
) -> Iterator[Candidate]:
    """The best candidate, those that add enough to the chance of a right one, and the asks."""
    waiting = {id(tool) for tool in asks}
    all_wrong = 1.0
    for place, candidate in enumerate(candidates):
        chance = candidate.probability / fit if fit else 0.0
        worth_it = chance * all_wrong >= least_gain or chance >= _LIKELY_NEEDED
        if not place or worth_it or id(candidate.tool) in waiting:
            waiting.discard(id(candidate.tool))
            all_wrong *= 1 - chance
            yield candidate
        elif not waiting:
            return
