import subprocess
import sys

import pytest
from doc_blocks import ROOT, blocks

from whichtool import InputError, Router, load_examples


@pytest.mark.heavy
def test_the_documented_command_tunes_and_the_result_needs_no_torch(tmp_path):
    pytest.importorskip("sentence_transformers")
    [command] = [code for code in blocks("docs/learning.md", "sh") if "--tune-encoder" in code]
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    command = command.replace("whichtool", f"{sys.executable} -m whichtool", 1)
    done = subprocess.run(["sh", "-ec", command], cwd=tmp_path, capture_output=True, text=True)
    assert "Tuned the encoder on" in done.stdout, done.stderr

    code = (
        "import sys, whichtool; router = whichtool.Router.load('tuned-router')\n"
        "print(router.rank('will it snow in Bergen')[0].name, 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).split() == [
        b"get_weather",
        b"False",
    ]


@pytest.mark.heavy
def test_what_the_encoder_was_tuned_on_never_calibrates_it(router, tmp_path):
    pytest.importorskip("sentence_transformers")
    examples = load_examples(ROOT / "examples" / "requests.jsonl")
    tuning = router.learn(examples, tune_encoder=True).tuning
    router.save(tmp_path)
    loaded = Router.load(tmp_path)
    assert loaded.calibrate(examples).examples == (tuning.held_out if tuning.adopted else 212)


def test_a_function_cannot_be_tuned(example_tools, examples):
    router = Router(example_tools, encoder=lambda texts: [[len(text), 1.0] for text in texts])
    with pytest.raises(InputError, match="not a function"):
        router.learn(examples, tune_encoder=True)
