"""Stored responses. Each is kept in its conversation's partition, and goes when that does."""

import time
from typing import Any

from msgspec import Struct

from ...runtime.conversations import Conversations
from ...stores.base import ANY, Document, conversation_key, digest, to_json
from ...turn import Caller
from ..refusals import Refusal
from .ids import partition_of

RESPONSE = "response"


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True):
    conversation: str
    response: dict[str, Any]
    """As the protocol shows it."""
    turn: int = 0
    """The turn that it completed, if it did."""
    alive_until: float = 0
    """While a background response runs, its process keeps moving this on."""
    cancel: bool = False
    """Asks that process to stop."""

    @property
    def running(self) -> bool:
        return self.alive_until > time.time()

    def shown(self) -> dict[str, Any]:
        if self.alive_until and not self.running:
            error = {"code": "server_error", "message": "The server stopped before this response ended. Send it again."}
            return {**self.response, "status": "failed", "error": error}
        return self.response


class Records:
    def __init__(self, conversations: Conversations) -> None:
        self._conversations = conversations
        self._store = conversations.store

    async def read(self, caller: Caller, response_id: str) -> tuple[Record, str | None]:
        """Return the record and its etag."""
        id = _document_id(response_id)
        found = await self._store.get(key, id) if (key := partition_of(caller, response_id)) else None
        if not found:
            listed = await self._store.find(RESPONSE, scope=digest(caller.user_id), id=id, limit=1)
            found = listed[0][1] if listed else None
        if not found or await self._conversations.awaits_sweep(caller.user_id, found.read(Record).conversation):
            raise Refusal("not_found", f"There is no stored response {response_id[:100]!r}.")
        return found.read(Record), found.etag

    async def write(self, caller: Caller, record: Record, etag: str | None = ANY) -> str:
        id, now = _document_id(record.response["id"]), int(time.time() * 1000)
        document = Document(id=id, kind=RESPONSE, body=to_json(record), seq=now, etag=etag)
        return (await self._store.commit(conversation_key(caller.user_id, record.conversation), [document]))[0]

    async def delete(self, caller: Caller, record: Record) -> None:
        key = conversation_key(caller.user_id, record.conversation)
        await self._store.commit(key, [], [_document_id(record.response["id"])])


def _document_id(response_id: str) -> str:
    return f"resp-{digest(response_id)}"
