"""A whole conversation as one JSON document, and the checks on one that comes back."""

import json
import re

import msgspec
from msgspec import Struct

from ..errors import AgentCoreError
from ..records import FORMAT_VERSION, Approval, Head, Summary, TurnRecord
from ..stores.base import Document, Key, Store, to_json
from .documents import APPROVAL, SUMMARY, TURN, approval_document, summary_document, summary_document_id
from .ids import is_valid_id

FORMAT = "agent-core.conversation"
FILED_BESIDE = ("response", "a2a-task", "remote")
"""The kinds of document that doors and remote agents keep in a conversation's partition."""


class Filed(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    kind: str
    body: str
    seq: int = 0
    tag: str = ""


class Export(Struct, frozen=True, kw_only=True):
    format: str
    version: int
    head: Head
    turns: list[TurnRecord]
    turn_ids: list[str]
    """What each turn is filed under, by which a resent request finds it."""
    approvals: list[Approval]
    summaries: list[Summary]
    others: list[Filed]

    def documents(self) -> list[Document]:
        """Lay out all but the head."""
        turns = zip(self.turn_ids, self.turns, strict=True)
        return [
            *(Document(id=id, kind=TURN, body=to_json(turn), seq=turn.number) for id, turn in turns),
            *map(approval_document, self.approvals),
            *map(summary_document, self.summaries),
            *(Document(**msgspec.structs.asdict(filed)) for filed in self.others),
        ]


async def read_export(store: Store, key: Key, head: Head) -> Export:
    """Read a conversation as of this head. A turn that ends meanwhile is left out."""
    turns = [document for document in await store.scan(key, TURN) if document.seq <= head.turns]
    others = [document for kind in FILED_BESIDE for document in await store.scan(key, kind)]
    return Export(
        format=FORMAT,
        version=head.version,
        head=msgspec.structs.replace(head, lease_until=0),
        turns=[document.read(TurnRecord) for document in turns],
        turn_ids=[document.id for document in turns],
        approvals=[document.read(Approval) for document in await store.scan(key, APPROVAL)],
        summaries=[found.read(Summary) for found in await store.scan(key, SUMMARY) if found.seq <= head.summary],
        others=[msgspec.convert(document, Filed, from_attributes=True) for document in others],
    )


def parse_export(data: bytes, name: str) -> Export:
    try:
        # Given bytes, this reads the UTF-16 that Windows PowerShell's `>` writes, too.
        value = json.loads(data)
        match value:
            case {"format": str(format), "version": int(version)} if format == FORMAT:
                if version > FORMAT_VERSION:
                    newer = f"{name} has format {version}, and this release reads {FORMAT_VERSION}."
                    raise AgentCoreError(f"{newer} Upgrade agent-core to import it.")
            case _:
                raise AgentCoreError(f"{name} is not an export. Make one with `agent-core conversations export ID`.")
        export = msgspec.json.decode(to_json(value), type=Export)
        _check(export)
    except (ValueError, msgspec.MsgspecError, RecursionError) as error:
        raise AgentCoreError(f"{name} is damaged, and nothing was imported: {error}. Export it again.") from None
    return export


def _check(export: Export) -> None:
    head = export.head
    if head.version != export.version or export.version != FORMAT_VERSION:
        raise ValueError(f"there is no format {min(head.version, export.version)} with this layout")
    if not (is_valid_id(head.id) and is_valid_id(head.user)):
        raise ValueError("its conversation or user has no valid id")
    numbers = [turn.number for turn in export.turns]
    if (
        not numbers
        or numbers != list(range(1, len(numbers) + 1))
        or {len(numbers), len(export.turn_ids)} != {head.turns}
    ):
        raise ValueError(f"it should hold turns 1 to {head.turns}, each once and in order")
    ids = [document.id for document in export.documents()]
    if len({"head", *ids}) <= len(ids) or not all(re.fullmatch(r"[\w-]{1,200}", id, re.ASCII) for id in ids):
        raise ValueError("a document's id is repeated or not valid")
    if head.summary != max((summary.through for summary in export.summaries), default=0) or head.summary > head.turns:
        raise ValueError(f"its summaries should end with {summary_document_id(head.summary)}")
    if set(head.pending) - {approval.id for approval in export.approvals}:
        raise ValueError("an approval that it waits for is missing")
    if any((approval.requested_by, approval.conversation) != (head.user, head.id) for approval in export.approvals):
        raise ValueError("it holds an approval of another conversation")
    if any(filed.kind not in FILED_BESIDE for filed in export.others):
        raise ValueError("it holds a document of an unknown kind")
