"""Stored tasks. A task lives in its conversation's partition, and names the turns that hold what was said."""

import re
import secrets
import time
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from a2a.utils.errors import TaskNotFoundError
from msgspec import Struct
from msgspec.structs import replace

from ...records import Approval, TurnRecord
from ...runtime.documents import approval_document, approval_document_id, request_document_id
from ...runtime.turns import Runtime
from ...stores.base import Document, Key, conversation_key, digest, to_json
from ...turn import Caller

TASK = "a2a-task"
STOPPED = ("unavailable", "The server stopped before this task ended. Send the message again.")

State = Literal["working", "input-required", "completed", "failed", "canceled"]


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    context: str
    endpoint: str
    state: State
    at: float
    """When the state last changed."""
    messages: tuple[str, ...] = ()
    """The ids of the messages that were answered, under which their turns are filed."""
    pending: tuple[str, ...] = ()
    error: tuple[str, str] | None = None
    """A code and a message."""
    alive_until: float = 0
    """While the task is working, its process keeps moving this on."""

    def now(self, state: State, error: tuple[str, str] | None = None) -> "Record":
        return replace(self, state=state, at=round(time.time(), 3), error=error, pending=(), alive_until=0)


@dataclass(frozen=True)
class Task:
    record: Record
    turns: dict[str, TurnRecord] = field(default_factory=dict[str, TurnRecord])
    """By the id of the message that each answered."""
    approvals: list[Approval] = field(default_factory=list[Approval])
    """Those that it waits for."""


class Tasks:
    """One caller's tasks at one endpoint."""

    def __init__(self, runtime: Runtime, caller: Caller, endpoint: str) -> None:
        self._runtime = runtime
        self._store = runtime.store
        self._user = caller.user_id
        self._endpoint = endpoint

    def new(self, context: str) -> Record:
        """The id begins with the partition, so that one read finds the task."""
        id = f"{self._key(context).part}-{secrets.token_hex(8)}"
        return Record(id=id, context=context, endpoint=self._endpoint, state="working", at=round(time.time(), 3))

    async def read(self, id: str) -> tuple[Record, str | None]:
        """Return the record and its etag."""
        if re.fullmatch(r"[0-9a-f]{32}-[0-9a-f]{16}", id):
            found = await self._store.get(Key(digest(self._user), id[:32]), id)
            if found and (record := _record(found)).endpoint == self._endpoint and await self._is_kept(record):
                return record, found.etag
        raise TaskNotFoundError(f"There is no task {id[:100]!r}.")

    async def write(self, record: Record, etag: str | None) -> str:
        seq, tag = int(record.at * 1000), digest(self._endpoint)
        document = Document(id=record.id, kind=TASK, body=to_json(record), seq=seq, tag=tag, etag=etag)
        return (await self._store.commit(self._key(record.context), [document]))[0]

    async def all(self, context: str) -> list[Record]:
        tag = digest(self._endpoint)
        if context:
            documents = [found for found in await self._store.scan(self._key(context), TASK) if found.tag == tag]
        else:
            documents = [found for _, found in await self._store.find(TASK, scope=digest(self._user), tag=tag)]
        return [record for record in map(_record, documents) if await self._is_kept(record)]

    async def _is_kept(self, record: Record) -> bool:
        conversations = self._runtime.conversations
        return record.at >= conversations.kept_since or not await conversations.awaits_sweep(self._user, record.context)

    async def load(self, record: Record) -> Task:
        """Fetch what was said. Approvals may have closed since: at another door, by a new message, or with time."""
        get = partial(self._store.get, self._key(record.context))
        turns = {id: found.read(TurnRecord) for id in record.messages if (found := await get(request_document_id(id)))}
        approvals = [found.read(Approval) for id in record.pending if (found := await get(approval_document_id(id)))]
        waiting = [a for a in approvals if a.status == "pending" and a.expires_at > time.time()]
        if record.state == "input-required":
            decided = any(approval.status in ("approved", "rejected") for approval in approvals)
            state = "input-required" if waiting else "completed" if decided else "canceled"
            record = replace(record, state=state, pending=tuple(approval.id for approval in waiting))
        return Task(record, turns, waiting)

    async def withdraw(self, record: Record) -> None:
        """Cancel the approvals that a task waits for, so that no door can give them."""
        async with self._runtime.conversations.leases.hold(self._user, record.context) as lease:
            waiting = (await self.load(record)).approvals
            closed = [replace(approval, status="cancelled", checkpoint=None) for approval in waiting]
            await lease.release(None, [approval_document(approval) for approval in closed])

    def _key(self, context: str) -> Key:
        return conversation_key(self._user, context)


def _record(document: Document) -> Record:
    record = document.read(Record)
    if record.state == "working" and record.alive_until < time.time():
        return replace(record, state="failed", error=STOPPED)
    return record
