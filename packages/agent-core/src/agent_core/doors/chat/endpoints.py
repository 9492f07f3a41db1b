"""`/v1/chat/completions` and `/v1/models`."""

import secrets
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, asynccontextmanager
from typing import Any, Literal

from msgspec import Struct
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from ...events import Done, Error, Text
from ...turn import Turn
from ..bodies import EventStream, frame, json_response
from ..openai_api import ROUTER, Part, Transcripts, error_of, message_of, parse, specialist_named
from ..refusals import Refusal
from ..service import Service


class ChatMessage(Struct):
    role: Literal["user", "assistant", "system", "developer", "tool", "function"]
    content: str | list[Part] | None = None


class StreamOptions(Struct):
    include_usage: bool | None = None


class ChatRequest(Struct):
    messages: list[ChatMessage]
    model: str | None = None
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = None


@asynccontextmanager
async def open_routes(service: Service) -> AsyncGenerator[Sequence[BaseRoute]]:
    chat = Chat(service)
    yield [
        route
        for root in ("/v1", "")
        for route in (
            Route(f"{root}/chat/completions", chat.complete, methods=["POST"]),
            Route(f"{root}/models", chat.list_models),
            Route(f"{root}/models/{{name}}", chat.get_model),
        )
    ]


class Chat:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._transcripts = Transcripts(service)
        described = {} if service.alone else {ROUTER: service.settings.assistant_description}
        described |= {specialist.name: specialist.config.description for specialist in service.runtime.registry}
        self._models = {
            name: {"id": name, "object": "model", "created": int(time.time()), "owned_by": ROUTER, "description": text}
            for name, text in described.items()
        }

    async def list_models(self, _: Request) -> Response:
        return json_response({"object": "list", "data": list(self._models.values())})

    async def get_model(self, request: Request) -> Response:
        if model := self._models.get(request.path_params["name"]):
            return json_response(model)
        raise Refusal("not_found", "There is no such model. GET /v1/models lists them.")

    async def complete(self, request: Request) -> Response:
        asked = parse(await request.body(), ChatRequest)
        agent = self._service.alone or specialist_named(asked.model, self._service)
        messages = [message for given in asked.messages if (message := message_of(given.role, given.content))]
        turn = self._transcripts.fill(Turn(caller=request.user, agent=agent, persist=False), messages)
        head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": agent or ROUTER}
        if asked.stream:
            self._service.check(turn)
            with_usage = bool(asked.stream_options and asked.stream_options.include_usage)
            return EventStream(self._stream(turn, {**head, "object": "chat.completion.chunk"}, with_usage))
        done = await self._service.answer(turn)
        self._transcripts.remember(turn.caller, done)
        message = {"role": "assistant", "content": done.text, "refusal": None}
        choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": "stop"}
        return json_response(
            {**head, "object": "chat.completion", "choices": [choice], "usage": _usage(done), **_ours(done)}
        )

    async def _stream(self, turn: Turn, head: dict[str, Any], with_usage: bool) -> AsyncGenerator[bytes]:
        def chunk(delta: dict[str, str], finish: str | None = None, **more: Any) -> bytes:
            return frame({**head, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}], **more})

        yield chunk({"role": "assistant", "content": ""})
        async with aclosing(self._service.run(turn)) as events:
            async for event in events:
                if isinstance(event, Text):
                    yield chunk({"content": event.delta})
                elif isinstance(event, Error):
                    yield frame({"error": error_of(Refusal.of(event))})
                elif isinstance(event, Done):
                    self._transcripts.remember(turn.caller, event)
                    usage = frame({**head, "choices": [], "usage": _usage(event)}) if with_usage else b""
                    yield chunk({}, "stop", **_ours(event)) + usage
        yield b"data: [DONE]\n\n"


def _ours(done: Done) -> dict[str, Any]:
    return {"specialist": done.agent, "value": done.value}


def _usage(done: Done) -> dict[str, int]:
    read, written = done.usage.input_tokens, done.usage.output_tokens
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
