"""Refuses input past a specialist's limits, before any model is called."""

from collections.abc import Awaitable, Callable

from agent_framework import AgentContext, AgentMiddleware

from ..config import AgentConfig
from ..errors import TurnError
from ..scope import current_turn


def check_length(text: str, limit: int, what: str = "The message") -> None:
    if len(text) > limit:
        raise TurnError(
            "input_too_long",
            f"{what} has {len(text):,} characters, and the limit (max_input_length) is {limit:,}. Shorten it.",
        )


class InputGuard(AgentMiddleware):
    def __init__(self, config: AgentConfig) -> None:
        self._config = config

    async def process(self, context: AgentContext, call_next: Callable[[], Awaitable[None]]) -> None:
        said = [message.text for message in context.messages if message.role == "user" and message.text]
        for text in said:
            check_length(text, self._config.max_input_length)
        if (scope := current_turn.get(None)) is not None:
            count = scope.message_count
        else:
            state = context.session.state if context.session else {}
            count = state["user_messages"] = state.get("user_messages", 0) + len(said)
        if count > (limit := self._config.max_conversation_turns):
            raise TurnError(
                "too_many_turns",
                f"This conversation is at its limit (max_conversation_turns) of {limit:,} turns. Start a new one.",
            )
        await call_next()
