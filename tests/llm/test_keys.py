import pytest

from whichtool import LLMError, Router
from whichtool.llm import AnthropicMessages, OpenAIChat
from whichtool.llm._endpoint import find_endpoint

PROVIDERS = {"openai": OpenAIChat, "anthropic": AnthropicMessages}


@pytest.fixture
def headers_sent(server, unsure):
    def send(llm):
        unsure(llm, always_ask=True).route("What's the weather in Oslo?")
        return str(server.requests[-1].headers)

    return send


def test_nothing_from_the_environment_goes_to_another_server(
    sdk, connect, headers_sent, monkeypatch
):
    for name in ("API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"{sdk.upper()}_{name}", "private")
    monkeypatch.setenv(f"{sdk.upper()}_CUSTOM_HEADERS", "X-Team: private\nauthorization: private")
    assert "private" not in headers_sent(connect())
    monkeypatch.setenv("WHICHTOOL_LLM_API_KEY", "meant-for-it")
    assert "meant-for-it" in headers_sent(connect())


def test_a_key_goes_to_the_url_that_is_set_beside_it(sdk, server, headers_sent, monkeypatch):
    monkeypatch.setenv(f"{sdk.upper()}_BASE_URL", server.url)
    assert "no-key" in headers_sent(PROVIDERS[sdk]("small"))
    monkeypatch.setenv(f"{sdk.upper()}_API_KEY", "paired")
    assert "paired" in headers_sent(PROVIDERS[sdk]("small"))
    assert "paired" in headers_sent(PROVIDERS[sdk]("small", server.url))


@pytest.mark.parametrize(
    ("url", "key"),
    [
        (None, "OPENAI"),
        ("https://eu.api.openai.com/v1", "OPENAI"),
        ("https://generativelanguage.googleapis.com/v1beta/openai/", "GEMINI"),
        ("https://mine.openai.azure.com/openai/v1/", "AZURE_OPENAI"),
        ("http://api.openai.com/v1", "no-key"),
        ("https://api.openai.com.example/v1", "no-key"),
        ("https://api.openai.com@host.example/v1", "no-key"),
    ],
)
def test_each_host_gets_its_own_key(monkeypatch, url, key):
    """Only the choice is looked at: no client is made."""
    for name in ("OPENAI", "GEMINI", "AZURE_OPENAI"):
        monkeypatch.setenv(f"{name}_API_KEY", name)
    assert find_endpoint("OPENAI", url, None).key == key


def test_a_missing_key_names_its_variable(sdk):
    with pytest.raises(LLMError, match=f"Set {sdk.upper()}_API_KEY"):
        PROVIDERS[sdk]("small")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"model": ""}, "model's name"),
        ({"model": "m", "base_url": "localhost:11434"}, "base URL"),
        ({"model": "m", "base_url": "http://user:secret@localhost:port"}, "base URL"),
        ({"model": "m", "api_key": "secret\nmore"}, "one line"),
    ],
)
def test_bad_arguments(sdk, arguments, said):
    with pytest.raises(LLMError, match=said) as raised:
        PROVIDERS[sdk](**arguments)
    assert "secret" not in str(raised.value)


def test_a_saved_router_holds_no_key_and_takes_an_llm_again(connect, unsure, tmp_path):
    folder = tmp_path / "saved"
    unsure(connect(api_key="hunter2-0123456789")).save(folder)
    assert not any(b"hunter2" in path.read_bytes() for path in folder.rglob("*") if path.is_file())
    assert Router.load(folder, llm=connect()).route("What's the weather in Oslo?").stage == "llm"
