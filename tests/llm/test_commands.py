import json
import shlex

import pytest
from click.testing import CliRunner
from doc_blocks import ROOT, blocks

from whichtool._cli import main

ASK = "What's the weather in Oslo?"


def route(*options):
    tools = str(ROOT / "examples" / "tools.yaml")
    return CliRunner().invoke(main, ["route", "--tools", tools, *options, ASK])


@pytest.mark.parametrize(
    ("name", "given", "model", "path"),
    [
        ("openai:small", "/v1", "small", "/v1/chat/completions"),
        ("qwen3:8b", "/v1", "qwen3:8b", "/v1/chat/completions"),
        ("azure:mine", "/", "mine", "/openai/v1/chat/completions"),
        ("anthropic:small", "", "small", "/v1/messages"),
    ],
)
def test_each_provider(server, name, given, model, path):
    pytest.importorskip("anthropic" if "anthropic" in name else "openai")
    server.replies = ["get_time"]
    done = route("--llm", name, "--llm-base-url", server.url + given, "--strategy", "llm", "--json")
    decision = json.loads(done.stdout)
    assert (decision["tool"], decision["llm"]["input_tokens"]) == ("get_time", 120)
    assert (server.requests[0].path, server.requests[0].body["model"]) == (path, model)


def test_a_prompt_needs_no_key(router):
    done = route("--prompt", "--llm", "openai:small", "--strategy", "llm")
    assert done.stdout == router.with_strategy("llm").prompt(ASK) + "\n"


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--llm", "small"], "openai:MODEL"),
        (["--llm", "azure:mine"], "AZURE_OPENAI_ENDPOINT"),
        (["--strategy", "cascade"], "--llm"),
        (["--always-ask"], "--llm"),
        (["--llm-deadline", "0"], "seconds"),
    ],
)
def test_bad_options(options, said):
    done = route(*options)
    assert done.exit_code == 2
    assert said in done.stderr


def test_the_examples_that_need_a_server(server, monkeypatch):
    pytest.importorskip("openai")
    pytest.importorskip("anthropic")
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    namespace = {}
    for code in blocks("docs/llm.md", "python"):
        exec(code.replace("http://localhost:11434", server.url), namespace)
    for name in ("hosted", "claude", "local"):
        router = namespace["Router"](namespace["tools"], llm=namespace[name], strategy="llm")
        assert router.route(ASK).stage == "llm"
    for code in blocks("docs/llm.md", "sh"):
        command = code.replace("http://localhost:11434", server.url).replace("\\\n", "")
        assert CliRunner().invoke(main, shlex.split(command)[1:]).exit_code == 0
    assert server.requests[-1].body["model"] == "qwen3:8b"
