"""Real work through the real command and the reference servers."""

import subprocess

import pytest
from gateway_harness import (
    GENERATIONS,
    call,
    command_client,
    eventually,
    find,
    text,
    write_config,
)
from mcp import types

from benchmarks.gateway_servers import INSTALL, NODE_PROGRAMS, reference_servers

pytestmark = [
    pytest.mark.anyio,
    pytest.mark.heavy,
    pytest.mark.skipif(not NODE_PROGRAMS.exists(), reason=f"needs `{INSTALL}`"),
]


def git(repo, *args):
    return subprocess.run(["git", "-C", repo, *args], capture_output=True, text=True).stdout


async def decline(context, params):
    return types.ElicitResult(action="decline")


@pytest.mark.parametrize("mode", GENERATIONS)
async def test_read_edit_stage_and_commit(tmp_path, mode):
    config = write_config(tmp_path, reference_servers(tmp_path))
    repo, file = str(tmp_path / "repo"), tmp_path / "repo" / "notes.txt"
    file.write_text("Helo, world\n")

    async def do(query, name, **arguments):
        (tool,) = [each for each in (await find(client, query))["tools"] if each["name"] == name]
        result = await call(client, name, arguments, way=tool["callWith"])
        assert not result.is_error, text(result)
        return result

    async def all_are_up():
        return "note" not in await find(client, "time__get_current_time")

    async with command_client(
        "--config", config, mode=mode, elicitation_callback=decline
    ) as client:
        await eventually(all_are_up)
        read = await do("read the text of a file", "filesystem__read_text_file", path=str(file))
        assert read.structured_content == {"content": "Helo, world\n"}
        edits = [{"oldText": "Helo", "newText": "Hello"}]
        await do("edit a line in a file", "filesystem__edit_file", path=str(file), edits=edits)
        await do("stage a file in git", "git__git_add", repo_path=repo, files=["notes.txt"])
        await do("commit my changes", "git__git_commit", repo_path=repo, message="Mend a typo")
        assert git(repo, "show", "HEAD:notes.txt") == "Hello, world\n"
        assert git(repo, "log", "--format=%s") == "Mend a typo\n"

        refused = await call(client, "git_reset", {"repo_path": repo}, way="call_readonly_tool")
        assert "Use call_tool" in text(refused)
        assert "image" in [each.type for each in (await call(client, "get-tiny-image")).content]
        assert "declined" in text(await call(client, "trigger-elicitation-request"))
        steps = []

        async def note(progress, total, message):
            steps.append(progress)

        long = {"duration": 0.3, "steps": 3}
        await call(client, "trigger-long-running-operation", long, progress_callback=note)
        assert steps == [1, 2, 3]
        for resource in (await client.list_resources()).resources:
            assert (await client.read_resource(resource.uri)).contents
        assert (await client.read_resource("demo://resource/dynamic/text/3")).contents
        assert (await client.get_prompt("everything__simple-prompt")).messages
