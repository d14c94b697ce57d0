import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from doc_blocks import ROOT, all_blocks

PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    namespace = {"__name__": "example"}
    for tested_in, language, code in all_blocks(page):
        if tested_in:
            assert (ROOT / tested_in).exists()
        elif language == "python":
            exec(compile(code, page, "exec"), namespace)
        elif language == "sh":
            subprocess.run(["sh", "-ec", code], check=True, stdin=subprocess.DEVNULL)
