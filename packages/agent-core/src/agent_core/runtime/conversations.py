"""A caller's stored conversations and approvals, for doors and commands. None of it needs a model."""

import time
from dataclasses import dataclass

from msgspec.structs import replace

from ..errors import TurnError
from ..records import Approval, Head, TurnRecord
from ..settings import Settings
from ..stores.base import Store, digest
from ..turn import Caller
from .documents import APPROVAL, HEAD, OPEN, TURN, approval_document_id, conversation_key, read_head
from .inbox import Inbox
from .lease import Leases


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
        return [read_head(document) for _, document in found]

    async def head(self, caller: Caller, conversation: str) -> Head:
        found = await self.store.get(conversation_key(caller.user_id, conversation), HEAD)
        if not found or not (head := read_head(found)).turns:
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
            await self._inbox.remove(document.read(Approval) for document in await self.store.scan(lease.key, APPROVAL))
            await self.store.erase(*lease.key)

    async def approvals(self, caller: Caller, *, closed_too: bool = False) -> list[Approval]:
        """List what the caller can decide or waits for, and approved calls with no known outcome; the oldest first.

        `closed_too` gives the whole audit trail. Another person's request comes without its conversation and result.
        """
        user = caller.user_id
        since = 0 if closed_too else time.time() - self._settings.approval_expiry_hours * 3600
        own = await self.store.find(APPROVAL, scope=digest(user), tag=None if closed_too else OPEN)
        stored = [document.read(Approval) for _, document in reversed(own)]
        stored += await self._inbox.all(user, expiring_after=since)
        shown = [await self._shown(caller, approval) for approval in sorted(stored, key=lambda a: a.requested_at)]
        return [approval for approval in shown if closed_too or _needs_attention(approval, since)]

    async def approval(self, caller: Caller, id: str) -> Approval:
        return await self._shown(caller, await self.locate(caller, id))

    async def locate(self, caller: Caller, id: str) -> Approval:
        """Find a request that the caller made or is named in, as it is stored. Show people `approval` instead."""
        for _, found in await self.store.find(APPROVAL, scope=digest(caller.user_id), id=approval_document_id(id)):
            return found.read(Approval)
        if approval := await self._inbox.get(caller.user_id, id):
            return approval
        raise TurnError("not_found", f"There is no approval {id!r}.")

    async def _shown(self, caller: Caller, approval: Approval) -> Approval:
        if approval.status == "pending" and approval.expires_at < time.time():
            approval = replace(approval, status="expired")
        if approval.outcome == "running":
            # A process that is running the tool keeps renewing its lease.
            found = await self.store.get(conversation_key(approval.requested_by, approval.conversation), HEAD)
            if not found or read_head(found).lease_until <= time.time():
                approval = replace(approval, outcome="unknown")
        if approval.requested_by != caller.user_id:
            approval = replace(approval, conversation="", result=None)
        return replace(approval, checkpoint=None)


def _needs_attention(approval: Approval, since: float) -> bool:
    unknown_lately = approval.outcome == "unknown" and (approval.decided_at or 0) > since
    return approval.status == "pending" or approval.outcome == "running" or unknown_lately
