"""What a specialist declares about itself."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ImportString,
    StringConstraints,
    ValidationError,
    field_validator,
    model_validator,
)

from .errors import ConfigError
from .services import RemoteAgent, Service, declared_tool
from .settings import describe_invalid

TRIAGE = "triage"
HANDOFF_PREFIX = "handoff_to_"
FIND_AGENTS = "find_agents"


def is_routing_tool(name: str) -> bool:
    """Whether this is one of the router's own tools, whose calls users never see."""
    return name.startswith(HANDOFF_PREFIX) or name == FIND_AGENTS


Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class AgentConfig(BaseModel):
    """A specialist: who it is, what reaches it and what it can do."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    """Up to 53 lowercase letters, digits, `-` or `_`."""
    description: Words
    """One sentence that tells triage and users what this specialist is for."""
    instructions: str = ""
    examples: Sequence[Words] = ()
    """Messages that should come here, as users would type them. About 20 serve well."""
    tools: Sequence[Any] = ()
    """Functions, framework tools, names of either in the package's `tools` module, `mcp:<name>:<url>`, an `McpServer`
    or a `RemoteAgent`."""
    remote: RemoteAgent | None = None
    """An agent elsewhere that answers in place of a model. Its name defaults to the specialist's."""
    middleware: Sequence[Any] = ()
    """Agent, chat or function middleware. It runs inside the platform's own."""
    context: Sequence[Any] = ()
    """Functions that return more instructions for this caller, or the framework's context providers."""
    model: str | None = None
    """`fast`, `rich`, `auto` or a deployment's name. Without one, the default model."""
    output: ImportString[type[BaseModel]] | None = None
    """A pydantic model that the answer must fit, or in YAML its `module:name`."""
    history: Literal["all", "own"] = "all"
    """`own` hides the turns that this specialist took no part in, and what others said."""
    file_search_enabled: bool = False
    """Adds a tool that searches the documents in `knowledge`."""
    knowledge: Path = Path("knowledge")
    """The folder of documents, relative to the package."""
    max_output_tokens: int | None = Field(default=None, gt=0)
    timeout_seconds: float | None = Field(default=None, gt=0)
    """The longest that this specialist may work on one message. The turn's own limit holds too."""
    max_input_length: int = Field(default=100_000, gt=0)
    """In characters."""
    max_conversation_turns: int = Field(default=1_000, gt=0)

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        # Model APIs allow 64 characters in a tool's name, and `handoff_to_` takes 11.
        if not re.fullmatch(r"[a-z0-9_-]{1,53}", name):
            raise ValueError("a name is up to 53 lowercase letters, digits, '-' or '_'")
        return name

    @field_validator("tools")
    @classmethod
    def _read_services(cls, tools: Sequence[Any]) -> Sequence[Any]:
        return [declared_tool(listed) for listed in tools]

    @field_validator("remote", mode="before")
    @classmethod
    def _read_remote(cls, remote: Any) -> Any:
        return {"url": remote} if isinstance(remote, str) else remote

    @model_validator(mode="after")
    def _check_remote(self) -> Self:
        for name in ("instructions", "tools", "context", "model", "file_search_enabled", "max_output_tokens"):
            if self.remote and getattr(self, name):
                raise ValueError(f"a remote specialist has no model here, so `{name}` would do nothing. Remove it")
        return self

    @property
    def is_relayed(self) -> bool:
        """Whether something answers in place of a model of ours."""
        return self.remote is not None

    @property
    def services(self) -> list[Service]:
        """Its MCP servers and remote agents as they are written, with any `${NAME}` still in them."""
        remote = self.remote and self.remote.model_copy(update={"name": self.remote.name or self.name})
        return [item for item in (*self.tools, remote) if isinstance(item, Service)]

    @property
    def variables(self) -> list[str]:
        """Name the variables that its services need."""
        return list(dict.fromkeys(name for service in self.services for name in service.variables))

    @classmethod
    def from_yaml(cls, path: str | Path) -> Self:
        """Read the same fields from a YAML file."""
        try:
            return cls.model_validate(yaml.safe_load(Path(path).read_bytes()))
        except ValidationError as error:
            raise ConfigError(f"{path}: {describe_invalid(error, cls.model_fields)}") from error
        except (OSError, yaml.YAMLError) as error:
            raise ConfigError(f"{path} cannot be read as YAML: {error}") from error
