"""Reads a tool call's arguments strictly: what is checked, approved and stored must be what the tool gets."""

import json
import math
from collections.abc import Mapping
from typing import Any, cast

import msgspec
from agent_framework import Content, FunctionTool
from pydantic import ValidationError

from ..settings import describe_invalid

LONGEST_ARGUMENTS = 1_000_000
DEEPEST_ARGUMENTS = 64
_TOO_DEEP = f"They may nest {DEEPEST_ARGUMENTS} deep."


def read_arguments(call: Content) -> dict[str, Any]:
    """Raise a ValueError that tells the model what is wrong. The framework would run the tool with its defaults."""
    written = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
    if len(written) > LONGEST_ARGUMENTS:
        raise ValueError(f"They have {len(written):,} characters, and the limit is {LONGEST_ARGUMENTS:,}.")
    try:
        arguments: dict[str, Any] = msgspec.json.decode(written.strip() or "null", type=dict[str, Any] | None) or {}
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise ValueError(f"They must be one JSON object ({error}).") from None
    if problem := _flaw(arguments):
        raise ValueError(problem)
    return arguments


def check_arguments(tool: FunctionTool, arguments: dict[str, Any]) -> str | None:
    """Say what is wrong with a call's arguments, in words that let the model try again."""
    if not tool.input_model:
        return None
    try:
        # Validation turns the text "NaN" into a number, and one that is above no limit.
        problem = _flaw(tool.input_model.model_validate(arguments).model_dump(exclude_unset=True, warnings=False))
    except ValidationError as error:
        problem = describe_invalid(error, ())
    return problem and f"the arguments do not fit {tool.name}. {problem}"


def _flaw(value: object, depth: int = 1) -> str | None:
    if isinstance(value, Mapping):
        value = list(cast(Mapping[str, object], value).values())
    if not isinstance(value, list | tuple | set):
        return "Numbers must be finite." if isinstance(value, float) and not math.isfinite(value) else None
    if depth > DEEPEST_ARGUMENTS:
        return _TOO_DEEP
    return next(filter(None, (_flaw(item, depth + 1) for item in cast(list[object], value))), None)
