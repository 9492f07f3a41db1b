"""What happens around each call to the model: streaming, counting, logging the reply, and resuming a paused call."""

import copy
import secrets
from collections.abc import Awaitable, Callable
from typing import Any, cast

from agent_framework import ChatContext, ChatMiddleware, ChatResponse, Content, FunctionTool, Message, ResponseStream

from ..config import HANDOFF_PREFIX, is_routing_tool
from ..errors import TurnError
from ..records import Reasoning
from ..scope import AgentRun, TurnScope, current_run
from ..scope.transcript import attachments_of
from ..stores.base import to_json
from ..telemetry import tokens
from .arguments import read_arguments


def contents_of(response: ChatResponse[Any]) -> list[Content]:
    return [content for message in response.messages for content in message.contents]


class TakeOverApprovals(ChatMiddleware):
    """Has the framework pass gated calls on to `ToolCalls`, which asks and journals, instead of pausing by itself.

    It runs outermost, where the list of tools is still the one that the framework's loop reads. That covers tools from
    any source, and if it ever missed one, the framework would not run that tool either.
    """

    async def process(self, context: ChatContext, call_next: Callable[[], Awaitable[None]]) -> None:
        tools: list[Any] = (context.options or {}).get("tools", [])
        for index, tool in enumerate(tools):
            if isinstance(tool, FunctionTool) and tool.approval_mode == "always_require":
                if is_routing_tool(tool.name):
                    continue
                current_run.get().gated.add(tool.name)
                tools[index] = copy.copy(tool)
                tools[index].approval_mode = "never_require"
        await call_next()


class ModelCalls(ChatMiddleware):
    """Runs outside authors' chat middleware, and so logs what that lets through."""

    async def process(self, context: ChatContext, call_next: Callable[[], Awaitable[None]]) -> None:
        run = current_run.get()
        tools: list[Any] = (context.options or {}).get("tools", [])
        if run.resumed:
            context.result = _paused_response(run, {getattr(tool, "name", "") for tool in tools})
            return
        if run.paused:
            # An author's middleware is running the agent again, which must not ask twice.
            context.result = ChatResponse(messages=Message("assistant", [""]), finish_reason="stop")
            return
        await call_next()
        response = cast(ChatResponse[Any], context.result)
        contents = contents_of(response)
        if not run.holds_text:
            text = "".join(content.text or "" for content in contents if content.type == "text")
            run.scope.reply(run.config.name, text, attachments_of(contents))
        if response.finish_reason == "length" and response.text and not run.holds_text:
            run.scope.reply(run.config.name, "[The reply stops here, at the limit on its length.]")
        _note_calls(run, contents)


class ModelStream(ChatMiddleware):
    """The innermost middleware: passes text straight to the caller, and hands the whole response back up.

    Every layer above runs unstreamed, so none pays for each chunk, and middleware is written for one case only.
    """

    async def process(self, context: ChatContext, call_next: Callable[[], Awaitable[None]]) -> None:
        run = current_run.get()
        scope = run.scope
        streamed = context.stream = scope.turn.stream and not run.holds_text
        model = _check_policy(scope, context)
        scope.usage.model_calls += 1
        recent, context.messages = context.messages, [*run.earlier, *context.messages]
        try:
            await call_next()
        finally:
            context.stream, context.messages = False, recent
        if isinstance(stream := context.result, ResponseStream):
            async with stream:
                async for update in stream:
                    scope.stream(run.config.name, update.text)
                context.result = await stream.get_final_response()
        response = cast(ChatResponse[Any], context.result)
        usage = response.usage_details or {}
        scope.model = model or response.model
        spent = {"input": usage.get("input_token_count") or 0, "output": usage.get("output_token_count") or 0}
        scope.usage.input_tokens += spent["input"]
        scope.usage.output_tokens += spent["output"]
        for direction, count in spent.items():
            tokens.add(count, {"agent": run.config.name, "model": scope.model or "", "direction": direction})
        if response.finish_reason == "content_filter":
            raise TurnError("content_filtered", "The model's content filter stopped the reply. Reword the message.")
        if response.finish_reason == "length" and (not response.text or _has_calls(response)):
            # Half a call's arguments would read as none, and the tool would run on its defaults.
            raise TurnError(
                "model_error",
                f"The model reached its limit on output, which counts reasoning, before {run.config.name} could "
                "answer or call a tool. Raise max_output_tokens.",
            )
        if streamed and response.finish_reason is None:
            raise TurnError("model_error", "The model's reply was cut off. Send the message again.")


def _has_calls(response: ChatResponse[Any]) -> bool:
    return any(content.type == "function_call" for content in contents_of(response))


def _check_policy(scope: TurnScope, context: ChatContext) -> str | None:
    """Refuse a call that the project's policy forbids, and return the model's name."""
    settings, model = scope.settings, (context.options or {}).get("model")
    if model and settings.allowed_models is not None and model not in settings.allowed_models:
        raise TurnError("blocked", f"The model {model!r} is not among the project's allowed_models.")
    if (budget := settings.max_turn_tokens) and scope.usage.input_tokens + scope.usage.output_tokens >= budget:
        raise TurnError("over_budget", f"The turn was stopped at its budget (max_turn_tokens) of {budget:,} tokens.")
    return model


def _paused_response(run: AgentRun, tools: set[str]) -> ChatResponse[Any]:
    """Stand in for the model, making exactly the calls that were put to the user."""
    paused = list(run.resumed.values())
    if any(approval.tool not in tools or approval.id in run.arguments for approval in paused):
        raise TurnError("approval_closed", f"{run.config.name} no longer has the tool that was asked for. Nothing ran.")
    run.reasoning = paused[0].checkpoint.reasoning if paused[0].checkpoint else ()
    run.arguments |= {approval.id: approval.arguments for approval in paused}
    thoughts = [
        Content.from_text_reasoning(id=r.id, text=r.text, protected_data=r.protected_data) for r in run.reasoning
    ]
    calls = [Content.from_function_call(a.id, a.tool, arguments=to_json(a.arguments)) for a in paused]
    return ChatResponse(messages=Message("assistant", [*thoughts, *calls]), finish_reason="tool_calls")


def _note_calls(run: AgentRun, contents: list[Content]) -> None:
    scope = run.scope
    run.reasoning = tuple(
        Reasoning(id=content.id, text=content.text, protected_data=content.protected_data)
        for content in contents
        if content.type == "text_reasoning"
    )
    for call in contents:
        if call.type != "function_call":
            continue
        if not call.call_id or call.call_id in run.arguments:
            call.call_id = f"call_{secrets.token_hex(8)}"
        try:
            run.arguments[call.call_id] = read_arguments(call)
        except ValueError as error:
            run.arguments[call.call_id], run.unreadable[call.call_id] = {}, str(error)
        if not run.arguments[call.call_id]:
            call.arguments = "{}"
        scope.tool_calls += not (call.name or "").startswith(HANDOFF_PREFIX)
    if scope.tool_calls > (limit := scope.settings.max_tool_calls):
        raise TurnError("too_many_tool_calls", f"The turn was stopped at its limit (max_tool_calls) of {limit} calls.")
