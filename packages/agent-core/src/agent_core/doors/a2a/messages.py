"""Reads a request: whom it is from and for, and the turn that its message asks for."""

import mimetypes
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec
from a2a.types import Message, Part, Role
from a2a.utils.errors import ContentTypeNotSupportedError, InvalidParamsError
from starlette.requests import Request

from ...records import Attachment, data_uri
from ...stores.base import digest, to_json
from ...turn import Caller, Turn
from ..refusals import Refusal
from ..service import Service

_WORDS = {"approve": True, "reject": False}


class Address(NamedTuple):
    endpoint: str
    """The specialist named in the path, or nothing. A task belongs to the endpoint that began it."""
    agent: str | None
    """The specialist who answers there, with no routing."""

    @staticmethod
    def of(request: Request) -> "Address":
        registry, name = Service.of(request).runtime.registry, request.path_params.get("name", "")
        if name and name not in registry:
            raise Refusal("not_found", f"There is no specialist named {name[:100]!r}.")
        return Address(name, name or (registry.names[0] if len(registry.names) == 1 else None))


def turn_of(message: Message, data: Sequence[Any], caller: Caller, address: Address) -> Turn:
    """`data` is each part's data as it was sent: protobuf would turn invoice 7 into 7.0, and round a long number."""
    if message.role != Role.ROLE_USER:
        raise InvalidParamsError("A message's role must be the user's.")
    texts: list[str] = []
    files: list[Attachment] = []
    decisions: dict[str, bool] = {}
    for part, value in zip(message.parts, data, strict=True):
        match part.WhichOneof("content"), value:
            case "text", _:
                texts.append(part.text)
            case "data", {"decisions": given}:
                if decisions:
                    raise InvalidParamsError("Put all decisions in one data part.")
                decisions = _decisions(given)
            case "data", _:
                texts.append(to_json(value))
            case "raw" | "url", _:
                if isinstance(file := _file(part), str):
                    texts.append(file)
                else:
                    files.append(file)
            case _:
                raise InvalidParamsError("Each part must hold text, data or a file.")
    return Turn(
        caller=caller,
        text="\n\n".join(filter(None, texts)),
        attachments=files,
        decisions=decisions,
        # A resend must find the conversation that the first try started.
        conversation=message.context_id or digest(f"{address.endpoint}/{message.message_id}"),
        request_id=message.message_id,
        agent=address.agent,
    )


def as_reply(turn: Turn, pending: Sequence[str]) -> Turn:
    """Read a message to a task that waits for these approvals. One of two words, alone, decides them all."""
    if turn.decisions.keys() - pending:
        raise InvalidParamsError(f"This task waits only for the approvals {', '.join(pending)}.")
    word = turn.text.strip().lower()
    if word in _WORDS and not (turn.attachments or turn.decisions):
        return replace(turn, text="", decisions=dict.fromkeys(pending, _WORDS[word]))
    return turn


def _decisions(given: object) -> dict[str, bool]:
    try:
        return msgspec.convert(given, dict[str, bool])
    except msgspec.ValidationError:
        raise InvalidParamsError("'decisions' must map each approval's id to true or false.") from None


def _file(part: Part) -> Attachment | str:
    """Models take images and PDFs as files, and would be sent nothing of any other. Text joins the message."""
    name = part.filename or part.url.partition("?")[0]
    kind = part.media_type.partition(";")[0].strip().lower() or mimetypes.guess_type(name)[0] or ""
    if kind.startswith("image/") or kind == "application/pdf":
        uri = part.url or data_uri(kind, part.raw)
        return Attachment(uri=uri, media_type=kind, name=part.filename or None)
    if (kind.startswith("text/") or kind == "application/json") and not part.url:
        with suppress(UnicodeDecodeError):
            return f"{name or 'File'}:\n{part.raw.decode('utf-8-sig')}"
    raise ContentTypeNotSupportedError("A file must be an image, a PDF, or UTF-8 text sent as bytes. Give its type.")
