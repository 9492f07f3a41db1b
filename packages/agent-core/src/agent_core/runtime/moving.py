"""Takes conversations out of a store, and puts them into one.

An approved tool runs at most once, so a request is never left pending in two places.
"""

import dataclasses
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass, field

from msgspec.structs import replace

from ..errors import AgentCoreError, ConfigError
from ..records import Approval, Head
from ..stores.base import Conflict, conversation_key
from ..stores.memory import KIND as MEMORY
from ..turn import Caller
from .conversations import Conversations
from .documents import HEAD, approval_document, read_head
from .exports import Export, read_export
from .ids import LONGEST_ID, is_valid_id
from .inbox import Inbox
from .lease import Lease
from .retention import every_head


async def export_conversation(conversations: Conversations, caller: Caller, id: str) -> Export:
    head = await conversations.head(caller, id)
    return await read_export(conversations.store, conversation_key(caller.user_id, id), head)


async def import_conversation(conversations: Conversations, export: Export, user: str | None = None) -> Export:
    """Store a copy and return it. Its pending approvals are cancelled: the source, or another copy, may run them."""
    # The copy and its source part ways here, so no cache or remote agent may take one for the other.
    head = replace(export.head, epoch=secrets.token_hex(4))
    export = replace(export, head=head, approvals=[_closed(approval) for approval in export.approvals])
    if user is not None and user != head.user:
        if not is_valid_id(user):
            raise AgentCoreError(f"A user id is 1 to {LONGEST_ID} printable characters.")
        # Approvals are the first owner's audit trail, and doors' records are of that owner's requests.
        export = replace(export, head=replace(head, user=user, pending=()), approvals=[], others=[])
    if conversations.has_expired(head):
        raise AgentCoreError(f"Conversation {head.id!r} is older than retention_days, and would expire at once.")
    async with conversations.hold(export.head.user, head.id) as lease:
        if lease.head.turns:
            raise AgentCoreError(f"{export.head.user} already has a conversation {head.id!r}. Delete it first.")
        await _put(conversations, lease, export)
    return export


@dataclass
class Migration:
    copied: int = 0
    already_there: int = 0
    memories: int = 0
    problems: list[str] = field(default_factory=list[str])


async def migrate(source: Conversations, target: Conversations) -> Migration:
    """Copy everyone's conversations and memories, and hand pending approvals over. It is safe to run again."""
    report = Migration()
    async for document in every_head(source.store):
        name = "A conversation"
        try:
            head = read_head(document)
            name = f"Conversation {head.id!r} of {head.user!r}"
            if head.turns and not source.has_expired(head):
                copied = await _hand_over(source, target, head)
                report.copied += copied
                report.already_there += not copied
        except ConfigError:
            raise
        except AgentCoreError as error:
            report.problems.append(f"{name} was not copied. {error}")
    for key in await source.store.partitions(MEMORY):
        for memory in await source.store.scan(key, MEMORY):
            # One that the target has already is newer.
            with suppress(Conflict):
                await target.store.commit(key, [dataclasses.replace(memory, etag=None)])
                report.memories += 1
    return report


async def _hand_over(source: Conversations, target: Conversations, head: Head) -> bool:
    async with source.leases.hold(head.user, head.id) as theirs:
        head, found = theirs.head, await target.store.get(theirs.key, HEAD)
        if found and read_head(found) == head and head.lease_until > time.time():
            raise ConfigError("These are the same store. Name another with --to.")
        async with target.leases.hold(head.user, head.id) as ours:
            if (ours.head.epoch, ours.head.updated) == (head.epoch, head.updated):
                return False
            if ours.head.turns:
                raise AgentCoreError("The target has another version of it. Delete the one that you do not want.")
            export = await read_export(source.store, theirs.key, head)
            # Closed here before they open there, so a crash in between leaves them cancelled.
            await theirs.write([approval_document(_closed(a)) for a in export.approvals if a.id in head.pending])
            await _put(target, ours, export)
    return True


async def _put(conversations: Conversations, lease: Lease, export: Export) -> None:
    await Inbox(conversations.store).post(export.approvals)
    await lease.release(export.head, export.documents())


def _closed(approval: Approval) -> Approval:
    status = "cancelled" if approval.status == "pending" else approval.status
    outcome = "unknown" if approval.outcome == "running" else approval.outcome
    return replace(approval, status=status, outcome=outcome, checkpoint=None)
