"""Where the server listens, and who may call it."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr

from .fields import CommaList, Group, Named

DoorName = Literal["responses", "chat", "a2a", "mcp", "web"]


def _words(value: object) -> object:
    return value.lower().replace(",", " ").split() if isinstance(value, str) else value


def _url(value: str) -> str:
    if not re.fullmatch(r"https?://[^/?#@\s]+[^?#\s]*", value, re.IGNORECASE):
        raise ValueError("must be a URL such as https://assistant.example.com")
    return value.rstrip("/")


Url = Annotated[str, AfterValidator(_url)]


class ServingSettings(Group):
    host: str | None = None
    """The address to listen on. Default: 127.0.0.1, and 0.0.0.0 on Foundry."""
    port: Annotated[int, Named("AGENTCORE_PORT PORT")] = Field(default=8088, ge=0, le=65535)
    """The port to listen on. With 0, a free one."""
    foundry_session_id: Annotated[str | None, Named("FOUNDRY_AGENT_SESSION_ID")] = None
    """Set by Foundry inside a hosted agent. A client that sends it back reaches the same sandbox."""
    doors: Annotated[tuple[DoorName, ...], BeforeValidator(_words)] = ("responses", "chat", "a2a", "mcp", "web")
    """Which doors are served."""
    routes: CommaList = ()
    """The project's own routes, each as `module:attribute`."""
    require_agents: bool = False
    """Refuse to start if a specialist was set aside, or has a remote agent's URL that could never be used."""
    public_url: Url | None = None
    """Where callers reach the server, for agent cards. Default: the address that each request names."""
    assistant_name: str = Field(default="Assistant", min_length=1)
    """What agent cards, the MCP server and the web chat call the assistant."""
    assistant_description: str = "Answers your questions, by passing each to the right specialist."
    """What they say that it does."""
    web_modes: CommaList = ()
    """The modes that the web chat offers, each as `name` or `name:label`. Default: all."""

    api_keys: SecretStr | None = None
    """`user:key` pairs, with commas. A user may have several keys."""
    api_key_header: str = Field(default="api-key", pattern=r"^[A-Za-z0-9_-]+$")
    """A header that may carry the key, in place of `Authorization: Bearer`."""
    entra_tenant: str | None = None
    """Accept Entra access tokens from the tenant with this id."""
    entra_audience: CommaList = ()
    """Whom those tokens must be for: the application's client id, its `api://` URI, or both."""
    entra_authority: Url = "https://login.microsoftonline.com"
    """Where Entra is, for a national cloud."""
    allowed_origins: CommaList = ()
    """Other sites whose pages may call the server, such as `https://portal.example.com`."""

    max_body_bytes: int = Field(default=32_000_000, gt=0)
    """The size of a request's body."""
    max_body_depth: int = Field(default=64, gt=0, le=200)
    """How deeply a request's JSON may nest."""
    requests_per_minute: int = Field(default=6000, gt=0)
    """Requests from one caller, on one replica."""
    max_caller_turns: int = Field(default=256, gt=0)
    """One caller's turns in flight, on one replica."""
    max_server_turns: int = Field(default=1024, gt=0)
    """Everyone's turns in flight, on one replica."""
    drain_seconds: float = Field(default=25, ge=0)
    """How long running turns get to finish once the server is told to stop."""
