"""Configs for the reference MCP servers, on a scratch folder."""

import subprocess
import sys
from pathlib import Path
from typing import Any

NODE_PROGRAMS = Path(__file__).parents[1] / "tests" / "gateway" / "node_modules" / ".bin"
INSTALL = "npm install --prefix tests/gateway --no-package-lock --ignore-scripts"


def reference_servers(folder: Path) -> dict[str, dict[str, Any]]:
    """Six servers. The files and the repository that they work on are in `folder / "repo"`."""
    repo = folder / "repo"
    subprocess.run(["git", "init", "--quiet", str(repo)], check=True)

    def node(program: str, *args: str, **env: str) -> dict[str, Any]:
        return {"command": str(NODE_PROGRAMS / program), "args": list(args), "env": env}

    def python(module: str) -> dict[str, Any]:
        return {"command": sys.executable, "args": ["-m", module]}

    return {
        "filesystem": node("mcp-server-filesystem", str(repo)),
        "memory": node("mcp-server-memory", MEMORY_FILE_PATH=str(folder / "memory.json")),
        "everything": node("mcp-server-everything"),
        "playwright": node("playwright-mcp"),
        "git": python("mcp_server_git"),
        "time": python("mcp_server_time"),
    }
