"""What a specialist remembers about a caller, across conversations."""

import asyncio
import random
from collections.abc import Callable
from typing import Any

from msgspec import Struct
from pydantic_core import CoreSchema, core_schema

from ..errors import ToolError
from ..telemetry import span
from .base import ANY, Conflict, Document, Key, Store, digest, to_json

KIND = "memory"
MAX_VALUE_LENGTH = 10_000_000
_ATTEMPTS = 30


class _Item(Struct):
    key: str
    value: Any


class Memory:
    """JSON values by key, for one caller and one specialist. A tool parameter of this type is filled in."""

    def __init__(self, store: Store, user: str, specialist: str) -> None:
        self._store = store
        self._partition = Key.of(user, KIND, specialist)

    async def get(self, key: str, default: Any = None) -> Any:
        with span("memory"):
            found = await self._store.get(self._partition, digest(key))
            return found.read(_Item).value if found else default

    async def set(self, key: str, value: Any) -> None:
        with span("memory"):
            await self._write(key, value, ANY)

    async def delete(self, key: str) -> None:
        with span("memory"):
            await self._store.commit(self._partition, [_removal(digest(key))], [digest(key)])

    async def items(self, prefix: str = "") -> dict[str, Any]:
        """Return every key that starts with `prefix`, in order, with its value."""
        with span("memory"):
            # A scan is only sure to be as new as the last `get` in its partition.
            await self._store.get(self._partition, digest(prefix))
            items = [document.read(_Item) for document in await self._store.scan(self._partition, KIND)]
            return {item.key: item.value for item in sorted(items, key=lambda i: i.key) if item.key.startswith(prefix)}

    async def update(self, key: str, change: Callable[[Any], Any], default: Any = None) -> Any:
        """Store `change(old value)` and return it. `change` runs again if someone else wrote in between."""
        with span("memory"):
            for attempt in range(_ATTEMPTS):
                found = await self._store.get(self._partition, digest(key))
                # A fresh copy of the default, since `change` may alter what it is given.
                value = change((found or _document(key, default, None)).read(_Item).value)
                try:
                    await self._write(key, value, found.etag if found else None)
                    return value
                except Conflict:
                    await asyncio.sleep(random.uniform(0, 0.005 * attempt))
            raise Conflict(f"A memory was changed by someone else on each of {_ATTEMPTS} tries.")

    async def _write(self, key: str, value: Any, etag: str | None) -> None:
        await self._store.commit(self._partition, [_document(key, value, etag)])

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> CoreSchema:
        # `@tool` builds a schema from every parameter, before we can take this one out.
        return core_schema.any_schema()


def _removal(id: str) -> Document:
    """Written by the commit that deletes a memory, since an id alone does not tell the tiers that it is one."""
    return Document(id=id, kind=KIND, body="null", etag=ANY)


def _document(key: str, value: Any, etag: str | None) -> Document:
    if len(body := to_json(_Item(key, value))) > MAX_VALUE_LENGTH:
        raise ToolError(f"This is too large to remember: the limit is {MAX_VALUE_LENGTH:,} characters of JSON.")
    return Document(id=digest(key), kind=KIND, body=body, etag=etag)
