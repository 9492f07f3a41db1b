"""A store that keeps large memories apart. Whoever uses it reads and writes whole documents, and sees no tier."""

import time
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ...errors import ConfigError, StoreError
from ...settings import Settings
from ..base import ANY, Conflict, Document, Key, Store, to_json
from ..deferred import DeferredStore
from ..memory import KIND
from ..sweeping import Sweeper
from .loose import LOOSE, announce, discard, discard_erased, note
from .pointers import APART, VALUE, Pointer, checksum, pointer_in, value_id

if TYPE_CHECKING:
    from .cold import ColdTier
    from .hot import HotTier


_POINTS = "^"
"""Ends the etag of a memory that is kept apart, so that whoever replaces any other need not read it first."""


class TieredStore(DeferredStore):
    """It is used without any tier too, since another process may have had one."""

    def __init__(self, build: Callable[[], Store], settings: Settings) -> None:
        super().__init__(build)
        self._settings = settings
        self._has_cold = bool(settings.blob_url or settings.blob_connection_string)
        self._owned = AsyncExitStack()
        self._sweeper = Sweeper(self.sweep)

    async def get(self, key: Key, id: str) -> Document | None:
        return await self._whole(key, await self.store.get(key, id))

    async def scan(self, key: Key, kind: str, *, after: int = -1, also: Sequence[str] = ()) -> list[Document]:
        found = await self.store.scan(key, kind, after=after, also=also)
        return [whole for d in found if (whole := await self._whole(key, d))] if kind == KIND else found

    async def find(self, kind: str, **tests: Any) -> list[tuple[Key, Document]]:
        found = await self.store.find(kind, **tests)
        return [(key, whole) for key, d in found if (whole := await self._whole(key, d))] if kind == KIND else found

    async def commit(self, key: Key, writes: Sequence[Document], deletes: Sequence[str] = ()) -> list[str]:
        if len(writes) != 1 or writes[0].kind != KIND:
            return await self.store.commit(key, writes, deletes)
        [memory] = writes
        length = 0 if memory.id in deletes else len(memory.body)
        if self._has_cold and length > self._settings.memory_cold_length:
            return [await self._upload(key, memory, deletes)]
        if length > self._settings.memory_hot_length and self._hot:
            value = Document(id=value_id(memory.id), kind=VALUE, body=memory.body, etag=ANY)
            return [await self._swap(key, _pointing(memory, None), [value], deletes)]
        return [await self._swap(key, memory, [], deletes)]

    async def erase(self, scope: str, part: str | None = None) -> None:
        if part is not None and not await self.store.scan(Key(scope, part), KIND):
            return await self.store.erase(scope, part)
        cold = self._cold if self._has_cold or await self._has_blobs(scope) else None
        await self.store.erase(scope, part)
        try:
            if cold:
                await discard_erased(self.store, cold, scope, part)
        finally:
            if self._hot:
                await self._hot.erase(scope, part)

    async def sweep(self, now: float | None = None) -> None:
        """Remove the blobs that a crash or an outage has left."""
        for key, loose in await self.store.find(LOOSE, scope=None, before=int((now or time.time()) * 1000)):
            await discard(self.store, self._cold, key, loose)

    async def close(self) -> None:
        await self._sweeper.stop()
        await self._owned.aclose()
        await super().close()

    async def _has_blobs(self, scope: str) -> bool:
        pointers = [memory.read(Pointer) for _, memory in await self.store.find(KIND, scope=scope, tag=APART)]
        return any(pointer.blob for pointer in pointers) or bool(await self.store.find(LOOSE, scope=scope))

    async def _whole(self, key: Key, found: Document | None) -> Document | None:
        while found and found.kind == KIND and (pointer := pointer_in(found)):
            if (data := await self._fetch(key, found, pointer)) is not None:
                return replace(found, body=data.decode(), tag="", etag=f"{found.etag}{_POINTS}")
            # Either it was replaced while we read, or it is lost.
            before, found = found, await self.store.get(key, found.id)
            if found == before:
                where = "its blob. Check AGENTCORE_BLOB_CONTAINER and the account" if pointer.blob else "its value"
                raise StoreError(f"A memory has lost {where}. Setting or deleting its key replaces it.")
        return found

    async def _fetch(self, key: Key, memory: Document, pointer: Pointer) -> bytes | None:
        if self._hot and (data := await self._hot.get(key, memory.id, pointer)):
            return data
        if pointer.blob:
            data = await self._cold.get(key, pointer.blob)
        else:
            value = await self.store.get(key, value_id(memory.id))
            data = value.body.encode() if value else None
        if data is None or not pointer.matches(data):
            return None
        # A copy that arrives after a delete or an erase would never be served, but it should not stay either.
        if self._hot and await self._hot.put(key, memory.id, data) and await self.store.get(key, memory.id) != memory:
            await self._hot.drop(key, memory.id)
        return data

    async def _upload(self, key: Key, memory: Document, deletes: Sequence[str]) -> str:
        cold = self._cold
        loose = await announce(self.store, key, memory.id)
        await cold.put(key, loose.id, memory.body.encode())
        try:
            return await self._swap(key, _pointing(memory, loose.id), [loose], [*deletes, loose.id])
        except Conflict:
            await self._try_discard(key, loose)
            raise

    async def _swap(self, key: Key, memory: Document, more: list[Document], deletes: Sequence[str]) -> str:
        """Replace a memory, and remove what the one before it kept apart."""
        while True:
            etag, old = memory.etag, None
            if etag and etag.endswith((ANY, _POINTS)):
                old = await self.store.get(key, memory.id)
                etag = (old.etag if old else None) if etag == ANY else etag.removesuffix(_POINTS)
            pointer = pointer_in(old)
            notes = [note(pointer.blob, memory.id)] if pointer and pointer.blob else []
            unused = (
                [value_id(memory.id)] if pointer and not pointer.blob and VALUE not in {d.kind for d in more} else []
            )
            try:
                etags = await self.store.commit(key, [replace(memory, etag=etag), *more, *notes], [*deletes, *unused])
                break
            except Conflict:
                # An unconditional write tries again, unless an erase has taken its upload away.
                if memory.etag != ANY or any([await self.store.get(key, d.id) != d for d in more if d.kind == LOOSE]):
                    raise
        if pointer and self._hot:
            await self._hot.drop(key, memory.id)
        for loose in notes:
            await self._try_discard(key, loose)
        return etags[0] + (_POINTS if memory.tag == APART else "")

    async def _try_discard(self, key: Key, loose: Document) -> None:
        with suppress(StoreError, ConfigError):
            await discard(self.store, self._cold, key, loose)

    @cached_property
    def _hot(self) -> "HotTier | None":
        if not self._settings.redis_url:
            return None
        from .hot import HotTier

        hot = HotTier(self._settings.redis_url.get_secret_value())
        self._owned.push_async_callback(hot.close)
        return hot

    @cached_property
    def _cold(self) -> "ColdTier":
        if not self._has_cold:
            raise ConfigError(
                "A memory is in Blob Storage. Set AGENTCORE_BLOB_URL or AGENTCORE_BLOB_CONNECTION_STRING."
            )
        from .cold import ColdTier

        cold = ColdTier(self._settings)
        self._owned.push_async_callback(cold.close)
        self._sweeper.start()
        return cold


def _pointing(memory: Document, blob: str | None) -> Document:
    data = memory.body.encode()
    return replace(memory, body=to_json(Pointer(checksum(data), len(data), blob)), tag=APART)
