"""Each approver's list of other people's requests.

An entry only points at a request, and is written before it. So the request alone says what is true, and an entry that
points at nothing is harmless.
"""

from collections.abc import Iterable

from ..records import Approval
from ..stores.base import ANY, Document, Key, Store, conversation_key, to_json
from .documents import approval_document_id

INBOX = "inbox"


class Inbox:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def post(self, approvals: Iterable[Approval]) -> None:
        for approval in approvals:
            where = to_json(conversation_key(approval.requested_by, approval.conversation))
            id, seq = approval_document_id(approval.id), int(approval.expires_at * 1000)
            for user in approval.approvers:
                await self._store.commit(_key(user), [Document(id=id, kind=INBOX, body=where, seq=seq, etag=ANY)])

    async def remove(self, approvals: Iterable[Approval]) -> None:
        for approval in approvals:
            for user in approval.approvers:
                await self._store.commit(_key(user), [], [approval_document_id(approval.id)])

    async def get(self, user: str, id: str) -> Approval | None:
        entry = await self._store.get(_key(user), approval_document_id(id))
        return entry and await self._follow(user, entry)

    async def all(self, user: str, *, expiring_after: float) -> list[Approval]:
        entries = await self._store.scan(_key(user), INBOX, after=int(expiring_after * 1000))
        return [approval for entry in entries if (approval := await self._follow(user, entry))]

    async def _follow(self, user: str, entry: Document) -> Approval | None:
        found = await self._store.get(entry.read(Key), entry.id)
        return approval if found and user in (approval := found.read(Approval)).approvers else None


def _key(user: str) -> Key:
    return Key.of(user, INBOX, "")
