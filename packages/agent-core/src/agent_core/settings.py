"""The project's settings: flags, then the environment, then `.env`, then `agent-core.toml`.

No other module reads the environment.
"""

import os
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from dotenv import dotenv_values
from platformdirs import user_cache_path
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SecretStr, ValidationError

from .errors import ConfigError, did_you_mean

PROJECT_FILE = "agent-core.toml"
PREFIX = "AGENTCORE_"

# Settings that keep the names which Azure's and OpenAI's own tools use. The first that is set wins.
FOREIGN_VARIABLES = {
    "foundry_project_endpoint": ("FOUNDRY_PROJECT_ENDPOINT", "AZURE_AI_PROJECT_ENDPOINT"),
    "foundry_hosting_environment": ("FOUNDRY_HOSTING_ENVIRONMENT",),
    "azure_openai_endpoint": ("AZURE_OPENAI_ENDPOINT",),
    "azure_openai_api_key": ("AZURE_OPENAI_API_KEY",),
    "azure_client_id": ("FOUNDRY_AGENT_INSTANCE_CLIENT_ID", "AZURE_CLIENT_ID"),
    "openai_base_url": ("OPENAI_BASE_URL",),
    "openai_api_key": ("OPENAI_API_KEY",),
}


def _split(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


CommaList = Annotated[tuple[str, ...], BeforeValidator(_split)]
Lowered = BeforeValidator(_lower)


class Settings(BaseModel):
    """`Settings.load()` reads the project's settings. `Settings(...)` takes only what it is given."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    project: Path = Field(default_factory=Path.cwd)
    """The folder that relative paths start from: the nearest one that holds `agent-core.toml`."""

    provider: Annotated[Literal["foundry", "azure", "openai", "embedded"] | None, Lowered] = None
    """Which kind of model to use, where more than one is set."""
    foundry_project_endpoint: str | None = None
    """A Foundry project's URL."""
    foundry_hosting_environment: str | None = None
    """Set by Foundry inside a hosted agent."""
    azure_openai_endpoint: str | None = None
    """An Azure OpenAI resource's URL."""
    azure_openai_api_key: SecretStr | None = None
    """The key of the Foundry or Azure OpenAI resource. Without it, Entra is used."""
    azure_client_id: str | None = None
    """The managed identity to sign in as."""
    openai_base_url: str | None = None
    """Any server that speaks Chat Completions."""
    openai_api_key: SecretStr | None = None
    """That server's key."""
    model: str | None = None
    """The default deployment."""
    model_fast: str | None = None
    """The deployment of the `fast` tier, which triage uses."""
    model_rich: str | None = None
    """The deployment of the `rich` tier."""
    model_timeout_seconds: float = Field(default=120, gt=0)
    """How long to wait for a model's next bytes."""
    model_retries: int = Field(default=2, ge=0)
    """How often a refused or failed model request is sent again."""
    embedded_model: str | None = None
    """A Hugging Face name or a local GGUF file, to replace the embedded model."""
    embedded_threads: int | None = Field(default=None, gt=0)
    """Threads for the embedded model. Default: one a core."""
    encoder: str | None = None
    """A Hugging Face name or a local folder, to replace the matcher's encoder."""
    cache: Path = Field(default_factory=lambda: user_cache_path("agent-core"))
    """Where converted models, embeddings and indexes are kept. Safe to delete."""

    agents: CommaList | None = None
    """Entry-point names to load. Default: all."""
    mode: Annotated[str, Lowered] = "handoff"
    """How specialists share a turn."""
    store: str = ".agent-core/store.db"
    """A SQLite path."""

    max_handoffs: int = Field(default=4, ge=0)
    """Handoffs in one turn, after which the user is asked to clarify."""
    max_tool_calls: int = Field(default=25, gt=0)
    """Tool calls in one turn."""
    max_tool_result_length: int = Field(default=20_000, gt=0)
    """Characters of a tool's result that the model sees. The log keeps all of it."""
    turn_timeout_seconds: float = Field(default=300, gt=0)
    """The longest that one turn may take."""
    lease_seconds: float = Field(default=12, gt=0, le=15)
    """How long a crashed process keeps its hold on a conversation."""
    queue_seconds: float = Field(default=30, ge=0)
    """How long a turn waits for the one before it in its conversation."""
    approval_expiry_hours: float = Field(default=72, gt=0)
    """How long an approval can be decided."""

    log_level: Annotated[Literal["debug", "info", "warning", "error"], Lowered] = "warning"
    """`info` logs each agent run, handoff and tool call."""
    log_content: bool = False
    """Also log tools' arguments and results and exceptions' text, with secrets masked."""

    @classmethod
    def load(cls, project: Path | None = None, **flags: Any) -> Self:
        """Read the settings of `project`, or of the one that holds the current folder. Flags that are None are unset."""
        project = project or find_project()
        values = {"project": project, **_read_toml(project / PROJECT_FILE)}
        for variables in (_read_dotenv(project), os.environ):
            for name in cls.model_fields:
                found = [value for key in variables_of(name) if (value := variables.get(key, "").strip())]
                if found:
                    values[name] = found[0]
        values |= {name: value for name, value in flags.items() if value is not None}
        try:
            return cls(**values)
        except ValidationError as error:
            problem = describe_invalid(error, cls.model_fields)
            raise ConfigError(f"Bad setting in {PROJECT_FILE}, .env or an {PREFIX} variable: {problem}") from None

    def deployment(self, model: str | None) -> str | None:
        """Turn a tier into a deployment's name. A tier that is not set falls back to the default model."""
        tiers = {None: None, "fast": self.model_fast, "rich": self.model_rich}
        return tiers.get(model, model) or self.model or self.model_fast or self.model_rich


def variables_of(setting: str) -> tuple[str, ...]:
    """Name the environment variables that set a setting."""
    return FOREIGN_VARIABLES.get(setting, (PREFIX + setting.upper(),))


def variable(name: str, default: str | None = None) -> str | None:
    """Read a specialist's own variable from the environment, then from the project's `.env`."""
    return os.environ.get(name) or _read_dotenv(find_project()).get(name.upper()) or default


def find_project() -> Path:
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / PROJECT_FILE).is_file()), here)


def describe_invalid(error: ValidationError, fields: Iterable[str]) -> str:
    """Word pydantic's findings for people, leaving out the values, which may be secrets."""
    sentences: list[str] = []
    for problem in error.errors():
        where = ".".join(str(part) for part in problem["loc"])
        if problem["type"] == "extra_forbidden":
            sentences.append(f"{where!r} is not a known field.{did_you_mean(where, fields)}")
        else:
            sentences.append(f"{where or 'the top level'}: {problem['msg'].removeprefix('Value error, ')}.")
    return " ".join(sentences)


def _read_toml(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise ConfigError(f"{path} cannot be read as UTF-8 TOML: {error}") from None
    return {key.lower().replace("-", "_"): value for key, value in table.items()}


def _read_dotenv(project: Path) -> dict[str, str]:
    try:
        values = dotenv_values(project / ".env", encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise ConfigError(f"{project / '.env'} cannot be read as UTF-8 text ({type(error).__name__}).") from None
    return {key.upper(): value for key, value in values.items() if value}
