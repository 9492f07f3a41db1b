"""The project's settings: flags, then the environment, then `.env`, then `agent-core.toml`.

No other module reads the environment.
"""

import os
import pkgutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from platformdirs import user_cache_path
from pydantic import Field, ValidationError

from ..errors import ConfigError, did_you_mean
from ..faults import BACKSLASH, Fault, Faults, is_mangled_path
from .fields import Named
from .files import Entry, read_dotenv, read_toml
from .history import HistorySettings
from .models import ModelSettings
from .policy import PolicySettings
from .serving import ServingSettings
from .storage import StorageSettings
from .telemetry import TelemetrySettings
from .turns import TurnSettings

PROJECT_FILE = "agent-core.toml"
PREFIX = "AGENTCORE_"
_PATHS = ("project", "store", "cache", "encoder", "embedded_model")
_KEYS_AND_URLS = {
    "openai_api_key": ("openai_base_url",),
    "azure_openai_api_key": ("foundry_project_endpoint", "azure_openai_endpoint"),
}

Layer = dict[str, Entry]


class BadSettings(Faults):
    def __init__(self, faults: list[Fault], others: dict[str, Any]) -> None:
        super().__init__(faults)
        self._others = others

    def without_them(self) -> "Settings":
        """Return the settings with each bad one at its default."""
        return Settings(**self._others)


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
            _settings_in_toml(project / PROJECT_FILE),
            _settings_in(read_dotenv(project / ".env")),
            _settings_in({name: Entry(name, value) for name, value in os.environ.items()}),
            {name: Entry(name, value) for name, value in flags.items() if value is not None},
        ]
        entries = {name: entry for layer in layers for name, entry in layer.items()}
        values: dict[str, Any] = {"project": project, **{name: entry.value for name, entry in entries.items()}}
        for key, urls in _KEYS_AND_URLS.items():
            values[key] = _key_for(values, layers, key, urls)
        faults = {
            name: entry.fault(BACKSLASH)
            for name, entry in entries.items()
            if entry.file and is_mangled_path(entry.value, surely_a_path=name in _PATHS)
        }
        try:
            settings = cls(**values)
            if not faults:
                return settings
        except ValidationError as error:
            for where, sentence in invalid_fields(error, cls.model_fields):
                name = str(where[0]) if where else ""
                entry = entries.get(name, Entry("", None))
                spelt = f" in {entry.name}" if entry.name and not entry.file else ""
                faults[name] = entry.fault(f"Bad setting{spelt}: {sentence}")
        raise BadSettings(list(faults.values()), {name: values[name] for name in values.keys() - faults})

    @property
    def serves_one_specialist(self) -> bool:
        """Whether this is a specialist's own service, which routes and delegates nothing."""
        return len(self.agents or ()) == 1

    def resolve(self, reference: str) -> Any:
        """Import what a setting names as `module:name`. The module may be a file in the project's folder."""
        if str(self.project) not in sys.path:
            sys.path.append(str(self.project))
        try:
            return pkgutil.resolve_name(reference)
        except Exception as error:
            raise ConfigError(
                f"The settings name {reference!r}, which cannot be imported: {str(error).rstrip('.')}. "
                "Write module:name, for a module that is installed or is a file in the project's folder."
            ) from error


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
    if value := os.environ.get(name):
        return value
    entry = read_dotenv(find_project() / ".env").get(name.upper())
    return entry.value if entry else default


def variables_set(project: Path) -> list[Entry]:
    """List the variables in `.env` and in the environment, without their values."""
    in_file = [replace(entry, value=None) for entry in read_dotenv(project / ".env").values()]
    return [*in_file, *(Entry(name, None) for name in os.environ)]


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
        elif problem["type"] == "missing":
            yield problem["loc"], f"{where!r} is missing. Add it."
        elif problem["type"] == "sequence_str":
            yield problem["loc"], f"{where!r} takes a list, even of one item."
        else:
            yield (
                problem["loc"],
                f"{where or 'the top level'}: {problem['msg'].removeprefix('Value error, ').rstrip('.')}.",
            )


def _settings_in(variables: Mapping[str, Entry]) -> Layer:
    return {
        name: replace(entry, value=entry.value.strip())
        for name in Settings.model_fields
        for variable in reversed(variables_of(name))
        if (entry := variables.get(variable)) and entry.value.strip()
    }


def _settings_in_toml(path: Path) -> Layer:
    """A key is a setting's name or one of its variables', in any letter case."""
    by_variable = {variable.lower(): name for name in Settings.model_fields for variable in variables_of(name)}
    layer: Layer = {}
    for entry in read_toml(path):
        key = entry.name.lower().replace("-", "_")
        if layer.setdefault(name := by_variable.get(key, key), entry) is not entry:
            raise Faults([entry.fault(f"{name} is set twice. Remove one.")])
    return layer


def _key_for(values: dict[str, Any], layers: list[Layer], key: str, urls: tuple[str, ...]) -> Any:
    """A key written beside a URL belongs to that URL: it beats a key from elsewhere, and goes to no other."""
    with_key = [layer for layer in reversed(layers) if key in layer]
    paired = [layer for layer in with_key if any(url in layer and layer[url].value == values[url] for url in urls)]
    loose = [layer for layer in with_key if not any(url in layer for url in urls)]
    return next((layer[key].value for layer in (*paired, *loose)), None)
