"""The MCP server, whichever transport carries it."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from contextlib import aclosing, suppress
from typing import Any

from mcp import MCPError
from mcp.server.lowlevel import Server
from mcp.types import INVALID_PARAMS, CallToolRequestParams, CallToolResult, InputRequiredResult, ListToolsResult
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from msgspec.structs import replace

from ...errors import AgentCoreError, did_you_mean
from ...events import ApprovalAsked, Done, Error, Route, ToolCalled
from ...middleware.logs import log_failure
from ...turn import Caller, Turn
from ..refusals import Refusal
from ..service import Service
from .answers import Answer, failure, result
from .asking import Context, answer_in, ask_in_result, ask_now, decisions_in, has_forms
from .tools import INPUT, Tools

log = logging.getLogger("agent_core.doors")


def create_server(service: Service, caller_of: Callable[[Context], Caller]) -> Server[Any]:
    settings, tools = service.settings, Tools(service.runtime.registry, service.settings)

    async def list_tools(*_: object) -> ListToolsResult:
        return ListToolsResult(tools=tools.listed)

    async def call_tool(context: Context, params: CallToolRequestParams) -> CallToolResult | InputRequiredResult:
        if params.name not in tools.agents:
            name = params.name[:100]
            raise MCPError(INVALID_PARAMS, f"There is no tool named {name!r}.{did_you_mean(name, tools.agents)}")
        call = Call(service, context, caller_of(context))
        try:
            if params.request_state:
                return await call.resume(answer_in(params.request_state), params.input_responses or {})
            return await call.begin(tools.turn(caller_of(context), params.name, params.arguments))
        except AgentCoreError as error:
            return failure(Refusal.of(error), call.conversation)
        except Exception as error:
            # The SDK would send its text to the client.
            log_failure(log, "An MCP call", error, settings)
            return failure(Refusal("internal_error", "The call failed unexpectedly. The log says where."), None)

    return Server(
        settings.assistant_name,
        version="1",
        instructions=f"{settings.assistant_description} To follow up, send back the result's `conversation`.",
        # Without this the SDK lists every tool on every call.
        get_tool_input_schema=lambda _: INPUT,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


class Call:
    """One call of a tool: a turn, and one more for each round of the person's decisions."""

    def __init__(self, service: Service, context: Context, caller: Caller) -> None:
        self._service = service
        self._context = context
        self._caller = caller
        self._steps = 0
        self.conversation: str | None = None

    async def begin(self, turn: Turn) -> CallToolResult | InputRequiredResult:
        self._service.check(turn)
        return await self._settle(await self._run(turn))

    async def resume(self, earlier: Answer, replies: Mapping[str, object]) -> CallToolResult | InputRequiredResult:
        decisions = decisions_in(replies, earlier)
        if not decisions:
            return result(earlier, self._caller, self._service.settings)
        turn = Turn(caller=self._caller, decisions=decisions, conversation=earlier.conversation, stream=False)
        # An approved tool is left to finish if the client goes: stopped halfway, its outcome would be unknown.
        answer = await asyncio.shield(self._service.spawn(self._run(turn)))
        answer = replace(answer, text="\n\n".join(filter(None, [earlier.text, answer.text])))
        dismissed = {approval.id for approval in earlier.pending} - decisions.keys()
        return await self._settle(answer, ask=not dismissed)

    async def _settle(self, answer: Answer, *, ask: bool = True) -> CallToolResult | InputRequiredResult:
        if not (ask and answer.pending and has_forms(self._context)):
            return result(answer, self._caller, self._service.settings)
        if self._context.protocol_version in MODERN_PROTOCOL_VERSIONS:
            return ask_in_result(answer)
        return await self.resume(answer, await ask_now(self._context, answer))

    async def _run(self, turn: Turn) -> Answer:
        pending: list[ApprovalAsked] = []
        async with aclosing(self._service.run(turn)) as events:
            async for event in events:
                if isinstance(event, Route):
                    await self._progress(f"{event.agent} is answering")
                elif isinstance(event, ToolCalled):
                    await self._progress(f"{event.agent} is calling {event.tool}")
                elif isinstance(event, ApprovalAsked):
                    pending.append(event)
                elif isinstance(event, Error):
                    self.conversation = event.conversation
                    raise Refusal.of(event)
                elif isinstance(event, Done):
                    return Answer(
                        conversation=event.conversation,
                        specialist=event.agent,
                        text=event.text,
                        pending=pending,
                        value=event.value,
                    )
        raise AssertionError("A turn ends with Done or Error.")

    async def _progress(self, message: str) -> None:
        self._steps += 1
        # A client that cannot be told must not stop a turn that is meant to outlive it.
        with suppress(Exception):
            await self._context.session.report_progress(self._steps, message=message)
