"""Checking a router against a file of awkward requests; the tests use this too."""

import json
from pathlib import Path
from typing import Any

from whichtool import Router

Case = dict[str, Any]


def load_cases(path: Path) -> list[Case]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def passes(router: Router, case: Case) -> bool:
    """Whether everything that the case demands of the status, the first tool and the list holds."""
    request = case["request"]
    if "before" in case:
        request = case["before"]["repeat"] * case["before"]["times"] + request
    if "after" in case:
        request += case["after"]["repeat"] * case["after"]["times"]
    decision = router.route(request)
    first = router.rank(request, 1)[0].name
    listed = {candidate.name for candidate in decision.shortlist}
    return (
        decision.status in case.get("status", [decision.status])
        and first in case.get("first", [first])
        and first not in case.get("not_first", [])
        and all(listed.intersection(choices) for choices in case.get("shortlist", []))
    )
