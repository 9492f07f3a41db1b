"""Which kind of model the settings choose, and where it is."""

import re
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Literal
from urllib.parse import SplitResult, urlsplit

from pydantic import SecretStr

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


@dataclass(frozen=True)
class Endpoint:
    url: str
    key: str | None = field(repr=False)
    is_project: bool = False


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


def endpoint_of(settings: Settings) -> Endpoint:
    """Find the root of the model's API, whichever of its URLs was pasted, and the key that belongs to it."""
    provider = provider_of(settings)
    given: str | None = getattr(settings, ENDPOINT_SETTINGS[provider])
    if not given and not (provider == "openai" and settings.openai_api_key):
        raise _bad(provider, f"is not set, but AGENTCORE_PROVIDER is {provider}")
    url = _parse(provider, given or OPENAI_URL)
    origin, path = f"{url.scheme}://{url.netloc}", url.path.rstrip("/")
    if provider == "openai":
        path = re.sub(r"/(chat/completions|responses)$", "", path)
        return Endpoint(origin + path + (f"?{url.query}" if url.query else ""), _key(settings, "openai_api_key"))
    if url.scheme == "http" and not is_loopback(url.hostname or ""):
        raise _bad(provider, "starts with http://, which would send your key or token unencrypted")
    # Where both endpoints are set, the key is the Azure OpenAI resource's, and the project may be on another.
    owner = _parse("azure", settings.azure_openai_endpoint) if settings.azure_openai_endpoint else url
    key = _key(settings, "azure_openai_api_key") if _resource(owner) == _resource(url) else None
    if project := re.search(r"/api/projects/[^/]+", path, re.IGNORECASE):
        # A key belongs to the resource, and only Entra reaches a project.
        return Endpoint(f"{origin}{path[: project.start() if key else project.end()]}/openai/v1", key, not key)
    if provider == "foundry":
        raise _bad(provider, "names no project (a resource's own URL goes in AZURE_OPENAI_ENDPOINT)")
    path = re.sub(r"/(openai(/.*)?|models(/chat/completions)?)$", "", path, flags=re.IGNORECASE)
    return Endpoint(f"{origin}{path}/openai/v1", key)


def _key(settings: Settings, setting: str) -> str | None:
    secret: SecretStr | None = getattr(settings, setting)
    key = secret.get_secret_value().strip() if secret else ""
    if not (key.isascii() and key.isprintable()):
        raise ConfigError(
            f"{variables_of(setting)[0]} holds a line break or a character that no key has. Copy it again."
        )
    return key or None


def _resource(url: SplitResult) -> str:
    return re.sub(r"\.(openai|services\.ai|cognitiveservices)\.azure\.com(:443)?$", ".azure", url.netloc.lower())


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
