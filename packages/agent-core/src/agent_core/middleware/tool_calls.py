"""What happens around each tool call: approval, the journal, events and the log."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from datetime import UTC, datetime
from typing import Any

from agent_framework import (
    Content,
    FunctionInvocationContext,
    FunctionMiddleware,
    FunctionTool,
    MiddlewareFailure,
    MiddlewareTermination,
)

from ..config import TRIAGE, is_routing_tool
from ..errors import Blocked, StoreError, ToolError, TurnError
from ..events import ToolCalled, ToolReturned
from ..records import Approval, ToolUse
from ..scope import AgentRun, current_run
from ..scope.desk import result_for_model
from ..scope.transcript import attachments_of, excerpt
from ..scope.turn_scope import storable
from ..stores.base import digest, to_json
from ..tools.containment import contained
from ..tools.injection import current_call
from ..turn import Caller, ToolCall
from .arguments import check_arguments
from .logs import log_failure, tools_log
from .once import APPROVED, ApprovedCall
from .policy import Policy

LONGEST_RESULT = 10_000_000
CANNOT_ASK = "Not run: this needs approval, which cannot be given here. Tell the user to ask in a stored conversation."
NO_OTHER_APPROVER = "Not run: the user is this tool's only approver, and no one can approve their own request."
INTERRUPTED = "Outcome unknown: the call was interrupted. It may or may not have taken effect."
RESULT_LOST = "The tool ran, but its result cannot be shown. Do not run it again."

Next = Callable[[], Awaitable[None]]


class ToolErrors(FunctionMiddleware):
    """For an agent that runs outside a `Runtime`: lets a `ToolError`'s text, and no other, reach the model."""

    async def process(self, context: FunctionInvocationContext, call_next: Next) -> None:
        try:
            await call_next()
        except ToolError as error:
            context.result = f"Error: {error}"


class ToolCalls(FunctionMiddleware):
    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    async def process(self, context: FunctionInvocationContext, call_next: Next) -> None:
        if is_routing_tool(context.function.name):
            return await call_next()
        try:
            await _Call(current_run.get(), self._policy, context, call_next).make()
        except StoreError as error:
            # The framework turns any other exception into a result, and carries on.
            raise MiddlewareFailure from error


class _Call:
    def __init__(self, run: AgentRun, policy: Policy, context: FunctionInvocationContext, call_next: Next) -> None:
        self._policy = policy
        self._run = run
        self._scope = run.scope
        self._context = context
        self._call_next = call_next
        self._agent = run.config.name
        self._tool = context.function.name
        self._id: str = context.metadata["call_id"]
        self._arguments = run.arguments[self._id]
        self._approval = run.resumed.pop(self._id, None)

    async def make(self) -> None:
        desk = self._scope.desk
        if self._approval:
            await self._decide(self._approval)
        elif problem := self._run.unreadable.get(self._id):
            await self._refuse(f"Error: not run, as the arguments cannot be read. {problem}")
        elif problem := check_arguments(self._context.function, self._arguments):
            await self._refuse(f"Error: {problem}")
        elif not (approvers := self._approvers()) and self._tool not in self._run.gated:
            await self._invoke()
        elif desk.can_ask:
            await self._ask(approvers)
        else:
            await self._refuse(CANNOT_ASK)

    def _approvers(self) -> Sequence[str]:
        function, setting = self._context.function, self._scope.settings.approvers
        named = setting.get(f"{self._agent}.{self._tool}") or (function.additional_properties or {}).get("approvers")
        if not named and setting and function.input_model is None:
            # A server's tools cannot be checked at start-up, and a misspelt name must not leave one unguarded.
            offered = {f"{self._agent}.{getattr(tool, 'name', '')}" for tool in self._context.tools or ()}
            unmatched = [key for key in setting if key.startswith(f"{self._agent}.") and key not in offered]
            named = [user for key in unmatched for user in setting[key]]
        return [named] if isinstance(named, str) else named or ()

    async def _ask(self, approvers: Sequence[str]) -> None:
        arguments, desk, caller = self._declared_arguments(), self._scope.desk, self._scope.turn.caller
        try:
            await self._policy.check_tool(self._agent, self._tool, arguments, caller)
        except ToolError as error:
            return await self._refuse(f"Error: {error}")
        others = tuple(dict.fromkeys(user for user in approvers if not _same_hands(Caller(user), caller)))
        if approvers and not others:
            return await self._refuse(NO_OTHER_APPROVER)
        for parked in desk.parked:
            if (parked.agent, parked.tool, parked.arguments) == (self._agent, self._tool, arguments):
                return await self._refuse(result_for_model(parked))
        desk.ask(self._agent, self._tool, arguments, self._run.reasoning, others)
        self._pause()

    async def _refuse(self, why: str) -> None:
        self._announce()
        await self._log(why)

    async def _decide(self, approval: Approval) -> None:
        desk = self._scope.desk
        match self._scope.turn.decisions.get(approval.id):
            case None:
                self._pause()
            case False:
                await self._log(result_for_model(desk.reject(approval)))
            case True:
                running = await desk.claim(approval)
                succeeded, result = await self._invoke()
                await desk.finish(running, "succeeded" if succeeded else "failed", result)

    async def _invoke(self) -> tuple[bool, str]:
        scope = self._scope
        self._announce()
        same_call = [scope.turn.caller.user_id, scope.conversation, scope.message_count, self._tool, self._arguments]
        key = self._approval.id if self._approval else digest(to_json([self._agent, *same_call]))
        asked_at = datetime.fromtimestamp(self._approval.requested_at if self._approval else time.time(), UTC)
        current_call.set(ToolCall(conversation=scope.conversation, asked_at=asked_at.astimezone(), idempotency_key=key))
        approved = ApprovedCall()
        if self._approval:
            self._context.metadata[APPROVED] = approved
        try:
            with contained():
                await self._call_next()
        except asyncio.CancelledError:
            # It may still take effect, so a resend must not repeat it blindly. An approval has its journal for that.
            if not self._approval and self._agent != TRIAGE:
                scope.tools_ran = True
                use = ToolUse(agent=self._agent, tool=self._tool, arguments=self._arguments, result=INTERRUPTED)
                scope.entries.append(use)
            raise
        except MiddlewareTermination as stop:
            # An author's middleware answered in the tool's place. The model still has to word the reply.
            succeeded, result = False, self._context.result or stop.result
        except ToolError as error:
            succeeded, result = False, f"Error: {error}"
        except Exception as error:
            if isinstance(error, MiddlewareFailure | StoreError):
                raise
            log_failure(tools_log, f"Tool {self._tool} of {self._agent}", error, scope.settings)
            succeeded, result = False, RESULT_LOST if approved.outcome == "succeeded" else "Error: the tool failed."
        else:
            succeeded, result = True, self._context.result
        if approved.outcome == "running":
            # Ends the turn, which journals the outcome as unknown and tells the user so.
            raise MiddlewareFailure from TurnError("outcome_unknown", f"{self._tool} was interrupted.")
        succeeded = approved.outcome == "succeeded" if approved.outcome else succeeded
        scope.tools_ran = True
        return succeeded, await self._log(result)

    def _announce(self) -> None:
        self._scope.emit(ToolCalled(agent=self._agent, tool=self._tool, arguments=self._arguments))

    async def _log(self, result: object) -> str:
        """Log the whole result, and give the model and the caller as much of it as they should see."""
        parts = FunctionTool.parse_result(result)
        text = storable("\n".join(part.text or "" for part in parts if part.type == "text"))
        files = attachments_of(parts)
        if (size := len(text) + sum(len(file.uri) for file in files)) > LONGEST_RESULT:
            text = f"Error: the tool ran, but its result has {size:,} characters and the limit is {LONGEST_RESULT:,}."
            parts, files = [], ()
        for_model = excerpt(text, self._scope.settings.max_tool_result_length)
        try:
            for_user = await self._policy.check_output(for_model, self._scope.turn.caller)
        except Blocked:
            for_user = "[withheld]"
        self._scope.entries.append(
            ToolUse(
                agent=self._agent,
                tool=self._tool,
                arguments=self._arguments,
                result=text,
                attachments=files,
                redacted=None if for_user == for_model else for_user,
            )
        )
        self._scope.emit(ToolReturned(agent=self._agent, tool=self._tool, result=for_user))
        self._context.result = [Content.from_text(for_model), *(part for part in parts if part.type != "text")]
        self._run.results[self._id] = self._context.result
        return for_user

    def _declared_arguments(self) -> dict[str, Any]:
        """Leave out what the tool would ignore, so that the user approves exactly what will run."""
        if self._context.function.input_model is None:
            return self._arguments
        declared = self._context.function.parameters().get("properties", {})
        return {name: value for name, value in self._arguments.items() if name in declared}

    def _pause(self) -> None:
        self._run.paused = self._run.yielded = True
        raise MiddlewareTermination


def _same_hands(one: Caller, other: Caller) -> bool:
    """Anyone can act for a user of their own, and must not approve their own request that way."""
    return one == other or one.user_id == other.principal or other.user_id == one.principal
