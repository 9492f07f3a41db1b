"""A specialist whose declaration has been checked and whose tools can be called."""

import inspect
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import Distribution
from pathlib import Path
from types import ModuleType
from typing import Any, Self, cast

from agent_framework import ContextProvider, FunctionTool

from .config import TRIAGE, AgentConfig, is_routing_tool
from .errors import ConfigError, did_you_mean
from .middleware.tiers import ASK_FOR_RICH
from .services import McpServer, RemoteAgent, Service
from .tools.binding import bind_tool
from .tools.plain import is_plain
from .workflows.plan import Plan, load_plan

FILE_SEARCH = "file_search"


@dataclass(frozen=True, kw_only=True)
class Specialist:
    config: AgentConfig
    checked_tools: tuple[Any, ...] = ()
    """Its `tools`, but for the plain functions, which are not bound yet."""
    services: tuple[Service, ...] = ()
    """Its MCP servers and remote agents, with their variables filled in."""
    distribution: Distribution | None = None
    folder: Path = Path()
    """Where its relative paths start."""
    plan: Plan | None = None
    """Builds its workflow."""
    members: tuple["Specialist", ...] = ()
    """The agents of its workflow."""

    @property
    def name(self) -> str:
        return self.config.name

    @property
    def package(self) -> str | None:
        return self.distribution.name if self.distribution else None

    @cached_property
    def tools(self) -> tuple[Any, ...]:
        """Bound function tools, and tools that the model's service runs, as the framework describes them."""
        return tuple(bind_tool(tool) if inspect.isfunction(tool) else tool for tool in self.checked_tools)

    @property
    def function_tools(self) -> dict[str, FunctionTool]:
        tools = [tool for part in (self, *self.members) for tool in part.tools]
        return {tool.name: tool for tool in tools if isinstance(tool, FunctionTool)}

    @property
    def mcp_servers(self) -> list[McpServer]:
        return [service for service in self.services if isinstance(service, McpServer)]

    @property
    def remote_agents(self) -> list[RemoteAgent]:
        """Those that it calls as tools, or else the one that answers in its place."""
        return [service for service in self.services if isinstance(service, RemoteAgent)]

    @property
    def variables(self) -> list[str]:
        return self.config.variables

    @classmethod
    def load(
        cls,
        config: AgentConfig,
        *,
        tools: object = None,
        distribution: Distribution | None = None,
        folder: Path = Path(),
    ) -> Self:
        """Check a config and its tools. `tools` is the module, list or dict in which names are looked up."""
        if config.workflow:
            return cls._load_workflow(config, tools, distribution, folder)
        problems: list[str] = []
        if config.name == TRIAGE:
            problems.append(f"The name {TRIAGE!r} belongs to the router. Choose another.")
        if config.file_search_enabled and not (folder / config.knowledge).is_dir():
            problems.append(
                f"Specialist {config.name!r} has file search on, but {folder / config.knowledge} is not a folder. "
                "Make it and put the documents there, or set `knowledge` to their folder."
            )
        checked: list[Any] = []
        services: list[Service] = []
        for service in config.services:
            try:
                services.append(service.resolved())
            except ConfigError as error:
                problems.append(f"Specialist {config.name!r}: {error}")
        for listed in config.tools:
            try:
                if not isinstance(listed, Service):
                    checked.append(_check_tool(config.name, listed, tools))
            except ConfigError as error:
                problems.append(str(error))
        if not all(callable(item) or isinstance(item, ContextProvider) for item in config.context):
            problems.append(f"Specialist {config.name!r}: `context` takes functions and context providers.")
        if not all(callable(item) or hasattr(item, "process") for item in config.middleware):
            problems.append(f"Specialist {config.name!r}: `middleware` takes agent, chat and function middleware.")
        agents = [item.name for item in config.tools if isinstance(item, RemoteAgent) and item.name]
        problems += _check_names(config, [*agents, *map(_name_of, filter(callable, checked))])
        names = [service.name for service in config.services]
        if not all(names) or len(set(names)) < len(names):
            problems.append(f"Specialist {config.name!r}: give each MCP server and remote agent a name of its own.")
        if problems:
            raise ConfigError("\n".join(problems))
        return cls(
            config=config,
            checked_tools=tuple(checked),
            services=tuple(services),
            distribution=distribution,
            folder=folder,
        )

    @classmethod
    def _load_workflow(
        cls, config: AgentConfig, tools: object, distribution: Distribution | None, folder: Path
    ) -> Self:
        bare = config.model_copy(update={"workflow": None, "agents": ()})
        shell = cls.load(bare, distribution=distribution, folder=folder)
        members = tuple(cls.load(agent, tools=tools, folder=folder) for agent in config.agents)
        services = tuple(service for member in members for service in member.services)
        try:
            plan = load_plan(config, folder)
        except ConfigError as error:
            raise ConfigError(f"Specialist {config.name!r}: {error}") from error.__cause__
        loaded = replace(shell, config=config, plan=plan, members=members, services=services)
        for name, tool in (pair for member in members for pair in member.function_tools.items()):
            # An approval names only the specialist and the tool.
            if tool.parameters() != loaded.function_tools[name].parameters():
                raise ConfigError(f"Specialist {config.name!r} has two different tools named {name!r}. Rename one.")
        return loaded


def _check_tool(specialist: str, listed: Any, tools: object) -> Any:
    if isinstance(listed, str):
        listed = _look_up(specialist, listed, tools)
    if isinstance(listed, Mapping) or is_plain(listed):
        return cast(Any, listed)
    if not callable(listed):
        raise ConfigError(f"Specialist {specialist!r} lists a {type(listed).__name__} as a tool. List a function.")
    try:
        return bind_tool(listed)
    except Exception as error:
        reason = str(error).partition("\n")[0]
        raise ConfigError(f"Specialist {specialist!r} cannot offer tool {_name_of(listed)!r}: {reason}") from error


def _look_up(specialist: str, name: str, tools: Any) -> Any:
    if tools is None:
        raise ConfigError(
            f"Specialist {specialist!r} lists tool {name!r} by name, but has no `tools` module. "
            "Define it in tools.py in its package, or list the function itself."
        )
    where = tools.__name__ if isinstance(tools, ModuleType) else "`tools`"
    named: Any = vars(tools) if isinstance(tools, ModuleType) else tools
    if isinstance(named, list | tuple):
        named = {_name_of(tool): tool for tool in cast(list[Any], named)}
    # `@tool(name=...)` gives a tool a second name, and authors list either.
    known = {**named, **{tool.name: tool for tool in named.values() if isinstance(tool, FunctionTool)}}
    if name not in known:
        hint = did_you_mean(name, [key for key, value in known.items() if callable(value)])
        raise ConfigError(f"Specialist {specialist!r} lists tool {name!r}, which {where} does not define.{hint}")
    return known[name]


def _name_of(tool: object) -> str:
    return getattr(tool, "name", None) or getattr(tool, "__name__", type(tool).__name__)


def _check_names(config: AgentConfig, names: list[str]) -> list[str]:
    problems: list[str] = []
    for name in dict.fromkeys(names):
        has = f"Specialist {config.name!r} has a tool named {name!r}"
        if names.count(name) > 1:
            problems.append(f"{has} twice. Rename or remove one.")
        if is_routing_tool(name) or name == ASK_FOR_RICH or (name == FILE_SEARCH and config.file_search_enabled):
            problems.append(f"{has}, which the platform uses. Rename it.")
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
            problems.append(f"{has}. Model APIs accept up to 64 ASCII letters, digits, '-' or '_'.")
    return problems
