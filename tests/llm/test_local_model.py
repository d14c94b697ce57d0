"""A real model behind `transformers serve`. It proves the protocol, not accuracy."""

import asyncio
import os
import socket
import subprocess
import sys
import time

import pytest

from whichtool import LLMError, Router, Tool
from whichtool.llm import OpenAIChat

pytestmark = pytest.mark.heavy

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TOOLS = [Tool("get_weather", "Get the forecast"), Tool("send_email", "Send an email")]
ASK = "Will it rain in Oslo?"


@pytest.fixture(scope="module")
def base_url(tmp_path_factory):
    for module in ("openai", "transformers", "torch", "accelerate", "fastapi", "uvicorn"):
        pytest.importorskip(module)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", MODEL]
    options = ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    settings = {
        "OMP_NUM_THREADS": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "HF_HUB_DISABLE_UPDATE_CHECK": "1",
    }
    log = tmp_path_factory.mktemp("serve") / "log"
    with log.open("w") as output:
        process = subprocess.Popen(
            command + options, stdout=output, stderr=output, env=os.environ | settings
        )
    try:
        ends = time.monotonic() + 300
        while not _listens(port):
            assert process.poll() is None and time.monotonic() < ends, log.read_text()
            time.sleep(0.5)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        process.kill()
        process.wait()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_a_real_model_is_asked_and_read(base_url):
    llm = OpenAIChat(MODEL, base_url, options={"max_tokens": 48})
    router = Router(TOOLS, llm=llm, strategy="llm", llm_deadline=240)
    decision = router.route(ASK)
    assert decision.llm.input_tokens > 100
    assert decision.llm.output_tokens > 0
    assert (decision.stage, decision.llm.error) == ("llm", None)
    assert {each.tool for each in decision.shortlist} <= set(TOOLS)
    assert asyncio.run(router.aroute(ASK)) == decision


def test_a_wrong_model_name_raises(base_url):
    router = Router(TOOLS, llm=OpenAIChat("no-such-model", base_url), strategy="llm")
    with pytest.raises(LLMError, match="no-such-model"):
        router.route(ASK)
