"""The project's guardrails. Any of them that fails blocks what it was checking."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from agent_framework import FunctionInvocationContext, FunctionMiddleware

from ..config import is_routing_tool
from ..errors import Blocked, ToolError
from ..records import Entry, UserMessage
from ..scope import current_run
from ..settings import Settings
from ..tools.containment import contained
from ..tools.injection import call_function
from ..turn import Caller, Turn
from .logs import log_failure
from .once import APPROVED

log = logging.getLogger("agent_core.policy")


class Policy:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._input = [settings.resolve(name) for name in settings.input_guardrails]
        self._tool = [settings.resolve(name) for name in settings.tool_guardrails]
        self._output = [settings.resolve(name) for name in settings.output_guardrails]
        self.middleware = [settings.resolve(name) for name in settings.middleware]
        self.holds_text = bool(self._output)

    async def check_input(self, turn: Turn) -> Turn:
        """Return the turn as the guardrails leave it. History that a client sends is its input too."""
        if not self._input or turn.decisions:
            return turn
        history: list[Entry] = []
        for entry in turn.history:
            if isinstance(entry, UserMessage):
                try:
                    text = await self._pass(self._input, entry.text, turn.caller)
                except Blocked:
                    # Chat front ends resend a refused message for ever after.
                    continue
                entry = UserMessage(text=text, attachments=entry.attachments)
            history.append(entry)
        return replace(turn, text=await self._pass(self._input, turn.text, turn.caller), history=history)

    async def check_output(self, text: str, caller: Caller) -> str:
        return await self._pass(self._output, text, caller)

    async def check_tool(self, agent: str, tool: str, arguments: dict[str, Any], caller: Caller) -> None:
        """Raise a `ToolError` if the call may not be made."""
        try:
            for guardrail in self._tool:
                await self._call(guardrail, agent, tool, arguments, caller)
        except Blocked as blocked:
            raise ToolError(f"not run. {blocked}") from None

    async def _pass(self, guardrails: list[Any], text: str, caller: Caller) -> str:
        for guardrail in guardrails:
            replaced = await self._call(guardrail, text, caller)
            text = replaced if isinstance(replaced, str) else text
        return text

    async def _call(self, guardrail: Any, *arguments: object) -> object:
        try:
            with contained():
                verdict = await call_function(guardrail, *arguments)
        except Blocked:
            raise
        except Exception as error:
            log_failure(log, "A guardrail", error, self._settings)
            raise Blocked("A guardrail failed, so this was blocked.") from None
        if verdict is False:
            raise Blocked("The assistant's policy does not allow this.")
        return verdict


class ToolPolicy(FunctionMiddleware):
    """Runs inside authors' middleware, and so checks the arguments that the tool will really get, and sees each try."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    async def process(self, context: FunctionInvocationContext, call_next: Callable[[], Awaitable[None]]) -> None:
        run, name = current_run.get(), context.function.name

        async def call() -> None:
            if not is_routing_tool(name):
                await self._policy.check_tool(run.config.name, name, dict(context.arguments), run.scope.turn.caller)
            await call_next()

        approved = context.metadata.get(APPROVED)
        await (approved.make(context, call) if approved else call())
