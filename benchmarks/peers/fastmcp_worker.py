"""FastMCP's BM25 search, called on the server object: no client or transport is timed."""

import asyncio

from fastmcp import FastMCP
from fastmcp.server.transforms.search import BM25SearchTransform
from fastmcp.tools import Tool

from benchmarks.peers.protocol import Definition, K, Search, description, serve

run = asyncio.Runner().run


def index(tools: list[Definition]) -> Search:
    server = FastMCP("catalog")
    for tool in tools:
        server.add_tool(
            Tool(name=tool["name"], description=description(tool), parameters=tool["inputSchema"])
        )
    server.add_transform(BM25SearchTransform(max_results=K))

    def search(request):
        result = run(server.call_tool("search_tools", {"query": request}))
        return [(hit["name"], None) for hit in result.structured_content["result"]]

    return search


serve(index)
