"""How a conversation's records are laid out as documents in its partition."""

from ..errors import StoreError
from ..records import FORMAT_VERSION, Approval, Head, Summary, TurnRecord
from ..stores.base import ANY, Document, digest, to_json
from ..stores.base import conversation_key as conversation_key

HEAD = "head"
TURN = "turn"
APPROVAL = "approval"
SUMMARY = "summary"
OPEN = "open"
"""The tag of what gets listed: a conversation that has a turn, and an approval that has no known end."""


def head_document(head: Head, etag: str | None) -> Document:
    tag = OPEN if head.turns else ""
    return Document(id=HEAD, kind=HEAD, body=to_json(head), seq=int(head.updated * 1000), tag=tag, etag=etag)


def read_head(document: Document) -> Head:
    if (version := document.read(dict[str, object]).get("version", 0)) != FORMAT_VERSION:
        raise StoreError(f"This conversation has format {version}, and this release reads {FORMAT_VERSION}.")
    return document.read(Head)


def request_document_id(request_id: str) -> str:
    return f"r-{digest(request_id)}"


def turn_document(record: TurnRecord, request_id: str | None = None) -> Document:
    """A turn is filed under its request's id, if it had one and succeeded, so that one look-up finds a resend."""
    id = request_document_id(request_id) if request_id and not record.error else f"t-{record.number}"
    return Document(id=id, kind=TURN, body=to_json(record), seq=record.number)


def summary_document_id(through: int) -> str:
    return f"s-{through}"


def summary_document(summary: Summary) -> Document:
    return Document(id=summary_document_id(summary.through), kind=SUMMARY, body=to_json(summary), seq=summary.through)


def approval_document_id(approval_id: str) -> str:
    return f"a-{digest(approval_id)}"


def approval_document(approval: Approval) -> Document:
    """Always written together with the head, whose etag guards it."""
    is_open = approval.status == "pending" or approval.outcome in ("running", "unknown")
    return Document(
        id=approval_document_id(approval.id),
        kind=APPROVAL,
        body=to_json(approval),
        seq=int(approval.requested_at * 1000),
        tag=OPEN if is_open else "",
        etag=ANY,
    )
