import pytest
from click.testing import CliRunner
from doc_blocks import ROOT

from whichtool import Example, Router, Tool, evaluate, load_examples
from whichtool._cli import main


@pytest.fixture(scope="session")
def examples():
    return load_examples(ROOT / "examples" / "requests.jsonl")


@pytest.fixture(scope="session")
def report(example_tools, examples):
    return evaluate(Router(example_tools), examples)


@pytest.fixture(scope="session")
def markup():
    return '"><img src=x onerror=alert(1)></td></title><script>alert(2)</script>{{ 7 * 7 }}\x1b[2J'


@pytest.fixture(scope="session")
def marked_up_report(markup):
    """Markup in every text that a report shows."""
    tools = [Tool(f"weather{markup}", "Get the forecast"), Tool(f"mail{markup}", "Send an email")]
    wrong = Example(f"the weather forecast {markup}", tools[1], split=markup, place=markup)
    return evaluate(Router(tools), [wrong, Example("hello", split="test")])


@pytest.fixture
def run():
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
