"""Tool search for OpenAI's Responses API, and a filter for Chat Completions, which has none."""

from whichtool.integrations._chat import ToolFilter
from whichtool.integrations._responses import ToolSearch

__all__ = ["ToolFilter", "ToolSearch"]
