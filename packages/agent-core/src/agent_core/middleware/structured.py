"""Answers that must fit a specialist's `output` model."""

import re
from collections.abc import Awaitable, Callable
from typing import Any, cast

from agent_framework import ChatContext, ChatMiddleware, ChatResponse, Message
from pydantic import BaseModel, ValidationError

from ..errors import TurnError
from ..settings import describe_invalid
from .model_calls import contents_of


def response_format(output: type[BaseModel]) -> dict[str, Any]:
    # Not strict: that mode refuses schemas with open dicts, and we validate the answer ourselves.
    name = re.sub(r"[^A-Za-z0-9_-]", "_", output.__name__)[:64]
    return {"type": "json_schema", "json_schema": {"name": name, "schema": output.model_json_schema(), "strict": False}}


def validated(output: type[BaseModel], text: str) -> Any:
    """Return the answer as JSON values, or raise `invalid_output`."""
    try:
        return output.model_validate_json(text).model_dump(mode="json", by_alias=True)
    except ValidationError as error:
        problem = describe_invalid(error, output.model_fields)
        raise TurnError("invalid_output", f"The answer does not fit {output.__name__}. {problem}") from None


class RetryInvalidOutput(ChatMiddleware):
    """Gives the model one more try, telling it what was wrong."""

    def __init__(self, output: type[BaseModel]) -> None:
        self._output = output

    async def process(self, context: ChatContext, call_next: Callable[[], Awaitable[None]]) -> None:
        await call_next()
        response = cast(ChatResponse[Any], context.result)
        if not response.text.strip() or any(content.type == "function_call" for content in contents_of(response)):
            return
        try:
            validated(self._output, response.text)
        except TurnError as error:
            asked = context.messages
            correction = Message("user", [f"{error} Reply again with only the JSON."])
            context.messages = [*asked, Message("assistant", [response.text]), correction]
            await call_next()
            context.messages = asked
