"""The server's side of the Responses API. It stores nothing, so a request must carry its whole conversation."""

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest

from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

from . import wire
from .script import Answer, Item, ModelRequest
from .wire import Json, require
from .wire_chat import ROLES

INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}
MIN_OUTPUT_TOKENS = 16


class ResponsesWire:
    def __init__(self) -> None:
        self._reasoning_before: dict[str, str] = {}

    def read(self, body: Json) -> tuple[list[Item], list[str]]:
        """Return a request's messages and tool names, or refuse it."""
        wire.check_parameters(body, ResponseCreateParamsStreaming.__annotations__)
        require(body.get("input"), "'input' is empty.")
        require(not body.get("previous_response_id"), "The previous response was not found.")
        limit = body.get("max_output_tokens", MIN_OUTPUT_TOKENS)
        require(limit >= MIN_OUTPUT_TOKENS, f"'max_output_tokens' must be at least {MIN_OUTPUT_TOKENS}.")
        if (output := body.get("text", {}).get("format", {})).get("type") == "json_schema":
            wire.check_schema(output["name"], output["schema"], strict=bool(output.get("strict")))
        given = body["input"]
        entries: list[Json] = [{"role": "user", "content": given}] if isinstance(given, str) else given
        self._check_ids(entries)
        items = [Item("system", body["instructions"])] if body.get("instructions") else []
        for item in (_read_entry(entry) for entry in entries if entry.get("type") != "reasoning"):
            last = items[-1] if items else None
            if last and last.role == item.role == "assistant" and (last.calls or item.calls):
                items[-1] = replace(last, text=last.text + item.text, calls=last.calls + item.calls)
            else:
                items.append(item)
        wire.check_pairs(items, adjacent=False)
        return items, wire.read_tools([tool for tool in body.get("tools", []) if tool["type"] == "function"], body)

    def _check_ids(self, entries: list[Json]) -> None:
        seen: set[str] = set()
        for entry, following in zip_longest(entries, entries[1:], fillvalue=Json()):
            name = entry.get("id", "")
            require(not name or name not in seen, f"The item id {name!r} is used twice.")
            seen.add(name)
            if entry.get("type") == "reasoning":
                require("summary" in entry, f"The reasoning item {name!r} has no 'summary'.")
                require(
                    entry.get("encrypted_content") == _seal(name), f"The reasoning item {name!r} is not replayable."
                )
                followed = (
                    following.get("type") in ("function_call", "reasoning") or following.get("role") == "assistant"
                )
                require(followed, f"The reasoning item {name!r} lacks the item that followed it.")
            elif reasoning := self._reasoning_before.get(name):
                require(reasoning in seen, f"The item {name!r} lacks its reasoning item {reasoning!r}.")

    def whole(self, request: ModelRequest, answer: Answer) -> Json:
        output: list[Json] = []
        if answer.text or not answer.calls:
            part: Json = {"type": "output_text", "text": answer.text, "annotations": [], "logprobs": []}
            output.append(_item("message", "msg") | {"role": "assistant", "content": [part]})
        for call in answer.calls:
            fields = {
                "call_id": call.id or wire.new_id("call"),
                "name": call.name,
                "arguments": wire.arguments_of(call),
            }
            output.append(_item("function_call", "fc") | fields)
        if answer.reasoning:
            reasoning: Json = {"type": "reasoning", "id": wire.new_id("rs"), "summary": []}
            if "reasoning.encrypted_content" in request.body.get("include", []):
                reasoning["encrypted_content"] = _seal(reasoning["id"])
            self._reasoning_before[output[0]["id"]] = reasoning["id"]
            output.insert(0, reasoning)
        read, written = wire.tokens(request.size), wire.tokens(len(answer.text))
        return _head(request) | {
            "status": "incomplete" if answer.finish else "completed",
            "incomplete_details": {"reason": INCOMPLETE[answer.finish]} if answer.finish else None,
            "output": output,
            "usage": {
                "input_tokens": read,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": written,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": read + written,
            },
        }

    def failed(self, request: ModelRequest, error: Json) -> list[Json]:
        """Return the reply, or a stream's events. Azure tells of a rate limit only after the response has failed."""
        response = _head(request) | {"status": "failed"} | error
        if not request.stream:
            return [response]
        events: list[Json] = [{"type": "response.created", "response": response | {"status": "queued", "error": None}}]
        if error["error"]["code"] == "rate_limit_exceeded":
            events += [{"type": "response.failed", "response": response | {"error": None}}, {"type": "error", **error}]
        else:
            events.append({"type": "response.failed", "response": response})
        return [event | {"sequence_number": number} for number, event in enumerate(events)]

    def events(self, request: ModelRequest, answer: Answer, size: int, *, cut: bool) -> Iterator[Json | str]:
        for number, (kind, fields) in enumerate(_events(self.whole(request, answer), size)):
            if cut and kind.endswith(".done"):
                return
            yield {"type": f"response.{kind}", "sequence_number": number, **fields}


def _events(response: Json, size: int) -> Iterator[tuple[str, Json]]:
    started: Json = response | {"status": "in_progress", "incomplete_details": None, "output": [], "usage": None}
    yield "created", {"response": started}
    yield "in_progress", {"response": started}
    for index, item in enumerate(response["output"]):
        at: Json = {"output_index": index, "item_id": item["id"]}
        if item["type"] == "message":
            part = item["content"][0]
            yield "output_item.added", {"output_index": index, "item": item | {"status": "in_progress", "content": []}}
            at["content_index"] = 0
            yield "content_part.added", at | {"part": part | {"text": ""}}
            for piece in wire.pieces(part["text"], size):
                yield "output_text.delta", at | {"delta": piece, "logprobs": []}
            yield "output_text.done", at | {"text": part["text"], "logprobs": []}
            yield "content_part.done", at | {"part": part}
        elif item["type"] == "function_call":
            yield (
                "output_item.added",
                {"output_index": index, "item": item | {"status": "in_progress", "arguments": ""}},
            )
            for piece in wire.pieces(item["arguments"], size):
                yield "function_call_arguments.delta", at | {"delta": piece}
            yield "function_call_arguments.done", at | {"name": item["name"], "arguments": item["arguments"]}
        else:
            yield "output_item.added", {"output_index": index, "item": item}
        yield "output_item.done", {"output_index": index, "item": item}
    yield response["status"], {"response": response}


def _read_entry(entry: Json) -> Item:
    kind = entry.get("type", "message")
    if kind == "function_call":
        require(entry.get("id", "fc").startswith("fc"), "A function call's id must begin with 'fc'.")
        return Item("assistant", calls=[wire.read_call(entry, entry["call_id"])])
    require(kind in ("message", "function_call_output"), f"The item type {kind!r} is not supported.")
    role, content = (ROLES[entry["role"]], entry["content"]) if kind == "message" else (ROLES["tool"], entry["output"])
    if isinstance(content, str):
        return Item(role, content, call_id=entry.get("call_id"))
    allowed = ("output_text", "refusal") if role == "assistant" else ("input_text", "input_image", "input_file")
    for part in content:
        require(part["type"] in allowed, f"A message of the role {role!r} cannot hold {part['type']!r}.")
        if part["type"] == "input_file":
            wire.check_file(part)
    images = [wire.read_image(part["image_url"]) for part in content if part["type"] == "input_image"]
    return Item(role, "".join(part.get("text", "") for part in content), images, call_id=entry.get("call_id"))


def _head(request: ModelRequest) -> Json:
    return {
        "id": wire.new_id("resp"),
        "object": "response",
        "created_at": int(time.time()),
        "model": request.model,
        "instructions": request.body.get("instructions"),
        "output": [],
        "parallel_tool_calls": request.body.get("parallel_tool_calls", True),
        "tool_choice": request.body.get("tool_choice", "auto"),
        "tools": request.body.get("tools", []),
    }


def _item(kind: str, prefix: str) -> Json:
    return {"type": kind, "id": wire.new_id(prefix), "status": "completed"}


def _seal(reasoning_id: str) -> str:
    return f"sealed-{reasoning_id[::-1]}"
