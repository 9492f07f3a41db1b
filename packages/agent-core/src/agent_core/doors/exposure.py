"""Where the server may be reached from. One that asks nobody who they are serves only its own machine."""

from urllib.parse import urlsplit

from starlette.requests import Request

from ..errors import ConfigError
from ..models.endpoints import is_loopback
from ..registry import AgentRegistry
from ..settings import Settings
from .callers import is_open
from .refusals import Refusal

_SET_CALLERS = "Set AGENTCORE_API_KEYS to user:key pairs, or AGENTCORE_ENTRA_TENANT and AGENTCORE_ENTRA_AUDIENCE."
_PROXY_HEADERS = {b"forwarded", b"x-forwarded-for", b"x-forwarded-host", b"x-real-ip"}


def listening_host(settings: Settings) -> str:
    return settings.host or ("0.0.0.0" if settings.foundry_hosting_environment else "127.0.0.1")


def check_exposure(settings: Settings) -> None:
    """Refuse to start where conversations would be open to anyone, or lost."""
    if is_open(settings):
        for host in (listening_host(settings), _host_of(settings.public_url or "//localhost")):
            if not is_loopback(host):
                raise ConfigError(f"Anyone who can reach {host} could use the assistant. {_SET_CALLERS}")
    store = settings.store.lower()
    lasts = store.startswith("https://") or (store.startswith("http://") and is_loopback(_host_of(store)))
    if settings.foundry_hosting_environment and not lasts:
        raise ConfigError(
            "Foundry gives each session a sandbox of its own, so conversations and approvals in a local store would "
            "be lost. Set AGENTCORE_STORE to a Cosmos DB account's https URL."
        )


def check_agents(settings: Settings, registry: AgentRegistry) -> None:
    if not settings.require_agents:
        return
    problems = [str(problem) for problem in registry.problems] + [
        f"Specialist {specialist.name!r}: the URL of {agent.label} must be HTTPS, unless it is on this machine."
        for specialist in registry
        for agent in specialist.remote_agents
        if urlsplit(agent.url).scheme != "https" and not is_loopback(_host_of(agent.url))
    ]
    if problems:
        raise ConfigError("\n".join(["Not starting, since require_agents is set.", *problems]))


def check_source(request: Request, settings: Settings) -> None:
    """Check each request too: another program may be serving the app, at an address that no setting names."""
    host = request.headers.get("host", "")
    if is_open(settings):
        # A host that names no peer, such as Azure Functions, is not known to be local.
        near = request.client is not None and is_loopback(request.client.host)
        if not near or any(name in _PROXY_HEADERS for name, _ in request.scope["headers"]):
            raise Refusal("forbidden", f"With no keys, the server answers only its own machine. {_SET_CALLERS}")
        if not is_loopback(_host_of(f"//{host}")):
            raise Refusal("forbidden", f"With no keys, the server answers only as localhost. {_SET_CALLERS}")
    if origin := request.headers.get("origin", "").lower():
        ours = (host.lower(), urlsplit(settings.public_url or "").netloc.lower())
        if (origin.partition("://")[2] or origin) not in ours and origin not in allowed_origins(settings):
            raise Refusal(
                "forbidden", "Pages of another site may call this server only if in AGENTCORE_ALLOWED_ORIGINS."
            )


def allowed_origins(settings: Settings) -> list[str]:
    return [origin.lower().rstrip("/") for origin in settings.allowed_origins]


def _host_of(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""
