"""Pick the right tools for a request, or say that none fits."""

from whichtool._catalog import Tool, load_tools
from whichtool._decision import Candidate, Decision, LLMCall, Status
from whichtool._errors import (
    EncoderError,
    InputError,
    LLMError,
    MissingExtraError,
    UnknownToolError,
    WhichtoolError,
)
from whichtool._examples import Example, load_examples
from whichtool._retrieval.explanation import WordMatch
from whichtool._router import Explanation, Router

__all__ = [
    "Candidate",
    "Decision",
    "EncoderError",
    "Example",
    "Explanation",
    "InputError",
    "LLMCall",
    "LLMError",
    "MissingExtraError",
    "Router",
    "Status",
    "Tool",
    "UnknownToolError",
    "WhichtoolError",
    "WordMatch",
    "load_examples",
    "load_tools",
]
