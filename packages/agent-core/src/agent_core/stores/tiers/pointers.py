"""What the store holds in place of a memory that is kept apart."""

import hashlib

from msgspec import Struct

from ..base import Document

APART = "apart"
"""The tag of a memory whose body is a pointer."""
VALUE = "memory-value"


class Pointer(Struct, frozen=True, omit_defaults=True):
    sha256: str
    size: int
    blob: str | None = None
    """The name of its blob. Without one, the value is in a second document."""

    def matches(self, data: bytes) -> bool:
        return checksum(data) == self.sha256


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def pointer_in(document: Document | None) -> Pointer | None:
    return document.read(Pointer) if document and document.tag == APART else None


def value_id(id: str) -> str:
    return f"{id}-value"
