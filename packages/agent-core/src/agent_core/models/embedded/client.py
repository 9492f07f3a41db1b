"""The framework's chat client for a model too small to be trusted with tools by itself."""

import asyncio
import secrets
from collections.abc import AsyncGenerator, Awaitable, Mapping, Sequence
from contextlib import aclosing, suppress
from functools import lru_cache
from typing import Any, ClassVar

from agent_framework import (
    BaseChatClient,
    ChatMiddlewareLayer,
    ChatResponse,
    ChatResponseUpdate,
    Content,
    FunctionInvocationLayer,
    FunctionTool,
    Message,
    ResponseStream,
    validate_tool_mode,
)
from agent_framework.observability import ChatTelemetryLayer

from ...settings import Settings
from ..encoder import Encoder, EncoderUnavailable, load_encoder
from .dialogue import clip, exchanges_of
from .engine import Engine, Prompt
from .model import Model
from .plan import Call, Planner
from .replies import conversation, report, schema_of, talk
from .signatures import Signature

INSTRUCTION_BYTES = 6_000
REPLY_TOKENS = 512
CANNOT_SEE = (
    "I cannot see images or other attachments: the embedded model reads only text. Please describe it in words."
)


class EmbeddedChatClient(
    FunctionInvocationLayer[Any], ChatMiddlewareLayer[Any], ChatTelemetryLayer[Any], BaseChatClient[Any]
):
    OTEL_PROVIDER_NAME: ClassVar[str] = "llama.cpp"
    can_route: ClassVar[bool] = False
    """Tells the router to give it no handoff tools and no triage."""

    def __init__(self, engine: Engine, settings: Settings) -> None:
        super().__init__()
        self.model = engine.name
        self._engine = engine
        self._settings = settings
        self._encoder: Encoder | None = None
        self._sought_encoder = False
        self._vector = lru_cache(4_096)(self._encode)

    async def load(self) -> None:
        """Download, convert and load the model now, so that no turn's time limit has to cover that."""
        await self._engine.load()

    async def close(self) -> None:
        await self._engine.close()

    def _inner_get_response(
        self, *, messages: Sequence[Message], stream: bool, options: Mapping[str, Any], **kwargs: Any
    ) -> Awaitable[ChatResponse] | ResponseStream[ChatResponseUpdate, ChatResponse]:
        updates, response_format = self._updates(messages, options), options.get("response_format")

        def join(parts: Sequence[ChatResponseUpdate]) -> ChatResponse[Any]:
            return ChatResponse.from_updates(parts, output_format_type=response_format)

        async def whole() -> ChatResponse[Any]:
            return join([update async for update in updates])

        return ResponseStream(updates, finalizer=join) if stream else whole()

    async def _updates(
        self, messages: Sequence[Message], options: Mapping[str, Any]
    ) -> AsyncGenerator[ChatResponseUpdate]:
        if not self._sought_encoder and options.get("tools"):
            with suppress(EncoderUnavailable):
                self._encoder = await asyncio.to_thread(load_encoder, self._settings)
            self._sought_encoder = True
        model, called = Model(engine=self._engine, similarity=self._similarity), False
        async with aclosing(_respond(model, messages, options)) as parts:
            async for part in parts:
                if isinstance(part, Call):
                    called = True
                    content = Content.from_function_call(secrets.token_hex(8), part.tool, arguments=part.arguments)
                else:
                    content = Content.from_text(part)
                yield ChatResponseUpdate(role="assistant", contents=[content], model=self.model)
        read, written = model.input_tokens, model.output_tokens
        usage = Content.from_usage(
            {"input_token_count": read, "output_token_count": written, "total_token_count": read + written}
        )
        reason = "tool_calls" if called else "length" if model.cut_off else "stop"
        yield ChatResponseUpdate(role="assistant", contents=[usage], model=self.model, finish_reason=reason)

    def _similarity(self, texts: Sequence[str], others: Sequence[str]) -> list[float]:
        return [
            max((float(self._vector(a) @ self._vector(b)) for b in others), default=0) if self._encoder else 0
            for a in texts
        ]

    def _encode(self, text: str) -> Any:
        return self._encoder and self._encoder.encode([text])[0]


async def _respond(model: Model, messages: Sequence[Message], options: Mapping[str, Any]) -> AsyncGenerator[str | Call]:
    exchanges = exchanges_of(messages)
    now = exchanges[-1]
    system = [options.get("instructions"), *(message.text for message in messages if message.role == "system")]
    instructions = clip("\n\n".join(filter(None, system)), INSTRUCTION_BYTES)
    tools = {tool.name: Signature.of(tool) for tool in options.get("tools") or () if isinstance(tool, FunctionTool)}
    mode = validate_tool_mode(options.get("tool_choice")) or {}
    if forced := mode.get("required_function_name"):
        tools = {name: tool for name, tool in tools.items() if name == forced}
    step: Call | str | None = None
    if now.has_files:
        step = CANNOT_SEE
    elif tools and mode.get("mode") != "none":
        planner = Planner(model=model, instructions=instructions, tools=tools, exchanges=exchanges)
        step = await (planner.repair() if now.uses else planner.plan(must_call=mode.get("mode") == "required"))
    response_format = options.get("response_format")
    if isinstance(step, Call) or (step and not response_format):
        yield step
        return
    if response_format or not (tools or now.uses):
        schema = schema_of(response_format) if response_format else None
        instructions += f"\n\nAnswer in JSON, with: {', '.join(schema.get('properties', ()))}" if schema else ""
        limit = options.get("max_tokens") or REPLY_TOKENS
        words = model.stream(Prompt(lines=conversation(instructions, exchanges), schema=schema, max_tokens=limit))
    else:
        words = report(model, now, tools.get(now.uses[-1].tool)) if now.uses else talk(model, instructions, exchanges)
    async with aclosing(words):
        async for text in words:
            if text:
                yield text
