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
            approvals=[_as_of_now(document.read(Approval)) for document in await self.store.scan(key, APPROVAL)],
        )

    async def delete(self, caller: Caller, conversation: str) -> None:
        await self.head(caller, conversation)
        async with self.leases.hold(caller.user_id, conversation) as lease:
            await self.store.erase(*lease.key)

    async def approvals(self, caller: Caller, *, closed_too: bool = False) -> list[Approval]:
        """List what waits for the caller's decision, and approved calls that have not ended; the oldest first."""
        found = await self.store.find(APPROVAL, scope=digest(caller.user_id), tag=None if closed_too else OPEN)
        approvals = [_as_of_now(document.read(Approval)) for _, document in reversed(found)]
        return [approval for approval in approvals if closed_too or approval.status != "expired"]

    async def approval(self, caller: Caller, id: str) -> Approval:
        found = await self.store.find(APPROVAL, scope=digest(caller.user_id), id=approval_document_id(id))
        if not found:
            raise TurnError("not_found", f"There is no approval {id!r}.")
        return _as_of_now(found[0][1].read(Approval))


def _as_of_now(approval: Approval) -> Approval:
    """Prepare an approval for people: without its checkpoint, and expired if its time has passed."""
    expired = approval.status == "pending" and approval.expires_at < time.time()
    return replace(approval, checkpoint=None, status="expired" if expired else approval.status)
