"""An MCP server on stdio that lists `search_tools` and `call_tool` in place of its tools."""

from fastmcp import FastMCP
from office import TOOLS

from whichtool.integrations.fastmcp import ToolSearch

server = FastMCP("Office", tools=TOOLS)
server.add_transform(ToolSearch())

if __name__ == "__main__":
    server.run(show_banner=False)
