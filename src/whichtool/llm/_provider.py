"""What the built-in providers share."""

from typing import NamedTuple


class Reply(NamedTuple):
    """How a call went. With an `error`, the router falls back to its own decision."""

    text: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    error: str | None = None


class Provider:
    """A model behind an SDK."""
