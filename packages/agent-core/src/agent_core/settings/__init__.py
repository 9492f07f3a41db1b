"""The project's settings: flags, then the environment, then `.env`, then `agent-core.toml`.

No other module reads the environment.
"""

import os
import pkgutil
import sys
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from dotenv import dotenv_values
from platformdirs import user_cache_path
from pydantic import Field, ValidationError

from ..errors import ConfigError, did_you_mean
from .fields import Named
from .history import HistorySettings
from .models import ModelSettings
from .policy import PolicySettings
from .serving import ServingSettings
from .storage import StorageSettings
from .telemetry import TelemetrySettings
from .turns import TurnSettings

PROJECT_FILE = "agent-core.toml"
PREFIX = "AGENTCORE_"
_KEYS_AND_URLS = {
    "openai_api_key": ("openai_base_url",),
    "azure_openai_api_key": ("foundry_project_endpoint", "azure_openai_endpoint"),
}


class Settings(
    ModelSettings, TurnSettings, PolicySettings, StorageSettings, HistorySettings, ServingSettings, TelemetrySettings
):
    """`Settings.load()` reads the project's settings. `Settings(...)` takes only what it is given."""

    project: Path = Field(default_factory=Path.cwd)
    """The folder that relative paths start from: the nearest one that holds `agent-core.toml`."""
    cache: Path = Field(default_factory=lambda: user_cache_path("agent-core"))
    """Where converted models, embeddings and indexes are kept. Safe to delete."""

    @classmethod
    def load(cls, project: Path | None = None, **flags: Any) -> Self:
        """Read the settings of `project`, or of the one around the current folder. A flag that is None is unset."""
        project = project or find_project()
        layers = [
            _read_toml(project / PROJECT_FILE),
            _settings_in(_read_dotenv(project)),
            _settings_in(os.environ),
            {name: value for name, value in flags.items() if value is not None},
        ]
        values = {"project": project} | {name: value for layer in layers for name, value in layer.items()}
        for key, urls in _KEYS_AND_URLS.items():
            values[key] = _key_for(values, layers, key, urls)
        try:
            return cls(**values)
        except ValidationError as error:
            problem = describe_invalid(error, cls.model_fields)
            raise ConfigError(f"Bad setting in {PROJECT_FILE}, .env or an {PREFIX} variable: {problem}") from None

    def resolve(self, reference: str) -> Any:
        """Import what a setting names as `module:name`. The module may be a file in the project's folder."""
        if str(self.project) not in sys.path:
            sys.path.append(str(self.project))
        try:
            return pkgutil.resolve_name(reference)
        except Exception as error:
            raise ConfigError(f"The settings name {reference!r}, which cannot be imported: {error}") from error


FOREIGN_VARIABLES = {
    name: tuple(mark.variables.split())
    for name, field in Settings.model_fields.items()
    for mark in field.metadata
    if isinstance(mark, Named)
}


def variables_of(setting: str) -> tuple[str, ...]:
    """Name the environment variables that set a setting."""
    return FOREIGN_VARIABLES.get(setting, (PREFIX + setting.upper(),))


def variable(name: str, default: str | None = None) -> str | None:
    """Read a specialist's own variable from the environment, then from the project's `.env`."""
    return os.environ.get(name) or _read_dotenv(find_project()).get(name.upper()) or default


def variable_names(project: Path) -> dict[str, Path | None]:
    """Name every variable that is set, each with the file that sets it, or None for the environment."""
    return dict.fromkeys(os.environ) | dict.fromkeys(_read_dotenv(project), project / ".env")


def find_project() -> Path:
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / PROJECT_FILE).is_file()), here)


def describe_invalid(error: ValidationError, fields: Iterable[str]) -> str:
    return " ".join(sentence for _, sentence in invalid_fields(error, fields))


def invalid_fields(error: ValidationError, fields: Iterable[str]) -> Iterator[tuple[tuple[int | str, ...], str]]:
    """Word each of pydantic's findings for people, leaving out the values, which may be secrets."""
    for problem in error.errors():
        where = ".".join(str(part) for part in problem["loc"])
        if problem["type"] == "extra_forbidden":
            yield problem["loc"], f"{where!r} is not a known field.{did_you_mean(where, fields) or ' Remove it.'}"
        else:
            yield problem["loc"], f"{where or 'the top level'}: {problem['msg'].removeprefix('Value error, ')}."


def _settings_in(variables: Mapping[str, str]) -> dict[str, Any]:
    return {
        name: value
        for name in Settings.model_fields
        for variable in reversed(variables_of(name))
        if (value := variables.get(variable, "").strip())
    }


def _key_for(values: dict[str, Any], layers: list[dict[str, Any]], key: str, urls: tuple[str, ...]) -> Any:
    """A key written beside a URL belongs to that URL: it beats a key from elsewhere, and goes to no other."""
    with_key = [layer for layer in reversed(layers) if key in layer]
    paired = [layer for layer in with_key if any(url in layer and layer[url] == values[url] for url in urls)]
    loose = [layer for layer in with_key if not any(url in layer for url in urls)]
    return next((layer[key] for layer in (*paired, *loose)), None)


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
