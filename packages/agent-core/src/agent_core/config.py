"""What a specialist declares about itself."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import BaseModel, ConfigDict, Field, ImportString, StringConstraints, ValidationError, field_validator

from .errors import ConfigError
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
    """Functions, framework tools, or names of either in the package's `tools` module."""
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

    @classmethod
    def from_yaml(cls, path: str | Path) -> Self:
        """Read the same fields from a YAML file."""
        try:
            return cls.model_validate(yaml.safe_load(Path(path).read_bytes()))
        except ValidationError as error:
            raise ConfigError(f"{path}: {describe_invalid(error, cls.model_fields)}") from error
        except (OSError, yaml.YAMLError) as error:
            raise ConfigError(f"{path} cannot be read as YAML: {error}") from error
