"""The framework's messages as exchanges: what the user said, which tools ran, and what was replied."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from agent_framework import Content, Message

from .engine import Line
from .questions import tool_asked_for, who_was_picked

# The model reads about 250 bytes a second on two cores, so these limits are set by patience, not by its context.
MESSAGE_BYTES = 1_500
RESULT_BYTES = 1_000
HISTORY_BYTES = 1_600


@dataclass(frozen=True, kw_only=True)
class Use:
    tool: str
    arguments: dict[str, Any]
    result: str


@dataclass(kw_only=True)
class Exchange:
    said: str
    has_files: bool = False
    uses: list[Use] = field(default_factory=list[Use])
    reply: str = ""

    @property
    def waits_for(self) -> str | None:
        """The tool whose missing arguments the reply asks for."""
        return tool_asked_for(self.reply)


def exchanges_of(messages: Sequence[Message]) -> list[Exchange]:
    """There is always one, and the last is being answered."""
    exchanges = [Exchange(said="")]
    calls: dict[str | None, Content] = {}
    for message in messages:
        has_files = any(content.type in ("data", "uri") for content in message.contents)
        if message.role == "user" and (message.text or has_files):
            last = exchanges[-1]
            if who_was_picked(last.reply, message.text):
                last.reply = ""
            else:
                exchanges.append(Exchange(said=clip(message.text.strip(), MESSAGE_BYTES), has_files=has_files))
        elif message.role == "assistant":
            exchanges[-1].reply += message.text
        for content in message.contents:
            if content.type == "function_call":
                calls[content.call_id] = content
            elif content.type == "function_result" and (call := calls.get(content.call_id)):
                result = "" if content.result is None else str(content.result)
                use = Use(tool=call.name or "", arguments=dict(call.parse_arguments() or {}), result=result)
                exchanges[-1].uses.append(use)
    return exchanges[1:] or exchanges


def recent_lines(exchanges: Sequence[Exchange]) -> list[Line]:
    """Give the latest exchanges. Old ones go several at once, as the model must then read the rest again."""
    lines: list[Line] = []
    for exchange in exchanges:
        lines.append(("user", clip(exchange.said, 350)))
        lines.append(("assistant", clip(exchange.reply, 350) or "…"))
        if _size(lines) > HISTORY_BYTES:
            while _size(lines) > HISTORY_BYTES // 2:
                del lines[:2]
    return lines


def _size(lines: Sequence[Line]) -> int:
    return sum(len(text.encode()) + 10 for _, text in lines)


def clip(text: str, size: int) -> str:
    """Keep the start and the end, in `size` bytes. A token is never less than a byte, in any script."""
    data = text.encode(errors="replace")
    if len(data) > size:
        # Half a word or number could pass for a whole one.
        head, tail = data[: size * 2 // 3], data[-size // 3 :]
        data = b" ".join([*head.rsplit(None, 1)[:1], b"[...]", *tail.split(None, 1)[-1:]])
    return data.decode(errors="ignore")
