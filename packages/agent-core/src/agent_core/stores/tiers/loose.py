"""Accounts for each blob that no memory points to, so that a crash or an outage leaves no orphan.

A note is stored before an upload, and removed by the commit that points to the blob. The commit that stops pointing to
it stores a note again. A note's `id` is its blob's name, its `tag` its memory's id, and its `seq` when it may go.

A blob is named `store-memory-random`. The first part keeps apart two stores that share a container.
"""

import secrets
import time
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from ..base import ANY, Conflict, Document, Key, Store
from .pointers import pointer_in

if TYPE_CHECKING:
    from .cold import ColdTier

LOOSE = "memory-blob"
_UPLOAD_SECONDS = 3_600
_IDENTITY = Key.of("", "store", "identity"), "identity"


def note(name: str, owner: str) -> Document:
    return Document(id=name, kind=LOOSE, body="{}", tag=owner, etag=ANY)


async def announce(store: Store, key: Key, owner: str) -> Document:
    key_of_identity, id = _IDENTITY
    while not (identity := await store.get(key_of_identity, id)):
        with suppress(Conflict):
            await store.commit(key_of_identity, [Document(id=id, kind=id, body="{}", tag=secrets.token_hex(6))])
    name = f"{identity.tag}-{owner}-{secrets.token_hex(8)}"
    fresh = replace(note(name, owner), seq=int((time.time() + _UPLOAD_SECONDS) * 1000))
    [etag] = await store.commit(key, [fresh])
    return replace(fresh, etag=etag)


async def discard(store: Store, cold: "ColdTier", key: Key, loose: Document) -> None:
    """Remove a note, and its blob unless the commit that points to it has landed after all."""
    if loose.seq:
        # From here on, that commit can only fail.
        with suppress(Conflict):
            await store.commit(key, [replace(loose, seq=0)])
    pointer = pointer_in(await store.get(key, loose.tag))
    if not pointer or pointer.blob != loose.id:
        await cold.drop(key, loose.id)
        await store.commit(key, [], [loose.id])


async def discard_erased(store: Store, cold: "ColdTier", scope: str, part: str | None) -> None:
    """Remove the blobs whose pointers and notes were erased. What has been written since stays."""
    if identity := await store.get(*_IDENTITY):
        for key, name in await cold.names(scope, part):
            if name.startswith(f"{identity.tag}-") and not await store.get(key, name):
                await discard(store, cold, key, note(name, name.split("-")[1]))
