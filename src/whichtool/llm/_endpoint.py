"""Where a model is served, and which key may go there."""

import os
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from whichtool._errors import LLMError

ANY_SERVER = "WHICHTOOL_LLM_API_KEY"
_NO_KEY = "no-key"  # the SDKs insist on one, and local servers ignore it
_VARIABLE_BY_HOST = {
    "api.openai.com": "OPENAI_API_KEY",
    "api.anthropic.com": "ANTHROPIC_API_KEY",
    "generativelanguage.googleapis.com": "GEMINI_API_KEY",
    "openai.azure.com": "AZURE_OPENAI_API_KEY",
}


@dataclass(frozen=True)
class Endpoint:
    """A provider's key in the environment goes to that provider, not to any URL that is given."""

    base_url: str | None = field(repr=False)
    key: str | None = field(repr=False)  # None leaves it to the SDK, which knows other ways in
    key_variable: str
    withheld: tuple[str, ...]  # headers that the SDK would add from the environment

    def client_arguments(self, omit: object) -> dict[str, Any]:
        """For an SDK's client. `omit` is that SDK's mark for a header to leave out."""
        headers = dict.fromkeys(self.withheld, omit)
        if headers:
            headers["Authorization"] = f"Bearer {self.key}"
        return {"base_url": self.base_url, "api_key": self.key, "default_headers": headers}


def find_endpoint(sdk: str, base_url: str | None, api_key: str | None) -> Endpoint:
    """`sdk` is what the SDK's environment variables begin with."""
    own_variable, own_url = f"{sdk}_API_KEY", os.environ.get(f"{sdk}_BASE_URL")
    url = base_url or own_url or None
    variable = _variable_for(origin(base_url)) if base_url else own_variable
    if url and own_url and origin(url) == origin(own_url):
        variable = own_variable
    key = api_key or os.environ.get(variable) or (base_url and os.environ.get(ANY_SERVER))
    if variable == own_variable:
        keyless = url and not _variable_for(origin(url)).startswith(sdk)
        has_token = f"{sdk}_AUTH_TOKEN" in os.environ
        return Endpoint(url, _checked(key or (keyless and not has_token and _NO_KEY)), variable, ())
    custom = re.findall(r"^\s*([^:\s]+)\s*:", os.environ.get(f"{sdk}_CUSTOM_HEADERS", ""), re.M)
    others = [name for name in custom if name.lower() != "authorization"]
    withheld = ("OpenAI-Organization", "OpenAI-Project", *others)
    return Endpoint(url, _checked(key or _NO_KEY), variable, withheld)


def origin(url: str) -> str:
    """Scheme, host and port: the parts of a URL that hold no secret."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}"
    except (ValueError, AttributeError):
        pass
    raise LLMError("The LLM's base URL must be a whole one, such as http://localhost:11434/v1.")


def _variable_for(server: str) -> str:
    for host, variable in _VARIABLE_BY_HOST.items():
        if server.startswith("https://") and server.endswith((f"//{host}", f".{host}")):
            return variable
    return ANY_SERVER


def _checked(key: object) -> str | None:
    if not key:
        return None
    if not isinstance(key, str) or not re.fullmatch(r"[ -~]+", key.strip()):
        raise LLMError("The LLM's key must be one line of ASCII text. Copy it again.")
    return key.strip()
