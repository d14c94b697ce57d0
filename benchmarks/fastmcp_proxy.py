"""FastMCP's proxy with its BM25 search, one mounted proxy a server. Needs its own environment."""

import json
import sys
from pathlib import Path

from fastmcp import FastMCP
from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy
from fastmcp.server.transforms.search import BM25SearchTransform

proxy = FastMCP("proxy")
for name, entry in json.loads(Path(sys.argv[1]).read_text())["mcpServers"].items():
    transport = StdioTransport(entry["command"], entry["args"], entry.get("env"), keep_alive=True)
    # By default it speaks to servers as its client speaks to it, which the Node servers may not.
    proxy.mount(create_proxy(transport, mode="auto"), namespace=name)
proxy.add_transform(BM25SearchTransform())
proxy.run(show_banner=False)
