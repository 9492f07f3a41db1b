"""Accounts for each blob that no memory points to, so that a crash or an outage leaves no orphan.

A note is stored before an upload, and removed by the commit that points to the blob. The commit that stops pointing to
it stores a note again. A note's `id` is its blob's name, its `tag` its memory's id, and its `seq` when it may go.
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


def note(name: str, owner: str) -> Document:
    return Document(id=name, kind=LOOSE, body="{}", tag=owner, etag=ANY)


async def announce(store: Store, key: Key, owner: str) -> Document:
    fresh = replace(note(secrets.token_hex(12), owner), seq=int((time.time() + _UPLOAD_SECONDS) * 1000))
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
