"""The connections of one team. Services that are declared alike share one, whoever declares them."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING, Any, cast

from ..services import FoundryAgent, McpServer, RemoteAgent, Service
from ..settings import Settings
from .link import FIRST_WAIT, Link, Unavailable
from .mcp_tools import unknown_names

if TYPE_CHECKING:
    from .a2a_link import A2aLink
    from .foundry_link import FoundryLink
    from .mcp_link import McpLink

_NOT_OF_THE_CONNECTION = {"allowed_tools", "approval", "timeout_seconds", "name"}


class Links:
    """Takes services whose variables are filled in. An SDK is imported when its first link is asked for."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._links: dict[str, Link[Any] | FoundryLink] = {}

    def mcp(self, server: McpServer) -> "McpLink":
        if (key := server.model_dump_json(exclude=_NOT_OF_THE_CONNECTION)) not in self._links:
            from .mcp_link import McpLink

            self._links[key] = McpLink(server, self._settings)
        return cast("McpLink", self._links[key])

    def agent(self, agent: RemoteAgent) -> "A2aLink":
        if (key := agent.model_dump_json(exclude={"description"})) not in self._links:
            from .a2a_link import A2aLink

            self._links[key] = A2aLink(agent, self._settings)
        return cast("A2aLink", self._links[key])

    def transport(self, agent: Service) -> "A2aLink | FoundryLink":
        if isinstance(agent, RemoteAgent):
            return self.agent(agent)
        if (key := agent.model_dump_json()) not in self._links:
            from .foundry_link import FoundryLink

            self._links[key] = FoundryLink(cast(FoundryAgent, agent), self._settings)
        return cast("FoundryLink", self._links[key])

    async def probe(self, service: Service, seconds: float = FIRST_WAIT) -> str | None:
        """Contact a service, and return a sentence on what is wrong with it, or None."""
        link = self.mcp(service) if isinstance(service, McpServer) else self.transport(service)
        if problem := await link.problem(seconds):
            return f"The {service.label} is unavailable: {problem}"
        if isinstance(service, McpServer):
            with suppress(Unavailable):
                async with self.mcp(service).use() as session:
                    if problem := unknown_names(service, session.tools):
                        return f"The {service.label} does not fit its declaration: {problem}"
        return None

    async def close(self) -> None:
        links, self._links = self._links, {}
        await asyncio.gather(*(link.close() for link in links.values()))
