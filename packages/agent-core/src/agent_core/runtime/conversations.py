"""A caller's stored conversations and approvals, for doors and commands. None of it needs a model."""

import time
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from msgspec.structs import replace

from ..errors import TurnError
from ..records import Approval, Head, TurnRecord
from ..settings import Settings
from ..stores.base import Store, conversation_key, digest
from ..turn import Caller
from .documents import APPROVAL, HEAD, OPEN, TURN, approval_document_id, read_head
from .inbox import Inbox
from .lease import Lease, Leases


@dataclass(frozen=True, kw_only=True)
class Conversation:
    head: Head
    turns: list[TurnRecord]
    approvals: list[Approval]


class Conversations:
    def __init__(self, store: Store, settings: Settings) -> None:
        self.store = store
        self.leases = Leases(store, settings)
        self._settings = settings
        self._inbox = Inbox(store)

    async def recent(self, caller: Caller, limit: int | None = None) -> list[Head]:
        """List the caller's conversations, the latest first."""
        found = await self.store.find(HEAD, scope=digest(caller.user_id), tag=OPEN, limit=limit)
        return [head for _, document in found if not self.has_expired(head := read_head(document))]

    async def head(self, caller: Caller, conversation: str) -> Head:
        found = await self.store.get(conversation_key(caller.user_id, conversation), HEAD)
        if not found or not (head := read_head(found)).turns or self.has_expired(head):
            raise TurnError("not_found", f"There is no conversation {conversation!r}.")
        return head

    async def read(self, caller: Caller, conversation: str) -> Conversation:
        head = await self.head(caller, conversation)
        key = conversation_key(caller.user_id, conversation)
        return Conversation(
            head=head,
            turns=[document.read(TurnRecord) for document in await self.store.scan(key, TURN)],
            approvals=[
                await self._shown(caller, found.read(Approval)) for found in await self.store.scan(key, APPROVAL)
            ],
        )

    async def delete(self, caller: Caller, conversation: str) -> None:
        await self.head(caller, conversation)
        async with self.leases.hold(caller.user_id, conversation) as lease:
            await self.remove(lease)

    async def remove(self, lease: Lease) -> None:
        """Remove the conversation that this lease holds, with all that is filed beside it."""
        await self._inbox.remove(document.read(Approval) for document in await self.store.scan(lease.key, APPROVAL))
        await self.store.erase(*lease.key)

    async def erase(self, caller: Caller) -> int:
        """Remove all that the caller owns, and return how many conversations that was. A running turn is not stored."""
        scope = digest(caller.user_id)
        count = len(await self.store.find(HEAD, scope=scope, tag=OPEN))
        await self._inbox.remove(
            document.read(Approval) for _, document in await self.store.find(APPROVAL, scope=scope)
        )
        await self.store.erase(scope)
        return count

    @property
    def kept_since(self) -> float:
        """A conversation whose last turn was before this has expired."""
        days = self._settings.retention_days
        return time.time() - days * 86_400 if days else 0

    def has_expired(self, head: Head) -> bool:
        return head.updated < self.kept_since

    async def awaits_sweep(self, user: str, conversation: str) -> bool:
        """Whether it has expired, and so what a door has filed beside it must not be shown."""
        found = await self.store.get(conversation_key(user, conversation), HEAD) if self.kept_since else None
        return bool(found and self.has_expired(read_head(found)))

    @asynccontextmanager
    async def hold(self, user: str, conversation: str) -> AsyncGenerator[Lease]:
        """Take a conversation's lease. One that has expired is removed first, and so starts afresh."""
        async with self.leases.hold(user, conversation) as lease:
            if not self.has_expired(lease.head):
                yield lease
                return
            await self.remove(lease)
        async with self.leases.hold(user, conversation) as lease:
            yield lease

    async def approvals(self, caller: Caller, *, closed_too: bool = False) -> list[Approval]:
        """List what the caller can decide or waits for, and approved calls with no known outcome; the oldest first.

        `closed_too` gives the whole audit trail. Another person's request comes without its conversation and result.
        """
        user = caller.user_id
        since = 0 if closed_too else time.time() - self._settings.approval_expiry_hours * 3600
        own = await self.store.find(APPROVAL, scope=digest(user), tag=None if closed_too else OPEN)
        stored = [document.read(Approval) for _, document in reversed(own)]
        stored += await self._inbox.all(user, expiring_after=since)
        stored.sort(key=lambda approval: approval.requested_at)
        shown = [await self._shown(caller, approval) for approval in stored if await self._is_kept(approval)]
        return [approval for approval in shown if closed_too or _needs_attention(approval, since)]

    async def approval(self, caller: Caller, id: str) -> Approval:
        return await self._shown(caller, await self.locate(caller, id))

    async def locate(self, caller: Caller, id: str) -> Approval:
        """Find a request that the caller made or is named in, as it is stored. Show people `approval` instead."""
        own = await self.store.find(APPROVAL, scope=digest(caller.user_id), id=approval_document_id(id))
        approval = own[0][1].read(Approval) if own else await self._inbox.get(caller.user_id, id)
        if not (approval and await self._is_kept(approval)):
            raise TurnError("not_found", f"There is no approval {id!r}.")
        return approval

    async def _is_kept(self, approval: Approval) -> bool:
        if approval.requested_at >= self.kept_since:
            return True
        return (head := await self._head_of(approval)) is not None and not self.has_expired(head)

    async def _head_of(self, approval: Approval) -> Head | None:
        found = await self.store.get(conversation_key(approval.requested_by, approval.conversation), HEAD)
        return read_head(found) if found else None

    async def _shown(self, caller: Caller, approval: Approval) -> Approval:
        if approval.status == "pending" and approval.expires_at < time.time():
            approval = replace(approval, status="expired")
        if approval.outcome == "running":
            # A process that is running the tool keeps renewing its lease.
            head = await self._head_of(approval)
            if not head or head.lease_until <= time.time():
                approval = replace(approval, outcome="unknown")
        if approval.requested_by != caller.user_id:
            approval = replace(approval, conversation="", result=None)
        return replace(approval, checkpoint=None)


def _needs_attention(approval: Approval, since: float) -> bool:
    unknown_lately = approval.outcome == "unknown" and (approval.decided_at or 0) > since
    return approval.status == "pending" or approval.outcome == "running" or unknown_lately
