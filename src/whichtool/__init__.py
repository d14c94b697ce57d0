"""Pick the right tools for a request, or say that none fits."""

from whichtool._catalog import Tool, load_tools
from whichtool._errors import (
    EncoderError,
    InputError,
    LLMError,
    MissingExtraError,
    UnknownToolError,
    WhichtoolError,
)
from whichtool._examples import Example, load_examples

__all__ = [
    "EncoderError",
    "Example",
    "InputError",
    "LLMError",
    "MissingExtraError",
    "Tool",
    "UnknownToolError",
    "WhichtoolError",
    "load_examples",
    "load_tools",
]
