"""What Responses and Chat Completions have in common: errors, models and messages."""

import mimetypes
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec
from cachetools import LRUCache
from msgspec import Struct
from starlette.responses import Response

from ..config import TRIAGE
from ..events import Done
from ..records import DATA_URI, Attachment, Reply, UserMessage
from ..stores.base import digest
from ..turn import Caller, Turn
from .bodies import json_response
from .refusals import Refusal
from .service import Service

ROUTER = "agent-core"
"""The name that `/v1/models` gives the whole assistant."""

T = TypeVar("T")
Message = UserMessage | Reply

_KINDS = {401: "authentication_error", 403: "permission_error", 404: "not_found_error", 429: "rate_limit_error"}
_WORTH_RETRYING = ("too_many_requests", "busy", "unavailable")


def error_of(refusal: Refusal) -> dict[str, Any]:
    kind = _KINDS.get(refusal.status, "invalid_request_error" if refusal.status < 500 else "server_error")
    return {"message": refusal.message, "type": kind, "param": None, "code": refusal.code}


def refuse(refusal: Refusal) -> Response:
    response = json_response({"error": error_of(refusal)}, refusal.status)
    # OpenAI's clients resend after any 409, 429 or 5xx. The runtime has already retried the model, and tools have run.
    response.headers["x-should-retry"] = "true" if refusal.code in _WORTH_RETRYING else "false"
    response.headers["x-platform-error-source"] = "user" if refusal.status < 500 else "upstream"
    return response


def parse(body: bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(body, type=shape)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise Refusal("bad_request", f"The request's body cannot be read: {str(error)[:300]}.") from None


def specialist_named(model: str | None, service: Service) -> str | None:
    """Any other name means the router: front ends and Foundry's gateway send names of their own."""
    name = (model or "").strip().lower()
    return name if name in service.runtime.registry else None


class File(Struct):
    url: str | None = None
    file_data: str | None = None
    filename: str | None = None


class Part(Struct):
    """A part of a message, as either protocol spells it."""

    type: str = "text"
    text: str = ""
    refusal: str = ""
    image_url: str | File | None = None
    file: File | None = None
    file_data: str | None = None
    file_url: str | None = None
    filename: str | None = None


def message_of(role: str, content: str | Sequence[Part] | None) -> Message | None:
    """Read a user's or the assistant's message. Specialists have their own instructions, so other roles give None."""
    if role not in ("user", "assistant"):
        return None
    parts = [Part(text=content)] if isinstance(content, str) else content or ()
    text = "\n".join(part.text or part.refusal for part in parts if part.text or part.refusal)
    if role == "assistant":
        return Reply(agent=TRIAGE, text=text) if text else None
    return UserMessage(text=text, attachments=tuple(_attachment(p) for p in parts if not p.type.endswith("text")))


def _attachment(part: Part) -> Attachment:
    name = part.file.filename if part.file else part.filename
    image = part.image_url.url if isinstance(part.image_url, File) else part.image_url
    uri = image or part.file_url or (part.file.file_data if part.file else part.file_data) or ""
    if uri.isascii() and (inline := DATA_URI.match(uri)):
        return Attachment(uri=uri, media_type=inline[1], name=name)
    if uri.isascii() and re.match(r"https?://[\w.-]+(:\d+)?([/?]|$)", uri):
        guess = mimetypes.guess_type(name or urlsplit(uri).path)[0] or ""
        if image and not guess.startswith("image/"):
            guess = "image/jpeg"
        return Attachment(uri=uri, media_type=guess or "application/pdf", name=name)
    raise Refusal(
        "bad_request",
        f"A part of type {part.type[:40]!r} cannot be read. Send text, or an image or file as an http(s) URL "
        "or a base64 data: URI.",
    )


class Transcripts:
    """Makes turns of transcripts that clients resend.

    These do not say which specialist spoke, so a digest of each recent reply is kept to tell. A follow-up then stays
    with its specialist at no cost; on another replica, or after a restart, it is routed afresh.
    """

    def __init__(self, service: Service) -> None:
        self._longest = service.runtime.team.max_input_length
        self._speakers = LRUCache[str, str](20_000)

    def remember(self, caller: Caller, done: Done) -> None:
        self._speakers[_mark(caller, done.text)] = done.agent

    def fill(self, turn: Turn, messages: Sequence[Message]) -> Turn:
        """Give the turn the last message as its own, and the rest as history."""
        if not messages or not isinstance(last := messages[-1], UserMessage):
            raise Refusal("bad_request", "The last message must be the user's.")
        history = self.history(turn.caller, messages[:-1])
        return replace(turn, text=last.text, attachments=last.attachments, history=history)

    def history(self, caller: Caller, messages: Sequence[Message]) -> list[Message]:
        kept: list[Message] = []
        for said in messages:
            if isinstance(said, Reply) and said.text:
                kept.append(Reply(agent=self._speakers.get(_mark(caller, said.text), TRIAGE), text=said.text))
            # Front ends keep a message that was refused as too long, and send it again with the next.
            elif (said.text or said.attachments) and len(said.text) <= self._longest:
                kept.append(said)
        return kept


def _mark(caller: Caller, reply: str) -> str:
    return digest(f"{caller.user_id}\n{reply.strip()}")
