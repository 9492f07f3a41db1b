"""Imports what an entry point declares, or says why that failed."""

import sys
import traceback
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import Distribution, EntryPoint
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from pydantic import ValidationError

from .config import AgentConfig
from .errors import ConfigError
from .faults import Fault, Faults
from .settings import invalid_fields
from .specialist import Specialist


@dataclass(frozen=True, kw_only=True)
class Problem:
    """Why a specialist was set aside."""

    name: str
    """Its entry point's name."""
    package: str | None
    file: str | None
    line: int | None
    message: str

    def __str__(self) -> str:
        message = self.message.removeprefix(f"Specialist {self.name!r}: ")
        source = f" (package {self.package})" if self.package else ""
        return f"Specialist {self.name!r}{source} was set aside: {message}"


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """What an entry point exports, whether or not it can serve."""

    point: EntryPoint
    module: ModuleType
    config: AgentConfig
    tools: object

    @property
    def distribution(self) -> Distribution | None:
        return self.point.dist

    @property
    def package(self) -> str | None:
        return package_of(self.point)

    @property
    def folder(self) -> Path:
        return Path(self.module.__file__ or "").parent

    def load(self) -> Specialist:
        return Specialist.load(self.config, tools=self.tools, distribution=self.distribution, folder=self.folder)


def problems_of(point: EntryPoint, error: BaseException) -> list[Problem]:
    """Say why an entry point could not be loaded, and where."""
    file, line = _place_of(point, error)
    faults = error.faults if isinstance(error, Faults) else [Fault(text) for text in _explain(point, error)]
    return [
        Problem(
            name=point.name,
            package=package_of(point),
            file=str(fault.file) if fault.file else file,
            line=fault.line if fault.file else line,
            message=fault.message,
        )
        for fault in faults
    ]


def _explain(point: EntryPoint, error: BaseException) -> list[str]:
    if isinstance(error, ConfigError):
        return str(error).splitlines() if error.__cause__ is None else [str(error)]
    if isinstance(error, ValidationError):
        fields = AgentConfig.model_fields if error.title == AgentConfig.__name__ else ()
        return [f"Its {error.title} is wrong: {sentence}" for _, sentence in invalid_fields(error, fields)]
    advice = f'Run `python -c "import {point.module}"` for the traceback.'
    if isinstance(error, ModuleNotFoundError):
        own = f"{point.module}.".startswith(f"{error.name}.")
        advice = "Correct the entry point in" if own else "Correct the import, or add its package to"
        advice += " the specialist's pyproject.toml, and run `uv sync`."
    return [f"Importing {point.module} raised {type(error).__name__}: {str(error).rstrip('.')}. {advice}"]


def read_declaration(point: EntryPoint) -> Declaration:
    module = import_module(point.module)
    config = getattr(module, point.attr or "config", None)
    if isinstance(config, ModuleType):
        config = getattr(config, "config", None)
    if not isinstance(config, AgentConfig):
        raise ConfigError(f"{point.module} exports no `config`. Add `config = AgentConfig(...)` to it.")
    tools = getattr(module, "tools", None)
    if tools is None and hasattr(module, "__path__") and find_spec(f"{point.module}.tools"):
        tools = import_module(f"{point.module}.tools")
    return Declaration(point=point, module=module, config=config, tools=tools)


def package_of(point: EntryPoint) -> str | None:
    return point.dist.name if point.dist else None


def _place_of(point: EntryPoint, error: BaseException) -> tuple[str | None, int | None]:
    """Find the last line of the specialist's own code that the error passed through."""
    if isinstance(error, SyntaxError):
        return error.filename, error.lineno
    root = point.module.partition(".")[0]
    own = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] == root
    ]
    return own[-1] if own else (getattr(sys.modules.get(point.module), "__file__", None), None)
