"""A store that is built on first use, so that start-up does not pay for importing its SDK."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from .base import Document, Key, Store


class DeferredStore:
    def __init__(self, build: Callable[[], Store]) -> None:
        self._build = build

    @cached_property
    def store(self) -> Store:
        return self._build()

    async def get(self, key: Key, id: str) -> Document | None:
        return await self.store.get(key, id)

    async def scan(self, key: Key, kind: str, *, after: int = -1, also: Sequence[str] = ()) -> list[Document]:
        return await self.store.scan(key, kind, after=after, also=also)

    async def commit(self, key: Key, writes: Sequence[Document], deletes: Sequence[str] = ()) -> list[str]:
        return await self.store.commit(key, writes, deletes)

    async def find(self, kind: str, **tests: Any) -> list[tuple[Key, Document]]:
        return await self.store.find(kind, **tests)

    async def partitions(self, kind: str) -> list[Key]:
        return await self.store.partitions(kind)

    async def erase(self, scope: str, part: str | None = None) -> None:
        await self.store.erase(scope, part)

    async def close(self) -> None:
        if "store" in vars(self):
            await self.store.close()
