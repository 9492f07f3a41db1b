"""The stored format: what a conversation's log is made of.

Every later release must read what this one writes. Add fields with defaults; any other change needs a new
`FORMAT_VERSION` and a migration.
"""

import base64
import re
from typing import Any, Literal

from msgspec import Struct

FORMAT_VERSION = 1
DATA_URI = re.compile(r"data:([\w.+-]+/[\w.+-]+)(?:;[\w-]+=[\w-]+)*;base64,")
"""Matches up to the data, and captures the media type."""


class Attachment(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An image or other file, as a `data:` URI or a URL that the model's service fetches."""

    uri: str
    media_type: str
    name: str | None = None


def data_uri(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


class UserMessage(Struct, frozen=True, kw_only=True, omit_defaults=True, tag="user"):
    text: str
    attachments: tuple[Attachment, ...] = ()


class Reply(Struct, frozen=True, kw_only=True, omit_defaults=True, tag="reply"):
    agent: str
    text: str
    attachments: tuple[Attachment, ...] = ()


class ToolUse(Struct, frozen=True, kw_only=True, omit_defaults=True, tag="tool"):
    """A call together with its result, so that no history can hold one without the other."""

    agent: str
    tool: str
    arguments: dict[str, Any]
    result: str
    attachments: tuple[Attachment, ...] = ()
    redacted: str | None = None
    """What an output guardrail made of the result."""

    @property
    def shown(self) -> str:
        """The result as the user may see it."""
        return self.result if self.redacted is None else self.redacted


class Handoff(Struct, frozen=True, kw_only=True, omit_defaults=True, tag="handoff"):
    agent: str
    to: str
    note: str = ""


Entry = UserMessage | Reply | ToolUse | Handoff


class Usage(Struct, kw_only=True):
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class TurnRecord(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One turn. Written once, never changed."""

    number: int
    at: float
    entries: tuple[Entry, ...]
    start: int = 0
    """How many of the entries are earlier history that the turn brought with it."""
    agent: str = ""
    model: str | None = None
    usage: Usage | None = None
    pending: tuple[str, ...] = ()
    value: Any = None
    error: str | None = None
    """The error code of a turn that failed after a tool ran."""
    fingerprint: str | None = None
    """A digest of the request, kept where it may be sent again."""

    @property
    def text(self) -> str:
        replies = [entry.text for entry in self.entries[self.start :] if isinstance(entry, Reply) and entry.text]
        return "\n\n".join(replies)


class Summary(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What models are shown in place of the turns up to `through`. Written once, never changed."""

    through: int = 0
    shared: str = ""
    """Made from what every agent sees: messages and replies, and no tool's call or result."""
    private: dict[str, str] = {}
    """By agent, made from its own part alone."""
    usage: Usage | None = None


class Head(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The one document of a conversation that changes. Every write to the conversation replaces it."""

    version: int
    id: str
    user: str
    epoch: str
    """Tells this conversation from a deleted one that had the same id."""
    created: float
    updated: float
    title: str = ""
    turns: int = 0
    messages: int = 0
    """How many of the turns began with a user's message, rather than a decision."""
    agent: str | None = None
    """The specialist who answered last."""
    pending: tuple[str, ...] = ()
    summary: int = 0
    """The last turn that the current summary covers."""
    lease_until: float = 0


class Reasoning(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A reasoning item, which a model wants back beside the call that it led to."""

    id: str | None = None
    text: str | None = None
    protected_data: str | None = None


class Checkpoint(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a paused call needs in order to go on. Dropped once its approval is closed."""

    mode: str
    pinned: bool = False
    reasoning: tuple[Reasoning, ...] = ()
    state: Any = None
    """Whatever else the mode wants back, as JSON."""


ApprovalStatus = Literal["pending", "approved", "rejected", "cancelled", "expired"]
Outcome = Literal["running", "succeeded", "failed", "unknown"]


class Approval(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A request to run one tool with these arguments, and the journal of what became of it."""

    id: str
    conversation: str
    agent: str
    tool: str
    arguments: dict[str, Any]
    requested_by: str
    requested_at: float
    expires_at: float
    status: ApprovalStatus
    approvers: tuple[str, ...] = ()
    """Who can decide, which never includes the requester. If there are none, the requester does."""
    decided_by: str | None = None
    decided_at: float | None = None
    outcome: Outcome | None = None
    """Set only when approved."""
    result: str | None = None
    checkpoint: Checkpoint | None = None

    def can_approve(self, user: str) -> bool:
        return user in (self.approvers or (self.requested_by,))
