"""Makes the framework's agents out of specialists."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from typing import Any

from agent_framework import Agent, ContextProvider, SupportsChatGetResponse

from .config import AgentConfig
from .errors import ConfigError
from .middleware.agent_runs import AgentRuns, LogHistory
from .middleware.context import InnerMiddleware, Instructions
from .middleware.guard import InputGuard
from .middleware.kinds import ByKind
from .middleware.logs import AgentLog, FunctionLog
from .middleware.model_calls import ModelCalls, ModelStream, TakeOverApprovals
from .middleware.policy import Policy, ToolPolicy
from .middleware.structured import RetryInvalidOutput, response_format
from .middleware.tiers import AutoTier
from .middleware.tool_calls import ToolCalls, ToolErrors
from .models.clients import create_client
from .registry import AgentRegistry
from .remote.agent_tools import AgentTool
from .remote.links import Links
from .remote.mcp_tools import McpTools
from .remote.relay import RelayClient, Relaying
from .settings import Settings
from .specialist import Specialist
from .tools.binding import bind_tool
from .workflows.running import RunWorkflow

ChatClient = SupportsChatGetResponse[Any]

HEALTH_SECONDS = 2


def create_agent_from_config(
    config: AgentConfig | Specialist, client: ChatClient | None = None, settings: Settings | None = None
) -> Agent[Any]:
    """Make a plain framework agent, for use outside a `Runtime`.

    It has the specialist's tools, limits and logging. History and approvals are the framework's own, and there is no
    `Caller` or `Memory`. Leaving `async with agent` closes its MCP connections.
    """
    specialist = config if isinstance(config, Specialist) else Specialist.load(config)
    settings = settings or Settings.load()
    declared = specialist.config
    if declared.remote or specialist.remote_agents:
        raise ConfigError(f"Specialist {declared.name!r} uses a remote agent, which only a Runtime can reach.")
    if specialist.plan:
        raise ConfigError(f"Specialist {declared.name!r} is a workflow, which only a Runtime can run.")
    if any(tool.startswith(f"{declared.name}.") for tool in settings.approvers):
        raise ConfigError(f"The settings name approvers for {declared.name!r}, whom only a Runtime can ask.")
    logs = [AgentLog(), FunctionLog(declared.name, settings)]
    return _agent(
        specialist,
        client or create_client(settings),
        settings,
        Links(settings),
        kind=_LoneAgent,
        middleware=[ToolErrors(), *logs, InputGuard(declared), *declared.middleware],
    )


class _LoneAgent(Agent[Any]):
    """Owns its connections, where a team's agents share the team's."""

    async def __aexit__(self, *failure: Any) -> None:
        for provider in self.context_providers:
            if isinstance(provider, McpTools):
                await provider.links.close()
        await super().__aexit__(*failure)


class Team:
    """Makes the agents that a mode runs. They hold nothing of a turn, so any number of turns may share one."""

    def __init__(self, registry: AgentRegistry, settings: Settings, client: ChatClient) -> None:
        self.registry = registry
        self.settings = settings
        self.client = client
        self.max_input_length = max((s.config.max_input_length for s in registry), default=100_000)
        """The most that any specialist accepts."""
        self.policy = Policy(settings)
        self.links = Links(settings)
        self._opened = AsyncExitStack()
        self._opened.push_async_callback(self.links.close)
        self._alone: dict[str, Agent[Any]] = {}

    @property
    def can_route(self) -> bool:
        """False for a model, such as the embedded one, that is too small to do triage or write a summary."""
        return getattr(self.client, "can_route", True)

    def agent(
        self,
        specialist: Specialist,
        *,
        instructions: str = "",
        steering: Sequence[Any] = (),
        consulted: bool = False,
        name: str = "",
    ) -> Agent[Any]:
        """Make an agent that reads and writes the current turn. It is always run unstreamed, with any input.

        `instructions` follow the specialist's own. `steering` is the mode's chat middleware, which runs outside ours.
        A `consulted` agent's answer goes to whoever ran it, and not to the user. `name` replaces its own.
        """
        config = specialist.config
        own = ByKind.sort([*self.policy.middleware, *config.middleware])
        around_model = [
            TakeOverApprovals(),
            *steering,
            *([AutoTier()] if config.model == "auto" else []),
            ModelCalls(),
            *([RetryInvalidOutput(config.output)] if config.output else []),
            *own.chat,
            ModelStream(),
        ]
        if specialist.plan:
            members = {member.name: self._member(config, member) for member in specialist.members}
            may_pause = any(self._may_pause(config.name, member) for member in specialist.members)
            around_model = [*steering, RunWorkflow(specialist.plan, members, may_pause=may_pause)]
        providers: list[ContextProvider] = [LogHistory(), InnerMiddleware(around_model)]
        if config.remote:
            providers.append(Relaying(partial(self.links.transport, specialist.services[0])))
        return _agent(
            specialist,
            RelayClient() if config.is_relayed else self.client,
            self.settings,
            self.links,
            name=name,
            instructions=instructions,
            middleware=[
                AgentLog(),
                AgentRuns(config, self.policy, holds_text=own.may_change_text, consulted=consulted),
                InputGuard(config),
                *own.agent,
                ToolCalls(self.policy),
                FunctionLog(config.name, self.settings),
                *own.function,
                ToolPolicy(self.policy),
            ],
            providers=providers,
        )

    def _member(self, owner: AgentConfig, member: Specialist) -> Agent[Any]:
        """Make one of a workflow's agents. Its tools, approvals and memory go by the specialist's name."""
        config, shared = member.config, ByKind.sort(owner.middleware)
        limits = {"max_input_length", "max_conversation_turns"} - config.model_fields_set
        inherited = {field: getattr(owner, field) for field in ("name", *limits)}
        middleware = [*shared.chat, *shared.function, *config.middleware]
        config = config.model_copy(update={**inherited, "middleware": middleware})
        return self.agent(replace(member, config=config), name=f"{owner.name}.{member.name}")

    def _may_pause(self, owner: str, member: Specialist) -> bool:
        if member.services or any(isinstance(item, ContextProvider) for item in member.config.context):
            return True
        return any(
            tool.approval_mode == "always_require"
            or (tool.additional_properties or {}).get("approvers")
            or f"{owner}.{name}" in self.settings.approvers
            for name, tool in member.function_tools.items()
        )

    async def health(self) -> dict[str, str]:
        """Name what is not working, each with its problem."""
        specialists, problems = list(self.registry), {problem.name: str(problem) for problem in self.registry.problems}
        if not self.settings.serves_one_specialist:
            try:
                specialists += self.registry.delegates(self.settings).values()
            except ConfigError as error:
                problems["delegate_to"] = str(error)
        services = [service for specialist in specialists for service in specialist.services]
        found = await asyncio.gather(*(self.links.probe(service, HEALTH_SECONDS) for service in services))
        down = {service.name: problem for service, problem in zip(services, found, strict=True) if problem}
        return down | problems

    async def close(self) -> None:
        """Release what the agents opened."""
        await self._opened.aclose()

    async def run_alone(self, name: str) -> None:
        """Have one specialist answer the current turn, with no one to hand off to."""
        if name not in self._alone:
            self._alone[name] = self.agent(self.registry[name])
        await self._alone[name].run()


def _agent(
    specialist: Specialist,
    client: ChatClient,
    settings: Settings,
    links: Links,
    *,
    middleware: Sequence[Any],
    kind: type[Agent[Any]] = Agent,
    name: str = "",
    instructions: str = "",
    providers: Sequence[ContextProvider] = (),
) -> Agent[Any]:
    config, name = specialist.config, name or specialist.name
    tools = list(specialist.tools)
    if config.file_search_enabled:
        from .knowledge import search_tool

        tools.append(bind_tool(search_tool(name, specialist.folder / config.knowledge, settings, client)))
    context = [item if isinstance(item, ContextProvider) else Instructions(item) for item in config.context]
    if not config.is_relayed:
        context += [AgentTool(agent, links.agent) for agent in specialist.remote_agents]
    if specialist.mcp_servers and not config.is_relayed:
        context.append(McpTools(specialist.mcp_servers, links, [getattr(tool, "name", "") for tool in tools]))
    model = None if isinstance(client, RelayClient) else settings.deployment(config.model)
    options: Any = {"model": model, "max_tokens": config.max_output_tokens, "store": False}
    if config.output:
        options["response_format"] = response_format(config.output)
    return kind(
        client,
        "\n\n".join(filter(None, [config.instructions or config.description, instructions])),
        id=name,
        name=name,
        description=config.description,
        tools=tools,
        default_options=options,
        middleware=list(middleware),
        context_providers=[*providers, *context],
        require_per_service_call_history_persistence=bool(providers),
    )
