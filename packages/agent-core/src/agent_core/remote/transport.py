"""The seam between the relay and whatever answers in a specialist's place."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from ..records import Attachment
from ..turn import Caller


@dataclass(frozen=True, kw_only=True)
class Request:
    """A new message, or else decisions."""

    caller: Caller
    context: str
    """The same for one caller, conversation and agent, and for no other. It tells nothing of them."""
    state: Any = None
    """The last `Keep` in this context."""
    text: str = ""
    attachments: Sequence[Attachment] = ()
    decisions: Mapping[str, bool] = field(default_factory=dict[str, bool])
    """By `Ask.id`. Each is sent at most once."""


@dataclass(frozen=True, kw_only=True)
class Ask:
    """The other side waits for approval of a tool call."""

    id: str
    tool: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Keep:
    """JSON to store with the conversation and hand back in the next request."""

    state: Any


class Declined(Exception):
    """The other side will not take this message, so triage may find someone else."""


Update = str | Attachment | Ask | Keep
"""Text is the next piece of the reply."""


class Transport(Protocol):
    label: str
    """For messages, after "The": `remote agent 'weather'`."""

    def send(self, request: Request) -> AsyncGenerator[Update]:
        """Raises `Unavailable` (not delivered), `Interrupted` (perhaps delivered), `Declined` or `TurnError`."""
        ...

    async def problem(self) -> str | None:
        """Find out now whether a request could be delivered."""
        ...
