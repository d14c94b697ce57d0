import json
import shutil
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner
from doc_blocks import ROOT, blocks

from whichtool._cli import main

pytest.importorskip("fastapi")

COFFEE = {"request": "Brew me a cup of coffee"}


def test_a_swap_under_load_fails_no_request_and_sigterm_finishes_the_last(serve_command, catalog):
    process, client = serve_command("--tools", catalog, WHICHTOOL_TOKEN="sesame")
    assert client.post("/v1/route", json=COFFEE).status_code == 401
    assert [client.get(path).status_code for path in ("/ready", "/metrics")] == [200, 401]
    client.headers["authorization"] = "Bearer sesame"

    def ask_until_swapped(_):
        deadline = time.monotonic() + 60
        while "brew_coffee" not in client.post("/v1/route", json=COFFEE).raise_for_status().text:
            assert time.monotonic() < deadline

    with ThreadPoolExecutor(4) as threads:
        callers = threads.map(ask_until_swapped, range(4))
        with catalog.open("a") as file:
            file.write("\n- name: brew_coffee\n  description: Brew a cup of coffee.\n")
        list(callers)

    body = json.dumps(COFFEE)
    with socket.create_connection((client.base_url.host, client.base_url.port), 30) as connection:
        connection.sendall(
            "POST /v1/route HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer sesame\r\n"
            f"expect: 100-continue\r\ncontent-length: {len(body)}\r\n\r\n".encode()
        )
        assert b"100 Continue" in connection.recv(100)  # the request is now in hand
        process.terminate()
        time.sleep(0.4)
        connection.sendall(body.encode())
        assert b"brew_coffee" in connection.makefile("rb").read()
    assert process.wait(30) == 0


def test_what_stops_it_starting_is_one_message(catalog):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, cause in [
            (["--host", "0.0.0.0"], "WHICHTOOL_TOKEN"),
            (["--port", str(taken.getsockname()[1])], "Change --port"),
            (["--tools", "absent.yaml"], "absent.yaml"),
        ]:
            result = CliRunner().invoke(main, ["serve", "--tools", str(catalog), *arguments])
            assert result.exit_code == 2
            assert cause in result.stderr


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_commands_in_the_docs_work(serve_command, monkeypatch):
    monkeypatch.chdir(ROOT)
    start, curl = blocks("docs/service.md", "sh")
    _, client = serve_command(*start.removeprefix("whichtool serve").split())
    curl = curl.replace("8000", str(client.base_url.port)).replace("curl", "curl -s --noproxy '*'")
    answer = json.loads(subprocess.check_output(curl, shell=True))
    shown = json.loads(blocks("docs/service.md", "json")[0])
    assert (answer.keys(), answer["tool"]) == (shown.keys(), shown["tool"])
