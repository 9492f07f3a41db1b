"""Which kind of model the settings choose, and where it is."""

import re
from ipaddress import ip_address
from typing import Literal
from urllib.parse import SplitResult, urlsplit

from ..errors import ConfigError
from ..settings import Settings, variables_of

Provider = Literal["foundry", "azure", "openai", "embedded"]

OPENAI_URL = "https://api.openai.com/v1"
ENDPOINT_SETTINGS: dict[Provider, str] = {
    "foundry": "foundry_project_endpoint",
    "azure": "azure_openai_endpoint",
    "openai": "openai_base_url",
}
EXAMPLES: dict[Provider, str] = {
    "foundry": "https://NAME.services.ai.azure.com/api/projects/PROJECT",
    "azure": "https://NAME.openai.azure.com",
    "openai": "http://localhost:11434/v1",
}


def provider_of(settings: Settings) -> Provider:
    """Name the kind of model that the settings choose."""
    if settings.provider:
        return settings.provider
    given: list[Provider] = [kind for kind, setting in ENDPOINT_SETTINGS.items() if getattr(settings, setting)]
    if len(given) > 1:
        raise ConfigError(
            f"More than one model endpoint is set: {' and '.join(map(_variable, given))}. "
            f"Unset all but one, or set AGENTCORE_PROVIDER to {' or '.join(given)}."
        )
    if given:
        return given[0]
    # Many shells hold a key for some other program, so a key alone must not send conversations out.
    return "openai" if settings.openai_api_key and settings.model else "embedded"


def base_url_of(settings: Settings) -> str:
    """Return the root of the model's API, whichever of its URLs was pasted."""
    provider = provider_of(settings)
    given: str | None = getattr(settings, ENDPOINT_SETTINGS[provider])
    if not given:
        if provider == "openai" and settings.openai_api_key:
            return OPENAI_URL
        raise _bad(provider, f"is not set, but AGENTCORE_PROVIDER is {provider}")
    url = _parse(provider, given)
    origin, path = f"{url.scheme}://{url.netloc}", url.path.rstrip("/")
    if provider == "openai":
        path = re.sub(r"/(chat/completions|responses)$", "", path)
        return origin + path + (f"?{url.query}" if url.query else "")
    if url.scheme == "http" and not is_loopback(url.hostname or ""):
        raise _bad(provider, "starts with http://, which would send your key or token unencrypted")
    project = re.search(r"/api/projects/[^/]+", path, re.IGNORECASE)
    if not project:
        if provider == "foundry":
            raise _bad(provider, "names no project (a resource's own URL goes in AZURE_OPENAI_ENDPOINT)")
        return origin + re.sub(r"/(openai(/.*)?|models(/chat/completions)?)$", "", path, flags=re.I) + "/openai/v1"
    # A key belongs to the resource, and only Entra reaches a project.
    return origin + path[: project.start() if settings.azure_openai_api_key else project.end()] + "/openai/v1"


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _parse(provider: Provider, given: str) -> SplitResult:
    try:
        url = urlsplit(given.strip("\"'"))
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0 and not re.search(r"[\s<>{}]", given)
    except ValueError:
        raise _bad(provider, "is not a valid URL") from None
    if not valid:
        raise _bad(provider, "is not a full URL")
    if url.username is not None:
        raise _bad(provider, "holds a user name or password; a key has a variable of its own")
    return url


def _variable(provider: Provider) -> str:
    first, *others = variables_of(ENDPOINT_SETTINGS[provider])
    return first + "".join(f" (or {other})" for other in others)


def _bad(provider: Provider, problem: str) -> ConfigError:
    return ConfigError(f"{_variable(provider)} {problem}. Give a URL like {EXAMPLES[provider]}.")
