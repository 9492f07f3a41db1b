"""What a scripted model is asked, and what it can answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Call:
    """A tool call. Arguments given as text are sent as they are, valid JSON or not."""

    name: str
    arguments: dict[str, Any] | str = field(default_factory=dict[str, Any])
    id: str | None = field(default=None, compare=False)
    """Default: a new one."""


@dataclass(frozen=True)
class Answer:
    text: str = ""
    calls: Sequence[Call] = ()
    reasoning: bool = False
    """Start with an encrypted reasoning item, which only the Responses API has."""
    finish: Literal["length", "content_filter"] | None = None
    """Why the answer stopped early."""
    delay: float = 0.0
    """Seconds before the first byte."""


@dataclass(frozen=True)
class Fail:
    """An HTTP error. With status 200, the failure is reported inside the body or the stream."""

    status: int
    code: str | None = None
    retry_after: float = 0
    message: str = "The script says to fail."


@dataclass(frozen=True)
class Cut:
    """An answer that breaks off after `text`."""

    text: str
    clean: bool = False
    """End the HTTP body properly, as a proxy might, instead of dropping the connection."""


Reply = Answer | Fail | Cut | str


@dataclass(frozen=True)
class Item:
    """One message, the same on either API."""

    role: Literal["user", "assistant", "tool", "system"]
    text: str = ""
    images: list[str] = field(default_factory=list[str])
    calls: list[Call] = field(default_factory=list[Call])
    call_id: str | None = None
    """The call that a tool's result answers."""


@dataclass(frozen=True, kw_only=True)
class ModelRequest:
    api: Literal["responses", "chat"]
    model: str
    instructions: str
    """The system text before the conversation. It is not repeated in `messages`."""
    messages: list[Item]
    tools: list[str]
    stream: bool
    body: dict[str, Any] = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)
    """With names in lower case."""
    path: str
    size: int
    """Bytes in the body."""
