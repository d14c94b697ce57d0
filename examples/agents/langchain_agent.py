"""A LangChain agent that searches for its tools. Needs langchain-anthropic and its key."""

from langchain.agents import create_agent
from office import QUESTIONS, TOOLS

from whichtool.integrations.langchain import ToolSearch

agent = create_agent("anthropic:claude-sonnet-5", TOOLS, middleware=[ToolSearch()])

messages = []
for question in QUESTIONS:
    messages = agent.invoke({"messages": [*messages, ("user", question)]})["messages"]
    print(messages[-1].text)
