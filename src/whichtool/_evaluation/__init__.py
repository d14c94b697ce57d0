"""How good a router is on labelled requests, and what is wrong with a catalog."""

from whichtool._evaluation.outcomes import Outcome
from whichtool._evaluation.report import Report
from whichtool._evaluation.running import evaluate

__all__ = ["Outcome", "Report", "evaluate"]
