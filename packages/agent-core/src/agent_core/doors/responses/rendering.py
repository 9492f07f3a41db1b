"""A turn's events as a response's."""

from collections.abc import Callable, Mapping
from typing import Any, cast

from azure.ai.agentserver.responses import ResponseEventStream

from ...events import ApprovalAsked, Done
from ...stores.base import to_json
from ..refusals import Refusal
from .ids import approval_item_id

Emit = Callable[[Mapping[str, Any]], None]


class Rendering:
    """Builds one response: a message with the turn's text, then its requests for approval."""

    def __init__(self, opening: dict[str, Any], emit: Emit) -> None:
        self._stream = ResponseEventStream(response=cast(Any, opening))
        self._id = opening["id"]
        self._emit = emit
        self._message: Any = None
        self._content: Any = None

    def start(self) -> dict[str, Any]:
        """Return the response as it stands."""
        self._emit(self._stream.emit_created())
        self._emit(event := self._stream.emit_in_progress())
        return dict(event["response"])

    def text(self, delta: str) -> None:
        if self._message is None:
            self._message = self._stream.add_output_item_message()
            self._emit(self._message.emit_added())
            self._content = self._message.add_text_content()
            self._emit(self._content.emit_added())
        self._emit(self._content.emit_delta(delta))

    def approval(self, asked: ApprovalAsked) -> None:
        self._end_message()
        item: Any = {
            "type": "mcp_approval_request",
            "id": approval_item_id(self._id, asked.id),
            "server_label": asked.agent,
            "name": asked.tool,
            "arguments": to_json(asked.arguments),
        }
        builder = self._stream.add_output_item(item["id"])
        self._emit(builder.emit_added(item))
        self._emit(builder.emit_done(item))

    def completed(self, done: Done) -> dict[str, Any]:
        """Return the last event, which is not sent until the response is stored."""
        self._end_message()
        read, written = done.usage.input_tokens, done.usage.output_tokens
        usage: Any = {
            "input_tokens": read,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": written,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": read + written,
        }
        event: Any = self._stream.emit_completed(usage=usage)
        event["response"] |= {"specialist": done.agent, "value": done.value}
        return event

    def _end_message(self) -> None:
        if self._message is not None:
            self._emit(self._content.emit_text_done())
            self._emit(self._content.emit_done())
            self._emit(self._message.emit_done())
            self._message = None


def error_event(refusal: Refusal, sequence_number: int) -> dict[str, Any]:
    """Goes before `response.failed`, which azd passes over: it would print nothing, and report success."""
    error = {"code": refusal.code, "message": refusal.message, "param": None}
    return {"type": "error", **error, "sequence_number": sequence_number}


def failed(started: dict[str, Any], refusal: Refusal, sequence_number: int) -> dict[str, Any]:
    """The last event of a response that did not complete. The protocol has no event of its own for a cancelled one."""
    if refusal.code == "cancelled":
        response = {**started, "status": "cancelled"}
    else:
        response = {**started, "status": "failed", "error": {"code": refusal.code, "message": refusal.message}}
    return {"type": "response.failed", "response": response, "sequence_number": sequence_number}
