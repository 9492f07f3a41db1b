"""Offers a specialist the tools of its MCP servers, as they stand at each run."""

import asyncio
import copy
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from agent_framework import Content, ContextProvider, FunctionTool, SessionContext

from ..errors import ToolError, did_you_mean
from ..records import Approval
from ..scope import current_run, current_turn
from ..services import McpServer
from ..tools.binding import drop_titles
from .calls import JOIN, SchemaTool, cannot_approve, outages_told, stand_in, tool_name
from .link import Unavailable

if TYPE_CHECKING:
    from mcp.types import Tool

    from .links import Links


def unknown_names(server: McpServer, tools: Sequence["Tool"]) -> str | None:
    """Say which tool the declaration names and the server lacks."""
    known = [tool.name for tool in tools]
    for name in (*(() if isinstance(server.approval, bool) else server.approval), *(server.allowed_tools or ())):
        if name not in known:
            return f"it has no tool {name!r}.{did_you_mean(name, known)}"
    return None


class McpTools(ContextProvider):
    def __init__(self, servers: Sequence[McpServer], links: "Links", own: Collection[str]) -> None:
        super().__init__("mcp")
        self._servers = servers
        self.links = links
        self._own = frozenset(own)
        # A name must not depend on who is up, or an approval given for one server's tool could run another's.
        self._prefixed = len(servers) > 1
        self._made: dict[str, tuple[object, frozenset[str], list[FunctionTool]]] = {}

    async def before_run(self, *, context: SessionContext, **kwargs: Any) -> None:
        taken = self._own | {getattr(tool, "name", "") for tool in context.tools}
        offers = [self._offer(server, taken) for server in self._servers]
        found = await asyncio.gather(*offers) if self._prefixed else [await offers[0]]
        for server, (tools, is_up) in zip(self._servers, found, strict=True):
            context.extend_tools(self.source_id, tools)
            if not is_up:
                note = f"The {server.name} tools are unavailable now. If the user needs them, say so."
                context.extend_instructions(self.source_id, note)

    async def _offer(self, server: McpServer, taken: frozenset[str]) -> tuple[list[FunctionTool], bool]:
        link, paused = self.links.mcp(server), self._paused(server, taken)
        if any(current_turn.get().turn.decisions.get(a.id) for a in paused) and (problem := await link.problem()):
            raise cannot_approve(server.label, problem)
        try:
            async with link.use() as session:
                listed = session.tools
        except Unavailable:
            # A request can still be rejected.
            return [stand_in(name, _refuse) for name in {approval.tool for approval in paused}], False
        made = self._made.get(server.name)
        if not made or made[0] is not listed or made[1] != taken:
            made = self._made[server.name] = listed, taken, self._functions(server, listed, taken)
        return made[2], True

    def _paused(self, server: McpServer, taken: Collection[str]) -> list[Approval]:
        run, prefix = current_run.get(None), server.name + JOIN if self._prefixed else ""
        return [a for a in run.resumed.values() if a.tool not in taken and a.tool.startswith(prefix)] if run else []

    def _functions(self, server: McpServer, listed: Sequence["Tool"], taken: Collection[str]) -> list[FunctionTool]:
        names, functions = set(taken), list[FunctionTool]()
        approval = server.approval
        if not isinstance(approval, bool) and not {tool.name for tool in listed}.issuperset(approval):
            # A misspelt name must not leave the tool that was meant unguarded.
            approval = True
        # Names that need no change choose first.
        for tool in sorted(listed, key=lambda tool: tool_name(server.name, tool.name) != tool.name):
            if server.allowed_tools is None or tool.name in server.allowed_tools:
                gated = approval if isinstance(approval, bool) else _is_destructive(tool) or tool.name in approval
                names.add(name := tool_name(server.name, tool.name, names, prefixed=self._prefixed))
                functions.append(self._function(server, tool, name, gated))
        return functions

    def _function(self, server: McpServer, tool: "Tool", name: str, gated: bool) -> FunctionTool:
        async def call(**arguments: Any) -> list[Content]:
            scope = current_turn.get(None)
            with outages_told(server.label):
                user = scope.turn.caller.user_id if scope else None
                return await self.links.mcp(server).call(tool.name, arguments, user, server.timeout_seconds)

        schema: dict[str, Any] = {"type": "object", "properties": {}, **copy.deepcopy(tool.input_schema)}
        drop_titles(schema)
        return SchemaTool(
            name=name,
            description=tool.description or "",
            func=call,
            input_model=schema,
            approval_mode="always_require" if gated else None,
        )


def _is_destructive(tool: "Tool") -> bool:
    """The protocol lets a server leave the hint out for a tool that it says writes."""
    if not (hints := tool.annotations):
        return False
    return hints.read_only_hint is False if hints.destructive_hint is None else hints.destructive_hint


async def _refuse(**_: Any) -> None:
    raise ToolError("not run. Its server is unavailable.")
