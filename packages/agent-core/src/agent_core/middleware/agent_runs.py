"""Ties an agent's run to the turn: what it sees, how long it may take, and that it ends in an answer."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from agent_framework import AgentContext, AgentMiddleware, AgentResponse, HistoryProvider, Message

from ..config import AgentConfig
from ..errors import TurnError
from ..scope import AgentRun, current_run, current_turn
from ..scope.transcript import attachments_of


class LogHistory(HistoryProvider):
    """Gives the framework the history that `AgentRuns` took from the log."""

    def __init__(self) -> None:
        super().__init__("log")

    async def get_messages(self, session_id: str | None, **kwargs: Any) -> list[Message]:
        return current_run.get().messages

    async def save_messages(self, session_id: str | None, messages: Sequence[Message], **kwargs: Any) -> None:
        current_run.get().messages.extend(messages)


class AgentRuns(AgentMiddleware):
    """The outermost middleware. Whatever a workflow passes in, the agent's input comes from this turn's log."""

    def __init__(self, config: AgentConfig, *, holds_text: bool) -> None:
        self._config = config
        self._holds_text = holds_text

    async def process(self, context: AgentContext, call_next: Callable[[], Awaitable[None]]) -> None:
        scope, name = current_turn.get(), self._config.name
        # Authors' middleware may edit messages in place, so it gets copies that no other agent will see.
        seen = scope.transcript.view(name, scope.entries, private=bool(self._config.middleware or self._config.context))
        start = next((i for i in reversed(range(len(seen))) if seen[i].role == "user"), 0)
        context.messages = seen[start:]
        run = AgentRun(
            scope=scope,
            config=self._config,
            messages=seen[:start],
            holds_text=self._holds_text,
            resumed={id: approval for id, approval in scope.desk.waiting.items() if approval.agent == name},
        )
        token = current_run.set(run)
        try:
            async with asyncio.timeout(self._config.timeout_seconds) as limit:
                await call_next()
        except TimeoutError:
            if not limit.expired():  # pyright: ignore[reportPossiblyUnboundVariable]
                raise
            seconds = self._config.timeout_seconds
            raise TurnError("timeout", f"{name} did not finish within {seconds:g} s (timeout_seconds).") from None
        finally:
            current_run.reset(token)
        self._conclude(run, context.result if isinstance(context.result, AgentResponse) else AgentResponse())

    def _conclude(self, run: AgentRun, response: AgentResponse[Any]) -> None:
        name = self._config.name
        replies = [message for message in response.messages if message.role == "assistant"]
        if run.holds_text:
            for message in replies:
                run.scope.reply(name, message.text, attachments_of(message.contents))
        if not run.yielded and not (replies and (replies[-1].text.strip() or attachments_of(replies[-1].contents))):
            raise TurnError("empty_response", f"The model gave {name} an empty reply. Send the message again.")
