"""Ties an agent's run to the turn: what it sees, how long it may take, and that it ends in an answer."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

from agent_framework import (
    AgentContext,
    AgentMiddleware,
    AgentResponse,
    AgentSession,
    Content,
    HistoryProvider,
    Message,
    SessionContext,
)

from ..config import AgentConfig
from ..errors import TurnError
from ..scope import AgentRun, current_run, current_turn
from ..scope.transcript import attachments_of
from ..tools.containment import contained
from .policy import Policy
from .questions import ask_model
from .structured import validated


class LogHistory(HistoryProvider):
    """Gives the framework the history that `AgentRuns` took from the log."""

    def __init__(self) -> None:
        super().__init__("log")

    async def before_run(self, *, context: SessionContext, **kwargs: Any) -> None:
        run = current_run.get()
        calls = [c.call_id or "" for last in run.messages[-1:] for c in last.contents if c.type == "function_call"]
        if calls and not any(message.role == "tool" for message in context.input_messages[:1]):
            # Middleware is running the agent again, and the framework saved the last calls but not their results.
            results = [Content.from_function_result(id, result=run.results.get(id, "Not run.")) for id in calls]
            run.messages.append(Message("tool", results))
        await super().before_run(context=context, **kwargs)

    async def get_messages(self, session_id: str | None, **kwargs: Any) -> list[Message]:
        return current_run.get().messages

    async def save_messages(self, session_id: str | None, messages: Sequence[Message], **kwargs: Any) -> None:
        current_run.get().messages.extend(messages)


class AgentRuns(AgentMiddleware):
    """The outermost middleware. Whatever a workflow passes in, the agent's input comes from this turn's log."""

    def __init__(self, config: AgentConfig, policy: Policy, *, holds_text: bool, consulted: bool) -> None:
        self._consulted = consulted
        self._config = config
        self._policy = policy
        self._holds_text = holds_text or consulted or policy.holds_text or config.output is not None
        # Authors' code may read the history, and edit it in place, so it gets copies that no other agent will see.
        self._private = bool(config.middleware or config.context or policy.middleware)

    async def process(self, context: AgentContext, call_next: Callable[[], Awaitable[None]]) -> None:
        scope, name = current_turn.get(), self._config.name
        seen = scope.transcript.view(name, scope.entries, private=self._private, own=self._config.history == "own")
        start = next((i for i in reversed(range(len(seen))) if seen[i].role == "user"), 0)
        context.messages = seen[start:]
        run = AgentRun(
            scope=scope,
            config=self._config,
            messages=seen[:start] if self._private else [],
            earlier=[] if self._private else seen[:start],
            holds_text=self._holds_text,
            resumed={id: approval for id, approval in scope.desk.waiting.items() if approval.agent == name},
            ask=partial(ask_model, getattr(context.agent, "client", None), self._policy),
        )
        # A workflow's agents have their steps' sessions, and several consultations may run at once.
        lasts = context.agent.name == name and not self._consulted
        context.session = (lasts and scope.sessions.pop(name, None)) or context.session or AgentSession()
        token = current_run.set(run)
        try:
            async with asyncio.timeout(self._config.timeout_seconds) as limit:
                with contained():
                    await call_next()
        except TimeoutError:
            if not limit.expired():  # pyright: ignore[reportPossiblyUnboundVariable]
                raise
            seconds = self._config.timeout_seconds
            raise TurnError("timeout", f"{name} did not finish within {seconds:g} s (timeout_seconds).") from None
        finally:
            current_run.reset(token)
        if lasts:
            scope.sessions[name] = context.session
        response = context.result if isinstance(context.result, AgentResponse) else AgentResponse()
        await self._conclude(run, response)
        # A workflow copies the response several times, and reads only its last message.
        context.result = response if self._consulted else AgentResponse(messages=response.messages[-1:])

    async def _conclude(self, run: AgentRun, response: AgentResponse[Any]) -> None:
        scope, name, output = run.scope, self._config.name, self._config.output
        replies = [(m.text, attachments_of(m.contents)) for m in response.messages if m.role == "assistant"]
        if not run.yielded and not (replies and (replies[-1][0].strip() or replies[-1][1])):
            raise TurnError("empty_response", f"The model gave {name} an empty reply. Send the message again.")
        if not run.holds_text:
            return
        if output:
            replies = [] if run.yielded else replies[-1:]
        checked = [
            (text and await self._policy.check_output(text, scope.turn.caller), files) for text, files in replies
        ]
        for text, files in checked:
            if output:
                scope.value = validated(output, text)
            if not self._consulted:
                scope.reply(name, text, files)
