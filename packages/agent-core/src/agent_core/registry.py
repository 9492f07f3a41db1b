"""Finds the installed specialists. One that cannot serve is set aside and named, and the others serve."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from importlib.metadata import EntryPoint
from typing import Self

from pydantic import ValidationError

from .config import AgentConfig
from .declarations import Declaration, Problem, package_of, problems_of, read_declaration
from .errors import ConfigError, did_you_mean
from .plugins import installed
from .services import FoundryAgent, RemoteAgent
from .settings import Settings, describe_invalid
from .specialist import Specialist

GROUP = "agent_core.agents"
_KEPT_WHEN_REMOTE = (
    *("name", "description", "examples", "output"),
    *("timeout_seconds", "max_input_length", "max_conversation_turns"),
)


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
        found = installed(GROUP, search_again=True)
        for name in set(only or ()) - found.names:
            hint = did_you_mean(name, found.names)
            raise ConfigError(f"AGENTCORE_AGENTS names {name!r}, which no installed package provides.{hint}")
        wanted = found.names if only is None else set(only)
        chosen = [point for point in found if point.name in wanted]
        loaded: list[tuple[EntryPoint, Specialist]] = []
        # A package that prints as it loads must not corrupt JSON on standard output.
        with redirect_stdout(sys.stderr):
            for point in _in_order(chosen):
                try:
                    registry.declarations.append(declared := read_declaration(point))
                    if offline:
                        declared = replace(declared, config=declared.config.offline())
                    loaded.append((point, declared.load()))
                except (Exception, SystemExit) as error:
                    registry.problems += problems_of(point, error)
        # Of two that claim a name, the one whose entry point has that name keeps it.
        for point, specialist in sorted(loaded, key=lambda pair: pair[0].name != pair[1].name):
            try:
                registry._add(specialist)
            except ConfigError as error:
                registry.problems += problems_of(point, error)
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


def _in_order(points: list[EntryPoint]) -> list[EntryPoint]:
    """By name, then by package. A package's name is slow to read, so it is read only to break a tie."""
    uses = Counter(point.name for point in points)
    return sorted(points, key=lambda point: (point.name, (uses[point.name] > 1 and package_of(point)) or ""))


def _stand_in(local: Specialist | Declaration, agent: RemoteAgent | FoundryAgent) -> Specialist:
    fields = {field: getattr(local.config, field) for field in _KEPT_WHEN_REMOTE}
    return Specialist.load(AgentConfig(**fields, remote=agent), distribution=local.distribution, folder=local.folder)
