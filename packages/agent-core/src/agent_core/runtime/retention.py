"""Removes the conversations that have expired."""

import asyncio
import logging
import random
import time
from collections.abc import AsyncGenerator

from ..errors import AgentCoreError
from ..stores.base import Document, Key, Store
from .conversations import Conversations
from .documents import HEAD, read_head

log = logging.getLogger("agent_core.retention")

_PAGE = 1_000
_FIRST_SWEEP_SECONDS = 60
_SWEEP_SECONDS = 3_600


async def every_head(store: Store, before: int | None = None) -> AsyncGenerator[Document]:
    """Yield everyone's heads, the latest first, a page at a time."""
    seen: set[Key] = set()
    while True:
        page = await store.find(HEAD, scope=None, before=before, limit=_PAGE + len(seen))
        if not (fresh := [document for key, document in page if key not in seen]):
            return
        for document in fresh:
            yield document
        # The next page begins with this one's last millisecond, which may have more.
        before = page[-1][1].seq + 1
        seen = {key for key, document in page if document.seq == before - 1}


async def sweep(conversations: Conversations) -> int:
    """Remove the expired conversations, and count them. Any number of processes may do so at once."""
    removed = 0
    async for document in every_head(conversations.store, int(conversations.kept_since * 1000)):
        try:
            if (head := read_head(document)).lease_until > time.time():
                continue
            async with conversations.leases.hold(head.user, head.id) as lease:
                # If it has just gone, taking the lease has made a new and empty one.
                if conversations.has_expired(lease.head) or not lease.head.turns:
                    await conversations.remove(lease)
                    removed += lease.head.turns > 0
        except AgentCoreError as error:
            log.warning("An expired conversation could not be removed: %s", error)
    return removed


async def keep_sweeping(conversations: Conversations) -> None:
    """Sweep about once an hour, beginning later than a short command ends."""
    await asyncio.sleep(_FIRST_SWEEP_SECONDS)
    while True:
        try:
            await sweep(conversations)
        except AgentCoreError as error:
            log.warning("Expired conversations could not be removed: %s", error)
        await asyncio.sleep(_SWEEP_SECONDS * random.uniform(0.5, 1.5))
