"""The outcome of a call to an LLM."""

from typing import NamedTuple


class Reply(NamedTuple):
    """With an `error`, the router falls back to its own decision."""

    text: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    error: str | None = None
    too_long: bool = False  # the prompt overran the model's context
