"""The tools on offer, and what they take and return."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import msgspec
from mcp.types import Tool
from pydantic import BaseModel

from ...registry import AgentRegistry
from ...settings import Settings
from ...turn import Caller, Turn
from ..openai_api import Part, message_of
from ..refusals import Refusal

ASK = "ask"

# These are repeated for every specialist in the calling model's prompt, so they are short.
INPUT: dict[str, Any] = {
    "type": "object",
    "properties": {
        "message": {"type": "string"},
        "conversation": {"type": "string", "description": "From an earlier result, to continue it."},
        "images": {"type": "array", "items": {"type": "string"}, "description": "URLs or base64 data: URIs."},
    },
    "required": ["message"],
    "additionalProperties": False,
}
_OUTPUT = {
    "conversation": {"type": "string"},
    "specialist": {"type": "string"},
    "text": {"type": "string"},
    "pending": {"type": "array", "items": {"type": "object"}},
}


class Arguments(msgspec.Struct, forbid_unknown_fields=True):
    message: str
    conversation: str | None = None
    images: list[str] | None = None


class Tools:
    def __init__(self, registry: AgentRegistry, settings: Settings) -> None:
        self._registry = registry
        self._settings = settings
        self.agents: dict[str, str | None] = {} if len(registry.names) == 1 else {ASK: None}
        """Who answers each tool. None is whoever the router picks."""
        self.agents |= {f"{ASK}_{name}": name for name in registry.names}

    @cached_property
    def listed(self) -> list[Tool]:
        return [self._tool(name, agent) for name, agent in self.agents.items()]

    def turn(self, caller: Caller, name: str, arguments: Mapping[str, Any] | None) -> Turn:
        try:
            asked = msgspec.convert(arguments or {}, Arguments)
        except msgspec.ValidationError as error:
            raise Refusal("bad_request", f"The arguments cannot be read: {error}.") from None
        images = message_of("user", [Part(type="image", image_url=uri) for uri in asked.images or ()])
        return Turn(
            caller=caller,
            text=asked.message,
            attachments=images.attachments if images else (),
            conversation=asked.conversation or None,
            agent=self.agents[name],
            stream=False,
        )

    def _tool(self, name: str, agent: str | None) -> Tool:
        config, settings = self._registry[agent].config if agent else None, self._settings
        return Tool(
            name=name,
            title=agent or settings.assistant_name,
            description=config.description if config else settings.assistant_description,
            input_schema=INPUT,
            output_schema=_output_schema(config.output if config else None),
        )


def _output_schema(output: type[BaseModel] | None) -> dict[str, Any]:
    schema = {"type": "object", "properties": _OUTPUT, "required": list(_OUTPUT)}
    if output:
        value = output.model_json_schema(mode="serialization")
        # Its references start from the root of the schema that it is put in.
        schema |= {"$defs": value.pop("$defs", {}), "properties": {**_OUTPUT, "value": value}}
    return schema
