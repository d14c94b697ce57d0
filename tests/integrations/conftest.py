import runpy

import pytest
from doc_blocks import ROOT, blocks
from integrations.scripted_model import ScriptedModel

AGENTS = ROOT / "examples" / "agents"


@pytest.fixture
def scripted(monkeypatch):
    """Starts a model. The SDKs' clients that are made afterwards talk to it."""
    models = []

    def start(*script):
        models.append(model := ScriptedModel(script))
        monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url)
        for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE"):
            monkeypatch.setenv(name, f"{model.url}/v1")
        return model

    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, "none")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    yield start
    for model in models:
        model.shutdown()
        model.server_close()
    assert not any(model.script for model in models), "the agent stopped before the script's end"


@pytest.fixture(scope="session")
def office():
    """The example agents' tools, as plain functions by name."""
    return {tool.__name__: tool for tool in runpy.run_path(str(AGENTS / "office.py"))["TOOLS"]}


@pytest.fixture
def run_example(monkeypatch, capsys):
    """Runs an example agent, and gives the lines that it printed."""

    def run(name):
        monkeypatch.syspath_prepend(AGENTS)
        runpy.run_path(str(AGENTS / name), run_name="__main__")
        return capsys.readouterr().out.splitlines()

    return run


@pytest.fixture
def run_docs():
    """Runs the one block of the manual that holds `marker`, and gives its variables."""

    def run(marker, **variables):
        [code] = [code for code in blocks("docs/integrations.md", "python") if marker in code]
        exec(code, variables)
        return variables

    return run
