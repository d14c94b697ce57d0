"""A Pydantic AI agent that searches for its tools. Needs the anthropic extra and its key."""

from office import QUESTIONS, TOOLS
from pydantic_ai import Agent

from whichtool.integrations.pydantic_ai import tool_search

agent = Agent("anthropic:claude-sonnet-5", tools=TOOLS, capabilities=[tool_search()])

history = []
for question in QUESTIONS:
    result = agent.run_sync(question, message_history=history)
    history = result.all_messages()
    print(result.output)
