"""docs/gateway.md, step by step: set up, use, list, learn, and search with what was learned."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from doc_blocks import blocks
from gateway_harness import command_client, eventually, find, names, value

pytestmark = [pytest.mark.anyio, pytest.mark.heavy]
JARGON = ["ping the cuckoo", "cuckoo check please", "what says the cuckoo?", "cuckoo now"]


async def test_the_whole_loop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    servers, in_client, _ = blocks("docs/gateway.md", "json")
    (tmp_path / "servers.json").write_text(servers)
    _, *options = json.loads(in_client)["mcpServers"]["whichtool"]["args"]

    async def all_are_up():
        return "note" not in await find(client, "time__get_current_time")

    async with command_client(*options, "--log-usage", "usage.jsonl") as client:
        for query in JARGON:
            await find(client, query)
            await value(client, "get_current_time", {"timezone": "UTC"})
        assert (await find(client, "ask the cuckoo"))["status"] != "selected"
    for script in blocks("docs/gateway.md", "sh"):
        subprocess.run(["sh", "-ec", script], check=True)  # noqa: ASYNC221

    async with command_client(*options, "--router", "router", "--deny", "git_log") as client:
        await eventually(all_are_up)
        assert names(await find(client, "ask the cuckoo"))[0] == "time__get_current_time"
        assert names(await find(client, "show the working tree status"))[0] == "git__git_status"
        assert "git__git_log" not in names(await find(client, "show the commit logs"))
