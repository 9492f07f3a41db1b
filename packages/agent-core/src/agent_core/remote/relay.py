"""A chat client with a remote agent where the model would be, so that the specialist is an agent like any other."""

import secrets
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping, Sequence
from contextlib import aclosing
from contextvars import ContextVar
from itertools import pairwise
from typing import Any, ClassVar

from agent_framework import (
    BaseChatClient,
    ChatMiddlewareLayer,
    ChatResponse,
    ChatResponseUpdate,
    Content,
    ContextProvider,
    FunctionInvocationLayer,
    Message,
    ResponseStream,
    SessionContext,
)
from agent_framework.observability import ChatTelemetryLayer

from ..config import HANDOFF_PREFIX, TRIAGE
from ..errors import TurnError
from ..records import Entry, Handoff, Reply
from ..scope import current_run
from ..scope.transcript import attachments_of, content_of
from .link import Interrupted, Unavailable
from .thread import Part, Thread
from .transport import Declined, Transport

_thread: ContextVar[Thread] = ContextVar("thread")
_HAND_BACK = HANDOFF_PREFIX + TRIAGE


class Relaying(ContextProvider):
    """Goes with a `RelayClient`, and gives it the thread of each run."""

    def __init__(self, transport: Callable[[], Transport]) -> None:
        super().__init__("relay")
        self._transport = transport

    async def before_run(self, *, context: SessionContext, **kwargs: Any) -> None:
        run = current_run.get()
        _thread.set(thread := Thread(run, run.config.name, self._transport(), as_tool=False))
        context.extend_tools(self.source_id, await thread.paused_tools())


class RelayClient(FunctionInvocationLayer[Any], ChatMiddlewareLayer[Any], ChatTelemetryLayer[Any], BaseChatClient[Any]):
    OTEL_PROVIDER_NAME: ClassVar[str] = "agent_core.relay"

    def _inner_get_response(
        self, *, messages: Sequence[Message], stream: bool, options: Mapping[str, Any], **kwargs: Any
    ) -> Awaitable[ChatResponse] | ResponseStream[ChatResponseUpdate, ChatResponse]:
        updates = _updates(_thread.get(), messages, options)

        async def whole() -> ChatResponse[Any]:
            return ChatResponse.from_updates([update async for update in updates])

        return ResponseStream(updates, finalizer=ChatResponse.from_updates) if stream else whole()


async def _updates(
    thread: Thread, messages: Sequence[Message], options: Mapping[str, Any]
) -> AsyncGenerator[ChatResponseUpdate]:
    scope, label = thread.run.scope, thread.transport.label
    can_hand_back = any(getattr(tool, "name", "") == _HAND_BACK for tool in options.get("tools", ()))
    # It was counted on the way in, and is no call to a model.
    scope.usage.model_calls -= 1
    reply = _after_decision if scope.turn.decisions and messages[-1].role == "tool" else _to_message
    try:
        async with aclosing(reply(thread, messages)) as parts:
            async for part in parts:
                yield ChatResponseUpdate(role="assistant", contents=[_content(part)])
    except Unavailable as error:
        # The message may be here only because the last one was, and be for someone who is working.
        stayed = scope.previous == thread.run.config.name and not any(isinstance(e, Handoff) for e in scope.entries)
        if not (can_hand_back and stayed):
            raise TurnError("unavailable", f"The {label} is unavailable: {error}") from None
        yield _hand_back("I am unavailable now. If this is for me, tell the user so.")
    except Interrupted as error:
        raise TurnError("remote_error", f"The {label} may have acted on the message, but {error}") from None
    except Declined:
        if not can_hand_back:
            raise TurnError("remote_error", f"The {label} declined the message.") from None
        yield _hand_back("I decline this.")
    thread.run.yielded |= thread.is_waiting
    yield ChatResponseUpdate(role="assistant", contents=[], finish_reason="stop")


def _hand_back(note: str) -> ChatResponseUpdate:
    call = Content.from_function_call(secrets.token_hex(8), _HAND_BACK, arguments={"note": note})
    return ChatResponseUpdate(role="assistant", contents=[call])


def _to_message(thread: Thread, messages: Sequence[Message]) -> AsyncGenerator[Part]:
    scope, name = thread.run.scope, thread.run.config.name
    last = max(index for index, message in enumerate(messages) if message.role == "user")
    notes = [
        f"[Note from {entry.agent}] {entry.note}"
        for entry in scope.entries[scope.start :]
        if isinstance(entry, Handoff) and entry.note and entry.agent != name and entry.to in (name, TRIAGE)
    ]
    recap = _recap(messages[:last], scope.entries[: scope.start], name) if scope.start else []
    return thread.say("\n\n".join([*recap, messages[last].text, *notes]), attachments_of(messages[last].contents))


def _recap(messages: Sequence[Message], history: Sequence[Entry], name: str) -> list[str]:
    """Retell history that came with the turn, which the new remote context lacks, less what others answered."""
    others = {entry.text for entry in history if isinstance(entry, Reply) and entry.agent not in (name, TRIAGE)}
    lines = [
        f"user: {asked.text}\nassistant: {answer.text}"
        for asked, answer in pairwise(messages)
        if (asked.role, answer.role) == ("user", "assistant") and answer.text not in others
    ]
    return ["[Earlier in this conversation]", *lines, "[The new message]"] if lines else []


async def _after_decision(thread: Thread, messages: Sequence[Message]) -> AsyncGenerator[Part]:
    try:
        parts = await thread.send_rejections()
    except (Unavailable, Interrupted, Declined, TurnError):
        # Nothing runs there without our approval, so a rejection holds even if it is not delivered.
        parts = []
    parts = parts or thread.answer
    if not parts and not thread.is_waiting:
        parts = [str(content.result) for content in messages[-1].contents[-1:]]
    for part in parts:
        yield part


def _content(part: Part) -> Content:
    return Content.from_text(part) if isinstance(part, str) else content_of(part)
