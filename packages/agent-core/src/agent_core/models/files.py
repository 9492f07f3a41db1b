"""Attachments in a form that a model's API takes.

Left alone, the framework drops some kinds without a word, and sends others in a form that is refused, in that turn and
in every later one.
"""

import base64
import copy
from collections.abc import Sequence
from typing import NamedTuple

from agent_framework import Content, Message

IMAGES = ("image/png", "image/jpeg", "image/jpg", "image/gif", "image/webp")
PDF = "application/pdf"
_TEXT_ENDINGS = ("json", "/xml", "yaml")
_FILES = ("data", "uri")


class Takes(NamedTuple):
    """What an API takes, beyond a user's images and inline PDFs."""

    pdf_urls: bool
    files_from_tools: bool


def readable(messages: Sequence[Message], takes: Takes) -> list[Message]:
    """Change only copies: the messages are shared between turns."""
    return [_message(message, takes) if any(map(_has_file, message.contents)) else message for message in messages]


def _has_file(content: Content) -> bool:
    return content.type in _FILES or (content.type == "function_result" and any(map(_has_file, content.items or ())))


def _message(message: Message, takes: Takes) -> Message:
    message = copy.copy(message)
    message.contents = [_content(content, takes, as_file=True) for content in message.contents]
    return message


def _content(content: Content, takes: Takes, *, as_file: bool) -> Content:
    if not _has_file(content):
        return content
    if content.type == "function_result":
        items = [_content(item, takes, as_file=takes.files_from_tools) for item in content.items or ()]
        return Content.from_function_result(content.call_id or "", result=items)
    uri, kind = content.uri or "", (content.media_type or "").partition(";")[0].lower()
    inline = uri.startswith("data:")
    if as_file and kind in IMAGES:
        return content
    if as_file and kind == PDF and inline:
        return Content.from_uri(uri, media_type=PDF, name=content.name or "document.pdf")
    if as_file and kind == PDF and takes.pdf_urls:
        return Content.from_uri(uri, media_type=PDF, additional_properties={"openai_content_type": "input_file"})
    label = f"Attached file {content.name or 'with no name'!r} ({kind})"
    if inline and (kind.startswith("text/") or kind.endswith(_TEXT_ENDINGS)) and (text := _text(uri)) is not None:
        return Content.from_text(f"[{label}]\n{text}")
    return Content.from_text(f"[{label}: it cannot be shown to you. Say so if it matters.]")


def _text(uri: str) -> str | None:
    try:
        return base64.b64decode(uri.partition(",")[2]).decode("utf-8-sig")
    except ValueError:
        return None
