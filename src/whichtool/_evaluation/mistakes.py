"""Where a router goes wrong: by tool, by pair of tools and by request."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from whichtool._decision import Status
from whichtool._evaluation.outcomes import Outcome


class ToolMisses(NamedTuple):
    tool: str
    requests: int  # that it is right for
    missed: int  # those of them that had a wrong tool ranked first


class Confusion(NamedTuple):
    right: str
    ranked_first: str
    requests: int


def worst_tools(outcomes: Sequence[Outcome]) -> list[ToolMisses]:
    """The tools that were ever missed, most often first."""
    requests = Counter(name for each in outcomes for name in each.right)
    missed = Counter(name for each in outcomes if not each.first_is_right for name in each.right)
    rows = [ToolMisses(name, requests[name], count) for name, count in missed.items()]
    return sorted(rows, key=lambda row: (-row.missed, row.requests, row.tool))


def confused_pairs(outcomes: Sequence[Outcome]) -> list[Confusion]:
    """A right tool and the wrong one that came first, commonest first."""
    pairs = Counter(
        (next((name for name in each.ranked if name in each.right), each.right[0]), each.ranked[0])
        for each in outcomes
        if each.right and not each.first_is_right
    )
    rows = [Confusion(*pair, count) for pair, count in pairs.items()]
    return sorted(rows, key=lambda row: (-row.requests, row))


def failures(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Gravest first: wrong selections, then refusals, then shortlists that lack a right tool."""

    def gravity(each: Outcome) -> tuple[bool, bool, bool, float]:
        status = each.decision.status
        lacking = bool(each.right) and set(each.right).isdisjoint(each.shortlisted)
        return status is Status.SELECTED, status is Status.NONE, lacking, each.decision.probability

    return sorted((each for each in outcomes if not each.correct), key=gravity, reverse=True)
