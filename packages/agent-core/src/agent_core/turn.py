"""What a door hands to the runtime, and what the runtime hands to a tool."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from .records import Attachment, Entry

CALLER_HEADER = "X-AgentCore-User"
"""Names the user for whom a service calls another."""


@dataclass(frozen=True)
class Caller:
    """The authenticated user. A tool parameter of this type is filled in, and hidden from the model."""

    user_id: str

    def acting_for(self, user: str) -> "Caller":
        """Name one of this caller's own users. No one else can name the same."""
        return Caller(f"{self.user_id}/{user}")

    @property
    def principal(self) -> str:
        """Who was authenticated, whomever they act for."""
        return self.user_id.partition("/")[0]


@dataclass(frozen=True, kw_only=True)
class ToolCall:
    """This call of a tool. A tool parameter of this type is filled in, and hidden from the model."""

    conversation: str
    asked_at: datetime
    """When the model made the call, in local time. An approval may come days later, when "today" means another day."""
    idempotency_key: str
    """The approval's id; for a tool that needs none, a key that is the same when a failed turn repeats the call."""


@dataclass(frozen=True, kw_only=True)
class Turn:
    """One message, or decisions on the approvals that a conversation waits for."""

    caller: Caller
    text: str = ""
    attachments: Sequence[Attachment] = ()
    decisions: Mapping[str, bool] = field(default_factory=dict[str, bool])
    """Approval id to True (approve) or False (reject)."""
    conversation: str | None = None
    """An unused id starts a conversation. Without one, decisions find theirs and a message starts a new one."""
    request_id: str | None = None
    """Sending the same id again replays the stored reply."""
    agent: str | None = None
    """Talk to this specialist alone, with no routing."""
    mode: str | None = None
    """Overrides the `mode` setting for this turn."""
    stream: bool = True
    history: Sequence[Entry] = ()
    """What was said earlier, for a conversation that is new to the store."""
    after: int | None = None
    """Refuse the turn if the conversation has gone on past this turn's number."""
    persist: bool = True
    """When False the conversation is neither read nor stored, and so a tool that needs approval cannot run."""
