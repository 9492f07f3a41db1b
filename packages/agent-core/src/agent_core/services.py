"""The MCP servers and remote agents that a specialist declares. Nothing here connects."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self, cast
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from .errors import ConfigError
from .settings import variable

FOUNDRY_SCOPE = "https://ai.azure.com/.default"

_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
_FILLED = ("url", "api_key", "headers", "entra_scope", "command", "args", "env")


class Service(BaseModel):
    """Its address and secrets may hold `${NAME}` or `${NAME:-default}`."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", hide_input_in_errors=True, coerce_numbers_to_str=True, defer_build=True
    )
    noun: ClassVar[str]

    name: str
    url: str = Field(default="", repr=False)
    api_key: str = Field(default="", repr=False)
    """Sent as a bearer token."""
    headers: Mapping[str, str] = Field(default_factory=dict[str, str], repr=False)
    entra_scope: str = ""
    """Send an Entra token for this scope, such as `api://APP-ID/.default`."""
    timeout_seconds: float = Field(default=60, gt=0)
    """The longest wait for a tool's result, or for the next part of an agent's reply."""

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        # Two underscores join this name to a tool's, so it may not hold them itself.
        if len(name) > 53 or not re.fullmatch(r"[A-Za-z0-9-]+(_[A-Za-z0-9-]+)*", name):
            raise ValueError("a name is up to 53 letters, digits, '-' or single '_' between them")
        return name

    @property
    def label(self) -> str:
        return f"{self.noun} {self.name!r}"

    @property
    def variables(self) -> list[str]:
        """Name the variables that it needs: those with no default."""
        names: list[str] = []
        self._filled(lambda found: names.append(found[1]) or "" if found[2] is None else "")
        return list(dict.fromkeys(names))

    def resolved(self, look_up: Callable[[str], str | None] = variable) -> Self:
        """Return a copy with its variables filled in, or raise `ConfigError`."""
        if missing := [name for name in self.variables if not look_up(name)]:
            raise ConfigError(f"{self.label} needs {' and '.join(missing)}. Set it in the environment or in .env.")
        filled = self._filled(lambda found: (look_up(found[1]) or found[2]).strip())
        if fault := filled._fault():
            raise ConfigError(f"{self.label} {fault}")
        return filled

    def _filled(self, replace: Callable[[re.Match[str]], str]) -> Self:
        def fill(value: Any) -> Any:
            if isinstance(value, str):
                return _VARIABLE.sub(replace, value)
            if isinstance(value, Mapping):
                return {key: fill(item) for key, item in cast(Mapping[str, str], value).items()}
            return [fill(item) for item in value]

        return self.model_copy(update={name: fill(value) for name, value in self if name in _FILLED})

    def _fault(self) -> str | None:
        try:
            parts = urlsplit(self.url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid or re.search(r"[\x00-\x20]", self.url):
            return "needs a URL such as https://host/path. A variable in it is written ${NAME}."
        if self.api_key and self.entra_scope:
            return "has both api_key and entra_scope. Keep one."
        for name, value in {**self.headers, "api_key": self.api_key}.items():
            if not (re.fullmatch(r"[\w-]+", name, re.ASCII) and value.isascii() and value.isprintable()):
                return f"cannot send {name!r}: a header is one line of ASCII."
        return None


class McpServer(Service):
    """An MCP server whose tools a specialist may call: at a `url`, or a `command` that speaks over stdio."""

    noun = "MCP server"

    command: str = ""
    """Started in the project's folder."""
    args: Sequence[str] = Field(default=(), repr=False)
    env: Mapping[str, str] = Field(default_factory=dict[str, str], repr=False)
    """The command gets these, and of our own variables only basics such as PATH and HOME."""
    allowed_tools: Sequence[str] | None = None
    """The only tools to offer, by the server's names. Default: all."""
    approval: bool | Sequence[str] = ()
    """Tools that need approval, beside those that the server marks destructive. True means all, and False none."""

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if bool(self.url) == bool(self.command):
            raise ValueError("an MCP server has either a url or a command")
        if (self.args or self.env) if self.url else (self.headers or self.api_key or self.entra_scope):
            raise ValueError("args and env go with a command; headers, api_key and entra_scope go with a url")
        return self

    def _fault(self) -> str | None:
        return None if self.command else super()._fault()


class RemoteAgent(Service):
    """An agent that speaks A2A. `url` is its address, or that of its card."""

    noun = "remote agent"

    name: str = ""
    """As a tool: the tool's name."""
    description: str = ""
    """As a tool: what the model is told of it. Default: what its card says."""
    skill: str | None = None
    """The id of a skill that its card must list."""
    allowed_hosts: Sequence[str] = ()
    """Hosts that its card may name, beside that of `url`; `*` is a wildcard."""
    private_card: bool = False
    """Send the credentials to `url` for the card too, and so before the card is checked."""


class FoundryAgent(Service):
    """An agent in the Foundry project, reached with our own identity."""

    noun = "Foundry agent"

    timeout_seconds: float = Field(default=300, gt=0)

    def __init__(self, name: str, **fields: Any) -> None:
        super().__init__(name=name, **fields)

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,63}", name):
            raise ValueError("an agent's name is up to 63 letters, digits, '-' or '_'")
        return name

    @model_validator(mode="after")
    def _check_identity(self) -> Self:
        if self.api_key or self.headers or self.entra_scope:
            raise ValueError("a Foundry agent is reached with our own identity, and takes no key, headers or scope")
        return self

    @property
    def is_ours(self) -> bool:
        """Only one of our own specialists is given by the URL of its endpoint."""
        return bool(self.url)

    def _fault(self) -> str | None:
        return super()._fault() if self.url else None


def declared_tool(listed: Any) -> Any:
    """Read the short forms: `mcp:<name>:<url>`, and in YAML a mapping under `mcp` or `remote`."""
    if isinstance(listed, FoundryAgent):
        raise ValueError("a FoundryAgent is no tool. Give it as `remote`")
    if isinstance(listed, str) and listed.lower().startswith("mcp:"):
        name, _, url = (part.strip() for part in listed[4:].partition(":"))
        if not url or url.startswith("//"):
            raise ValueError("an MCP server is written mcp:<name>:<url>")
        return McpServer(name=name, url=url)
    match listed:
        case {"mcp": fields} if len(listed) == 1:
            return McpServer.model_validate(fields)
        case {"remote": fields} if len(listed) == 1:
            return RemoteAgent.model_validate(fields)
        case _:
            return listed
