"""What DevUI takes for an agent. Each run is one turn of the runtime."""

import secrets
from collections import defaultdict, deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Sequence
from contextlib import aclosing
from typing import Any

from agent_framework import AgentResponse, AgentResponseUpdate, AgentSession, Content, Message, ResponseStream

from ...events import ApprovalAsked, Done, Error, Event, Route, Text, ToolCalled, ToolReturned
from ...records import Attachment, Reply, ToolUse
from ...runtime.turns import Runtime
from ...specialist import FILE_SEARCH
from ...turn import Caller, Turn

Remember = Callable[[str, list[dict[str, Any]]], Awaitable[None]]


class Facade:
    def __init__(self, runtime: Runtime, caller: Caller, specialist: str | None, remember: Remember) -> None:
        """With no `specialist`, messages are routed."""
        self._runtime = runtime
        self._caller = caller
        self._specialist = specialist
        self._remember = remember
        self._asked: set[str] = set()
        # DevUI describes an agent from these three.
        self.name = specialist or "router"
        self.description = "The whole assistant: each message goes to the specialist that it is for."
        self.default_options: dict[str, Any] = {}
        if specialist:
            found = runtime.registry[specialist]
            config = found.config
            tools = [*found.function_tools, *(service.label for service in found.services)]
            self.description = config.description
            self.default_options = {
                "instructions": config.instructions,
                "model": runtime.settings.deployment(config.model),
                "tools": tools + [FILE_SEARCH] * config.file_search_enabled,
            }

    def run(
        self, messages: str | Message | Sequence[Message], *, session: AgentSession | None = None, **_: object
    ) -> ResponseStream[AgentResponseUpdate, AgentResponse[Any]]:
        contents = _contents_of(messages)
        turn = Turn(
            caller=self._caller,
            conversation=session.session_id if session else None,
            agent=self._specialist,
            text="\n".join(content.text or "" for content in contents if content.type == "text"),
            attachments=[
                Attachment(uri=content.uri, media_type=content.media_type or "", name=content.name)
                for content in contents
                if content.uri
            ],
            decisions={
                content.id or "": bool(content.approved)
                for content in contents
                if content.type == "function_approval_response"
            },
        )
        return ResponseStream(self._updates(turn), finalizer=AgentResponse[Any].from_updates)

    async def _updates(self, turn: Turn) -> AsyncGenerator[AgentResponseUpdate]:
        rendering = _Rendering(shows_routes=self._specialist is None)
        async with aclosing(self._runtime.run(turn)) as events:
            async for event in events:
                if isinstance(event, ApprovalAsked):
                    # The runtime repeats those that still wait, and the page would add a second button for each.
                    if event.id in self._asked:
                        continue
                    self._asked.add(event.id)
                contents = list(rendering.contents(event))
                if isinstance(event, Done | Error) and event.conversation:
                    files = await self._files(event) if isinstance(event, Done) else []
                    shown = [
                        *_message("user", turn.text, turn.attachments),
                        *_message("assistant", rendering.text, files),
                    ]
                    await self._remember(event.conversation, shown)
                    if files:
                        # DevUI fails on a file in a stream, but shows one in a conversation that it opens.
                        contents.append(
                            Content.from_text(
                                "\n\n*To see what is attached, reload the page and open this conversation.*"
                            )
                        )
                yield AgentResponseUpdate(role="assistant", contents=contents)

    async def _files(self, done: Done) -> list[Attachment]:
        conversation = await self._runtime.conversations.read(self._caller, done.conversation)
        return [
            file
            for entry in conversation.turns[-1].entries
            if isinstance(entry, Reply) or (isinstance(entry, ToolUse) and entry.redacted is None)
            for file in entry.attachments
        ]


class _Rendering:
    def __init__(self, *, shows_routes: bool) -> None:
        self.text = ""
        self._shows_routes = shows_routes
        self._calls: defaultdict[str, deque[str]] = defaultdict(deque)
        self._last: Event | None = None

    def contents(self, event: Event) -> Iterator[Content]:
        match event:
            case Route():
                if self._shows_routes:
                    step = f"`{event.agent}` ({event.by})"
                    yield self._text(f" → {step}") if isinstance(self._last, Route) else self._paragraph(step)
            case Text():
                yield self._text(event.delta) if isinstance(self._last, Text) else self._paragraph(event.delta)
            case ToolCalled():
                self._calls[event.tool].append(id := _new_id())
                yield Content.from_function_call(id, event.tool, arguments=event.arguments)
            case ToolReturned():
                waiting = self._calls[event.tool]
                yield Content.from_function_result(waiting.popleft() if waiting else _new_id(), result=event.result)
            case ApprovalAsked():
                call = Content.from_function_call(_new_id(), event.tool, arguments=event.arguments)
                yield Content.from_function_approval_request(event.id, call)
            case Done():
                used_in, used_out = event.usage.input_tokens, event.usage.output_tokens
                yield Content.from_usage(
                    {
                        "input_token_count": used_in,
                        "output_token_count": used_out,
                        "total_token_count": used_in + used_out,
                    }
                )
            case Error():
                # Sent as an error, its message would be hidden behind any text, and the page would wait for ever.
                yield self._paragraph(f"**Error** (`{event.code}`): {event.message}")
        self._last = event

    def _paragraph(self, text: str) -> Content:
        return self._text(f"\n\n{text}" if self.text else text)

    def _text(self, text: str) -> Content:
        self.text += text
        return Content.from_text(text)


def _contents_of(messages: str | Message | Sequence[Message]) -> list[Content]:
    if isinstance(messages, str):
        return [Content.from_text(messages)]
    listed = [messages] if isinstance(messages, Message) else messages
    return [content for message in listed if message.role == "user" for content in message.contents]


def _message(role: str, text: str, files: Sequence[Attachment]) -> list[dict[str, Any]]:
    content: list[dict[str, Any]] = [{"type": "text", "text": text}] if text else []
    for file in files:
        if file.media_type.startswith("image/"):
            content.append({"type": "input_image", "image_url": file.uri})
        else:
            content.append({"type": "input_file", "file_url": file.uri, "filename": file.name})
    return [{"role": role, "content": content}] if content else []


def _new_id() -> str:
    return f"call_{secrets.token_hex(6)}"
