"""Finds the installed specialists. One that cannot serve is set aside and named, and the others serve."""

import sys
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Self

from pydantic import ValidationError

from .config import AgentConfig
from .errors import ConfigError, did_you_mean
from .faults import Fault, Faults
from .services import FoundryAgent, RemoteAgent
from .settings import Settings, describe_invalid, invalid_fields
from .specialist import Specialist

GROUP = "agent_core.agents"
_KEPT_WHEN_REMOTE = (
    *("name", "description", "examples", "output"),
    *("timeout_seconds", "max_input_length", "max_conversation_turns"),
)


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
        source = f" (package {self.package})" if self.package else ""
        return f"Specialist {self.name!r}{source} was set aside: {self.message}"


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """What an entry point exports, whether or not it can serve."""

    point: EntryPoint
    module: ModuleType
    config: AgentConfig
    tools: object

    @property
    def package(self) -> str | None:
        return _package_of(self.point)

    @property
    def folder(self) -> Path:
        return Path(self.module.__file__ or "").parent

    def load(self) -> Specialist:
        return Specialist.load(self.config, tools=self.tools, package=self.package, folder=self.folder)


class AgentRegistry:
    """The specialists that can answer, by name."""

    def __init__(self, specialists: Iterable[AgentConfig | Specialist] = ()) -> None:
        """Register these alone. A bad one raises `ConfigError`; `discover` sets it aside instead."""
        self._specialists: dict[str, Specialist] = {}
        self.problems: list[Problem] = []
        self.declarations: list[Declaration] = []
        for given in specialists:
            self._add(given if isinstance(given, Specialist) else Specialist.load(given))

    @classmethod
    def discover(cls, only: Sequence[str] | None = None, *, offline: bool = False) -> Self:
        """Load every entry point in `agent_core.agents`, or those named in `only`. See `AgentConfig.offline`."""
        registry = cls()
        found = entry_points(group=GROUP)
        for name in set(only or ()) - found.names:
            hint = did_you_mean(name, found.names)
            raise ConfigError(f"AGENTCORE_AGENTS names {name!r}, which no installed package provides.{hint}")
        chosen = [point for point in found if only is None or point.name in only]
        loaded: list[tuple[EntryPoint, Specialist]] = []
        # A package that prints as it loads must not corrupt JSON on standard output.
        with redirect_stdout(sys.stderr):
            for point in sorted(chosen, key=lambda point: (point.name, _package_of(point) or "")):
                try:
                    registry.declarations.append(declared := _import(point))
                    if offline:
                        declared = replace(declared, config=declared.config.offline())
                    loaded.append((point, declared.load()))
                except (Exception, SystemExit) as error:
                    registry._set_aside(point, error)
        # Of two that claim a name, the one whose entry point has that name keeps it.
        for point, specialist in sorted(loaded, key=lambda pair: pair[0].name != pair[1].name):
            try:
                registry._add(specialist)
            except ConfigError as error:
                registry._set_aside(point, error)
        return registry

    def use_hosted_agents(self, settings: Settings) -> None:
        """Have those in the `hosted_agents` setting answered there, where alone their variables are needed."""
        if settings.serves_one_specialist:
            # This may be that hosted agent, which must not call itself.
            return
        declared = {each.config.name: each for each in reversed(self.declarations)}
        for name, url in settings.hosted_agents.items():
            if not (found := self._specialists.get(name) or declared.get(name)):
                hint = did_you_mean(name, [*self._specialists, *declared])
                raise ConfigError(f"AGENTCORE_HOSTED_AGENTS names {name!r}, which is not a loaded specialist.{hint}")
            agent = FoundryAgent(name, url=url, timeout_seconds=settings.turn_timeout_seconds)
            self._specialists[name] = _stand_in(found, agent)
            if isinstance(found, Declaration):
                self.problems = [problem for problem in self.problems if problem.name != found.point.name]

    def delegates(self, settings: Settings) -> dict[str, Specialist]:
        """Make a remote stand-in for each specialist in the `delegate_to` setting."""
        found: dict[str, Specialist] = {}
        for name, where in settings.delegate_to.items():
            if name not in self:
                if settings.agents is not None or any(problem.name == name for problem in self.problems):
                    continue
                raise ConfigError(
                    f"delegate_to names {name!r}, which is no specialist.{did_you_mean(name, self.names)}"
                )
            try:
                agent = RemoteAgent.model_validate({"url": where} if isinstance(where, str) else where)
            except ValidationError as error:
                raise ConfigError(f"delegate_to.{name}: {describe_invalid(error, RemoteAgent.model_fields)}") from None
            found[name] = _stand_in(self[name], agent)
        return found

    @property
    def names(self) -> list[str]:
        return sorted(self._specialists)

    def __getitem__(self, name: str) -> Specialist:
        if name not in self._specialists:
            raise ConfigError(f"There is no specialist named {name!r}.{did_you_mean(name, self._specialists)}")
        return self._specialists[name]

    def __contains__(self, name: object) -> bool:
        return name in self._specialists

    def __iter__(self) -> Iterator[Specialist]:
        return (self._specialists[name] for name in self.names)

    def __len__(self) -> int:
        return len(self._specialists)

    def _add(self, specialist: Specialist) -> None:
        if holder := self._specialists.get(specialist.name):
            by = f"package {holder.package}" if holder.package else "another specialist"
            raise ConfigError(f"The name {specialist.name!r} is taken by {by}. Rename or remove one of them.")
        self._specialists[specialist.name] = specialist

    def _set_aside(self, point: EntryPoint, error: BaseException) -> None:
        file, line = _place_of(point, error)
        faults = error.faults if isinstance(error, Faults) else [Fault(text) for text in _explain(point, error)]
        self.problems += [
            Problem(
                name=point.name,
                package=_package_of(point),
                file=str(fault.file) if fault.file else file,
                line=fault.line if fault.file else line,
                message=fault.message,
            )
            for fault in faults
        ]


def _stand_in(local: Specialist | Declaration, agent: RemoteAgent | FoundryAgent) -> Specialist:
    fields = {field: getattr(local.config, field) for field in _KEPT_WHEN_REMOTE}
    return Specialist.load(AgentConfig(**fields, remote=agent), package=local.package, folder=local.folder)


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


def _import(point: EntryPoint) -> Declaration:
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


def _package_of(point: EntryPoint) -> str | None:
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
