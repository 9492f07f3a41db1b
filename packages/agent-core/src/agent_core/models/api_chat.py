"""Chat Completions, as `OpenAIChatCompletionClient` calls it."""

from collections.abc import AsyncGenerator, AsyncIterable
from types import SimpleNamespace
from typing import Any

from openai.types.chat import ChatCompletion, ChatCompletionChunk

from .api import Api, checked
from .failures import failure
from .streams import Json, Piece


class ChatApi(Api):
    path = "/chat/completions"

    @property
    def chat(self) -> Any:
        return SimpleNamespace(completions=self)

    async def create(self, **options: Any) -> Any:
        reply = await self.post(options)
        if options["stream"]:
            return self.events(reply, options)
        return ChatCompletion.construct(**checked(reply.json(), "choices"))

    async def sift(self, events: AsyncIterable[Json]) -> AsyncGenerator[Json]:
        finished = False
        async for chunk in events:
            chunk["choices"] = choices = chunk.get("choices") or list[Json]()
            reasons = [choice["finish_reason"] for choice in choices if choice.get("finish_reason")]
            if "error" in reasons:
                raise failure("model_error")
            finished = finished or bool(reasons)
            if reasons or chunk.get("usage") or any(map(_news, choices)):
                yield chunk
        if not finished:
            raise failure("model_unreachable")

    def piece_of(self, event: Json) -> Piece | None:
        if len(event["choices"]) != 1 or event.get("usage"):
            return None
        choice = event["choices"][0]
        if choice.get("finish_reason") or choice.get("logprobs"):
            return None
        match _news(choice):
            case {"content": str(), **others} if not others:
                return Piece(choice.get("index"), choice["delta"], "content")
            case {"tool_calls": [{"index": int(index), "function": {"arguments": str()}}], **others} if not others:
                call = choice["delta"]["tool_calls"][0]
                if not call.get("id") and not call["function"].get("name"):
                    return Piece((choice.get("index"), index), call["function"], "arguments", is_call=True)
            case _:
                pass
        return None

    def typed(self, event: Json) -> Any:
        return ChatCompletionChunk.construct(**event)


def _news(choice: Json) -> Json:
    delta: Json = choice.get("delta") or {}
    return {name: value for name, value in delta.items() if value and name != "role"}
