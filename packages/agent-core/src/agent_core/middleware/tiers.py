"""The `auto` tier: start on the fast model, and move to the rich one for a hard message or when the fast one asks."""

import copy
import re
from collections.abc import Awaitable, Callable
from typing import Any, cast

from agent_framework import ChatContext, ChatMiddleware, ChatResponse, FunctionTool, Message

from ..scope import current_run
from .model_calls import contents_of

ASK_FOR_RICH = "use_stronger_model"

_ASK = FunctionTool(
    name=ASK_FOR_RICH,
    description="Call this, and write nothing, if the request needs careful reasoning over several steps.",
    input_model={"type": "object", "properties": {}},
)
_DEMANDING = re.compile(
    r"\b(?:compar|analy[sz]|trade-?off|pros and cons|versus|vs\b|why\b|explain|recommend|plan\b|design|optimi[sz]"
    r"|evaluat|step by step|differen|prove|debug)|```",
    re.IGNORECASE,
)


def complexity(text: str) -> float:
    """Rate a message from 0 to 1 by its length, its words that ask for reasoning, and its number of parts."""
    text = text[:2_000]
    parts = len(re.findall(r"[?;\n]|\b(?:and|but|if|unless)\b", text))
    return min(1.0, len(text) / 1_000 + 0.25 * len(_DEMANDING.findall(text)) + 0.08 * parts)


class AutoTier(ChatMiddleware):
    async def process(self, context: ChatContext, call_next: Callable[[], Awaitable[None]]) -> None:
        run = current_run.get()
        settings, options = run.scope.settings, dict(context.options or {})
        fast, rich = settings.deployment("fast"), settings.deployment("rich")
        said = next((message.text for message in reversed(context.messages) if message.role == "user"), "")
        if not run.needs_rich and fast != rich and complexity(said) < settings.auto_threshold:
            context.options = options | {"model": fast, "tools": [*options.get("tools", ()), _ASK]}
            await call_next()
            contents = contents_of(cast(ChatResponse[Any], context.result))
            if not any(content.type == "function_call" and content.name == ASK_FOR_RICH for content in contents):
                return
        if not run.needs_rich:
            run.needs_rich = True
            # One model cannot read another's encrypted reasoning.
            run.messages[:] = map(_without_reasoning, run.messages)
            context.messages = [_without_reasoning(message) for message in context.messages]
        context.options = options | {"model": rich}
        await call_next()


def _without_reasoning(message: Message) -> Message:
    message = copy.copy(message)
    message.contents = [content for content in message.contents if content.type != "text_reasoning"]
    return message
