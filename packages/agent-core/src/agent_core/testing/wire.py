"""What Chat Completions and Responses share: their rules for a request, and the parts of a reply."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any, cast
from uuid import uuid4

from .script import Call, Item

Json = dict[str, Any]

MAX_TOOLS = 128
NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
SCHEMA_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
LONGEST_CALL_ID = 64
INLINE_IMAGE = re.compile(r"data:image/(png|jpe?g|gif|webp);base64,")


class Refusal(Exception):
    """A request that the real API answers with 400."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise Refusal(problem)


def check_parameters(given: Json, known: Collection[str], where: str = "") -> None:
    for name in given:
        require(name in known, f"Unknown parameter: '{where}{name}'.")


def read_tools(functions: list[Json], body: Json) -> list[str]:
    """Check the functions that a request offers, and return their names."""
    names = [function["name"] for function in functions]
    require(len(names) <= MAX_TOOLS, f"{len(names)} tools were given; the most is {MAX_TOOLS}.")
    require(body.get("tools") or not body.get("tool_choice"), "'tool_choice' needs 'tools'.")
    for function in functions:
        name = function["name"]
        require(NAME.fullmatch(name), f"The tool name {name!r} does not match {NAME.pattern}.")
        require(names.count(name) == 1, f"The tool name {name!r} is used twice.")
        if schema := function.get("parameters"):
            check_schema(name, schema, strict=bool(function.get("strict")))
    return names


def check_schema(name: str, root: Json, *, strict: bool) -> None:
    problem = f"Invalid schema for {name!r}:"
    require(root.get("type") == "object", f"{problem} the top level must have the type 'object'.")
    for schema in _subschemas(root):
        declared: Any = schema.get("type", [])
        kinds: list[str] = [declared] if isinstance(declared, str) else declared
        require(all(kind in SCHEMA_TYPES for kind in kinds), f"{problem} {declared!r} is not a type.")
        require("array" not in kinds or "items" in schema, f"{problem} an array has no 'items'.")
        if (reference := schema.get("$ref", "")).startswith("#/$defs/"):
            require(reference.split("/")[2] in root.get("$defs", {}), f"{problem} {reference} is not defined.")
        if strict and "object" in kinds:
            closed = schema.get("additionalProperties") is False
            complete = set(schema.get("required", [])) == set(schema.get("properties", {}))
            require(closed and complete, f"{problem} a strict object must require all its fields and allow no others.")


def _subschemas(node: object) -> Iterator[Json]:
    if isinstance(node, dict):
        schema = cast(Json, node)
        yield schema
        named = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
        for child in (*named, *schema.get("anyOf", []), schema.get("items"), schema.get("additionalProperties")):
            yield from _subschemas(child)


def check_pairs(items: Iterable[Item], *, adjacent: bool) -> None:
    """Require one result for each call. With `adjacent`, no other message may come between them."""
    seen: set[str | None] = set()
    waiting: list[str | None] = []
    for item in items:
        if item.role == "tool":
            require(item.call_id in waiting, f"No tool call is waiting for the result {item.call_id!r}.")
            waiting.remove(item.call_id)
        elif adjacent and waiting:
            break
        for call in item.calls:
            require(call.id and call.id not in seen, f"The call id {call.id!r} is empty or used twice.")
            seen.add(call.id)
            waiting.append(call.id)
    require(not waiting, f"No result follows the tool calls {waiting}.")


def read_image(url: str) -> str:
    require(INLINE_IMAGE.match(url) or url.startswith(("http://", "https://")), "An image is a PNG, JPEG, GIF or WebP.")
    return url


def check_file(file: Json) -> None:
    if "file_data" in file:
        require(file["file_data"].startswith("data:application/pdf;base64,"), "'file_data' is a PDF as a data: URI.")
        require(file.get("filename"), "'file_data' needs 'filename'.")
    else:
        require("filename" not in file, "'filename' goes only with 'file_data'.")


def read_call(function: Json, call_id: str) -> Call:
    require(len(call_id) <= LONGEST_CALL_ID, f"A call's id has at most {LONGEST_CALL_ID} characters.")
    name, text = function["name"], function["arguments"]
    require(NAME.fullmatch(name), f"The called name {name!r} does not match {NAME.pattern}.")
    require(isinstance(text, str), f"The arguments of {name!r} must be a string.")
    try:
        arguments = json.loads(text)
    except ValueError:
        arguments = None
    return Call(name, cast(Json, arguments) if isinstance(arguments, dict) else text, call_id)


def arguments_of(call: Call) -> str:
    return call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid4().hex[:24]}"


def pieces(text: str, size: int) -> list[str]:
    return [text[start : start + size] for start in range(0, len(text), size)]


def tokens(characters: int) -> int:
    return characters // 4 + 1


def error_body(message: str, code: str | None = None) -> Json:
    return {"error": {"message": message, "type": "scripted_error", "param": None, "code": code}}
