"""LLMs that settle the requests a router is unsure of: values for `Router(llm=)`."""

from whichtool.llm._anthropic import AnthropicMessages
from whichtool.llm._openai import OpenAIChat

__all__ = ["AnthropicMessages", "OpenAIChat"]
