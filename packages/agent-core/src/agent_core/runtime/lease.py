"""The right to write to one conversation, held by one turn at a time across all processes."""

import asyncio
import contextlib
import secrets
import time
from collections.abc import AsyncGenerator, Coroutine, Sequence
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from msgspec.structs import replace

from ..errors import StoreError, TurnError
from ..records import FORMAT_VERSION, Head
from ..settings import Settings
from ..stores.base import Conflict, Document, Key, Store, conversation_key
from .documents import HEAD, head_document, read_head

T = TypeVar("T")


class Lease:
    """Every write replaces the head under its etag, so a holder whose lease has been taken over can write nothing."""

    def __init__(self, store: Store, key: Key, head: Head, etag: str | None, seconds: float) -> None:
        self.key = key
        self.head: Head = head
        self.held = False
        self._released = False
        self._store = store
        self._etag = etag
        self._seconds = seconds
        self._writing = asyncio.Lock()

    async def write(self, documents: Sequence[Document] = ()) -> None:
        """Store these, and extend the lease."""
        await _to_the_end(self._commit(None, documents, keep=True))

    async def release(self, head: Head | None = None, documents: Sequence[Document] = ()) -> None:
        """Store these and the new head, and give the lease up, all at once."""
        await _to_the_end(self._commit(head, documents, keep=False))

    async def keep_alive(self) -> None:
        while True:
            await asyncio.sleep(self._seconds / 3)
            # A lease that is really lost stops the turn at its next write.
            with contextlib.suppress(StoreError):
                await self.write()

    async def _commit(self, head: Head | None, documents: Sequence[Document], *, keep: bool) -> None:
        async with self._writing:
            if self._released:
                raise Conflict("The lease was given up.")
            head = replace(head or self.head, lease_until=time.time() + self._seconds if keep else 0)
            # A conversation that never got a turn leaves no head. It is still written first, to prove our hold.
            deletes: list[str] = [] if keep or head.turns else [HEAD]
            etags = await self._store.commit(self.key, [head_document(head, self._etag), *documents], deletes)
            self.head, self._etag, self.held, self._released = head, etags[0], keep, not keep


class Leases:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._settings = settings
        self._queues: WeakValueDictionary[Key, asyncio.Lock] = WeakValueDictionary()

    @contextlib.asynccontextmanager
    async def hold(self, user: str, conversation: str) -> AsyncGenerator[Lease]:
        """Wait for the conversation to be free and hold it. Turns of this process wait in order of arrival."""
        key = conversation_key(user, conversation)
        deadline = time.monotonic() + self._settings.queue_seconds
        queue = self._queues.setdefault(key, asyncio.Lock())
        try:
            async with asyncio.timeout(self._settings.queue_seconds):
                await queue.acquire()
        except TimeoutError:
            raise _busy() from None
        lease = renewal = None
        try:
            pause = 0.02
            while True:
                lease = await self._read(key, user, conversation)
                if lease.head.lease_until <= time.time():
                    with contextlib.suppress(Conflict):
                        await lease.write()
                        break
                if time.monotonic() > deadline:
                    raise _busy()
                await asyncio.sleep(pause := min(pause * 1.5, 0.5))
            renewal = asyncio.create_task(lease.keep_alive())
            yield lease
        finally:
            if renewal:
                renewal.cancel()
            try:
                if lease and lease.held:
                    # If this fails too, the lease runs out by itself.
                    with contextlib.suppress(StoreError):
                        await lease.release()
            finally:
                queue.release()

    async def _read(self, key: Key, user: str, conversation: str) -> Lease:
        if found := await self._store.get(key, HEAD):
            head = read_head(found)
        else:
            now, epoch = time.time(), secrets.token_hex(4)
            head = Head(version=FORMAT_VERSION, id=conversation, user=user, epoch=epoch, created=now, updated=now)
        return Lease(self._store, key, head, found.etag if found else None, self._settings.lease_seconds)


def _busy() -> TurnError:
    return TurnError("busy", "Another turn of this conversation is still running. Send this again when it has ended.")


async def _to_the_end(work: Coroutine[Any, Any, T]) -> T:
    """Let a write finish even if we are cancelled: abandoned halfway, it would leave us with the wrong etag."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        with contextlib.suppress(StoreError):
            await asyncio.shield(task)
        raise
