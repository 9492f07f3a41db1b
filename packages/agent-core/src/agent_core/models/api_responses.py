"""Responses, as `OpenAIChatClient` calls it, with what Foundry does differently."""

import json
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Iterable
from contextlib import asynccontextmanager
from types import SimpleNamespace
from typing import Any, get_args

from openai import BadRequestError, pydantic_function_tool
from openai.types.responses import Response, ResponseStreamEvent

from .api import Api, checked
from .connection import Connection
from .failures import ServiceFailure, failure
from .streams import Json, Piece

ENCRYPTED = "reasoning.encrypted_content"
PACKED = "foundry-item:"
FOUNDRY_FIELDS = ("type", "id", "response_id", "status", "summary", "content")
EVENTS: dict[str, Any] = {
    get_args(event.model_fields["type"].annotation)[0]: event for event in get_args(get_args(ResponseStreamEvent)[0])
}
ENDINGS = ("response.completed", "response.incomplete", "response.failed")


class ResponsesApi(Api):
    path = "/responses"

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self.responses = self.with_raw_response = self
        self._without_reasoning: set[str] = set()

    async def create(self, **options: Any) -> Any:
        reply = await self._send(options)
        if options["stream"]:
            return SimpleNamespace(headers=reply.response.headers, parse=lambda: self.events(reply, options))
        response = Response.construct(**_finished(reply.json()))
        return SimpleNamespace(headers=reply.headers, parse=lambda: response)

    parse = create

    @asynccontextmanager
    async def stream(self, **options: Any) -> AsyncGenerator[AsyncIterator[Any]]:
        options["stream"] = True
        async with self.events(await self._send(options), options) as events:
            yield events

    async def _send(self, options: Json) -> Any:
        """Change `options` in place to what the service takes."""
        if output := options.pop("text_format", None):
            strict: Any = pydantic_function_tool(output)["function"]
            schema = {"type": "json_schema", "name": strict["name"], "schema": strict["parameters"], "strict": True}
            options["text"] = options.get("text", {}) | {"format": schema}
        options["input"] = _in_spoken_order(map(_unpack, options["input"]))
        try:
            return await self._post_for_reasoning(options)
        except BadRequestError as error:
            # An approval may be answered on another deployment, which cannot read the reasoning that led to it.
            if error.code != "invalid_encrypted_content":
                raise
        options["input"] = _without_reasoning(options["input"])
        return await self._post_for_reasoning(options)

    async def _post_for_reasoning(self, options: Json) -> Any:
        # Reasoning models need this to go on after a tool call. Other models on Azure may refuse it.
        if options["model"] not in self._without_reasoning:
            try:
                return await self.post(options)
            except BadRequestError as error:
                if error.param != "include" and "Encrypted content is not supported" not in error.message:
                    raise
                self._without_reasoning.add(options["model"])
        if others := [name for name in options.pop("include", ()) if name != ENCRYPTED]:
            options["include"] = others
        return await self.post(options)

    async def sift(self, events: AsyncIterable[Json]) -> AsyncGenerator[Json]:
        finished = failed = False
        streamed: set[object] = set()
        async for event in events:
            match kind := event.get("type"):
                case "response.output_text.delta" | "response.refusal.delta":
                    streamed.add(_part_of(event))
                case "response.output_text.done" | "response.refusal.done" if _part_of(event) in streamed:
                    continue
                case "response.content_part.added" if not event["part"].get("text"):
                    continue
                case "response.output_item.added" if event["item"]["type"] == "message":
                    continue
                case "response.created" | "response.in_progress" | "response.content_part.done":
                    continue
                case "response.output_item.done":
                    _pack(event["item"])
                case "response.failed" if not event["response"].get("error"):
                    # Azure gives the reason in the next event.
                    failed = True
                    continue
                case "error":
                    raise ServiceFailure(event)
                case _ if kind in ENDINGS:
                    event["response"], finished = _finished(event["response"]), True
                case _:
                    pass
            if kind in EVENTS:
                yield event
        if not finished:
            raise failure("model_error" if failed else "model_unreachable")

    def piece_of(self, event: Json) -> Piece | None:
        if not event["type"].endswith(".delta") or event.get("logprobs"):
            return None
        place = event.get("output_index"), event.get("content_index"), event.get("summary_index")
        return Piece((event["type"], place), event, "delta", is_call="function_call" in event["type"])

    def typed(self, event: Json) -> Any:
        return EVENTS[event["type"]].construct(**event)


def _part_of(event: Json) -> object:
    return event.get("output_index"), event.get("content_index")


def _finished(body: object) -> Json:
    response = checked(body, "output")
    details: Json = response.get("incomplete_details") or {}
    stopped_early = details.get("reason") in ("max_output_tokens", "content_filter")
    if response.get("status") != "completed" and not stopped_early:
        raise failure("model_error", "it did not finish")
    for item in response["output"]:
        _pack(item)
    # A reply repeats the request's tools, which are slow to parse and which nobody reads.
    return response | {"tools": [], "instructions": None}


def _in_spoken_order(items: Iterable[Json]) -> list[Json]:
    """The framework puts what a model said before its calls after them, between the calls and their results."""
    ordered: list[Json] = []
    for item in items:
        place = len(ordered)
        while item.get("role") == "assistant" and place and ordered[place - 1].get("type") == "function_call":
            place -= 1
        ordered.insert(place, item)
    return ordered


def _without_reasoning(items: list[Json]) -> list[Json]:
    """A call's id ties it to its reasoning, so that goes too."""
    kept = (item for item in items if item.get("type") != "reasoning")
    return [{name: value for name, value in item.items() if name != "id"} for item in kept]


def _pack(item: Json) -> None:
    """Foundry wants unencrypted reasoning back whole, and encrypted content is all that the framework carries."""
    if item.get("type") == "reasoning" and item.get("response_id") and not item.get("encrypted_content"):
        item["encrypted_content"] = PACKED + json.dumps({name: item[name] for name in FOUNDRY_FIELDS if name in item})


def _unpack(item: Json) -> Json:
    packed = item.get("encrypted_content", "")
    return json.loads(packed.removeprefix(PACKED)) if packed.startswith(PACKED) else item
