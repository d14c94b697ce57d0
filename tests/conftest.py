import os

import pytest
from doc_blocks import ROOT

from whichtool import Router, load_tools

# Tests keep their encodings apart from the user's, and between runs.
os.environ["WHICHTOOL_CACHE"] = str(ROOT / ".test_cache")


@pytest.fixture(scope="session")
def example_tools():
    return load_tools(ROOT / "examples" / "tools.yaml")


@pytest.fixture
def router(example_tools):
    return Router(example_tools)
