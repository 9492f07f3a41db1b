"""The server's side of the Chat Completions API."""

import time
from collections.abc import Iterator
from typing import Any

from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming

from . import wire
from .script import Answer, Item, ModelRequest
from .wire import Json, require

ROLES: Json = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant", "tool": "tool"}


class ChatWire:
    def read(self, body: Json) -> tuple[list[Item], list[str]]:
        """Return a request's messages and tool names, or refuse it."""
        wire.check_parameters(body, CompletionCreateParamsStreaming.__annotations__)
        require(body.get("messages"), "'messages' is empty.")
        require(body.get("stream") or "stream_options" not in body, "'stream_options' needs 'stream'.")
        require(body.get("tools") or "parallel_tool_calls" not in body, "'parallel_tool_calls' needs 'tools'.")
        asked: Any = body.get("response_format") or {}
        if output := asked.get("json_schema"):
            wire.check_schema(output["name"], output["schema"], strict=bool(output.get("strict")))
        items = [_read_message(message) for message in body["messages"]]
        wire.check_pairs(items, adjacent=True)
        return items, wire.read_tools([tool["function"] for tool in body.get("tools", [])], body)

    def whole(self, request: ModelRequest, answer: Answer) -> Json:
        message: Json = {"role": "assistant", "content": answer.text or (None if answer.calls else "")}
        if answer.calls:
            message["tool_calls"] = _calls(answer)
        choice = {"index": 0, "message": message, "finish_reason": _finish(answer)}
        return _head(request, "chat.completion") | {"choices": [choice], "usage": _usage(request, answer)}

    def failed(self, request: ModelRequest, error: Json) -> list[Json]:
        return [error]

    def events(self, request: ModelRequest, answer: Answer, size: int, *, cut: bool) -> Iterator[Json | str]:
        head = _head(request, "chat.completion.chunk")

        def chunk(finish: str | None = None, **delta: Any) -> Json:
            return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

        yield chunk(role="assistant", content=None if answer.calls else "")
        for piece in wire.pieces(answer.text, size):
            yield chunk(content=piece)
        if cut:
            return
        for index, call in enumerate(_calls(answer)):
            yield chunk(tool_calls=[call | {"index": index, "function": call["function"] | {"arguments": ""}}])
            for piece in wire.pieces(call["function"]["arguments"], size):
                yield chunk(tool_calls=[{"index": index, "function": {"arguments": piece}}])
        if answer.finish == "content_filter":
            # Azure's filter reports in a chunk of its own, which lacks the usual fields.
            blank: Json = {"id": "", "object": "", "created": 0, "model": ""}
            verdict = {"violence": {"filtered": True, "severity": "high"}}
            yield blank | {"choices": [{"index": 0, "finish_reason": answer.finish, "content_filter_results": verdict}]}
        else:
            yield chunk(_finish(answer))
        if request.body.get("stream_options", {}).get("include_usage"):
            yield head | {"choices": [], "usage": _usage(request, answer)}
        yield "[DONE]"


def _read_message(message: Json) -> Item:
    role, content = ROLES[message["role"]], message.get("content")
    calls = [wire.read_call(call["function"], call["id"]) for call in message.get("tool_calls", [])]
    require(content is not None or calls, f"A message of the role {role!r} has no content.")
    require(wire.NAME.fullmatch(message.get("name", "-")), f"A message's name does not match {wire.NAME.pattern}.")
    parts: list[Json] = [{"type": "text", "text": content}] if isinstance(content, str) else content or []
    allowed = ("text", "image_url", "input_audio", "file") if role == "user" else ("text", "refusal")
    for part in parts:
        require(part["type"] in allowed, f"A message of the role {role!r} cannot hold {part['type']!r}.")
        if part["type"] == "file":
            wire.check_file(part["file"])
    images = [wire.read_image(part["image_url"]["url"]) for part in parts if part["type"] == "image_url"]
    return Item(role, "".join(part.get("text", "") for part in parts), images, calls, message.get("tool_call_id"))


def _head(request: ModelRequest, kind: str) -> Json:
    return {"id": wire.new_id("chatcmpl"), "object": kind, "created": int(time.time()), "model": request.model}


def _calls(answer: Answer) -> list[Json]:
    return [
        {
            "id": call.id or wire.new_id("call"),
            "type": "function",
            "function": {"name": call.name, "arguments": wire.arguments_of(call)},
        }
        for call in answer.calls
    ]


def _finish(answer: Answer) -> str:
    return answer.finish or ("tool_calls" if answer.calls else "stop")


def _usage(request: ModelRequest, answer: Answer) -> Json:
    read, written = wire.tokens(request.size), wire.tokens(len(answer.text))
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
