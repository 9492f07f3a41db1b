"""What a finished turn leaves: its record, the conversation's new head, and the event that reports it."""

import time
from collections.abc import Container

from msgspec.structs import replace

from ..config import TRIAGE
from ..events import Done
from ..records import Head, ToolUse, TurnRecord, Usage, UserMessage
from ..scope import TurnScope

_TITLE_LENGTH = 80


def record_of(scope: TurnScope, number: int, *, error: str | None = None, fingerprint: str | None = None) -> TurnRecord:
    agent = scope.agent or TRIAGE
    if error:
        # Sending the turn again goes on with whoever ran the last tool.
        agent = next((entry.agent for entry in reversed(scope.entries) if isinstance(entry, ToolUse)), agent)
    return TurnRecord(
        number=number,
        at=round(time.time(), 3),
        entries=tuple(scope.entries),
        start=scope.start,
        agent=agent,
        model=scope.model,
        usage=scope.usage,
        pending=tuple(approval.id for approval in scope.desk.open),
        value=scope.value,
        error=error,
        fingerprint=fingerprint,
    )


def head_after(head: Head, record: TurnRecord, scope: TurnScope, specialists: Container[str]) -> Head:
    first = next((entry.text for entry in record.entries if isinstance(entry, UserMessage)), "")
    return replace(
        head,
        updated=record.at,
        title=head.title or " ".join(first[: _TITLE_LENGTH * 4].split())[:_TITLE_LENGTH],
        turns=record.number,
        messages=scope.message_count,
        agent=record.agent if record.agent in specialists else None,
        pending=record.pending,
    )


def done(conversation: str, record: TurnRecord) -> Done:
    return Done(
        conversation=conversation,
        agent=record.agent,
        text=record.text,
        pending=record.pending,
        usage=record.usage or Usage(),
        value=record.value,
        model=record.model,
        turn=record.number,
    )
