"""The store's protocol: JSON documents in partitions, written by compare-and-set.

A store knows nothing of turns or approvals, so that their rules are written once, above it.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self, TypeVar

import msgspec

from ..errors import StoreError

T = TypeVar("T")


def digest(text: str) -> str:
    """Make an id that any store accepts out of any text."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


class Key(NamedTuple):
    """A partition. Every key starts with its caller, which is what keeps callers apart."""

    scope: str
    part: str

    @classmethod
    def of(cls, user: str, kind: str, name: str) -> Self:
        return cls(digest(user), digest(f"{kind}:{name}"))


def conversation_key(user: str, conversation: str) -> Key:
    return Key.of(user, "conversation", conversation)


@dataclass(frozen=True, kw_only=True)
class Document:
    id: str
    """Unique in its partition: letters, digits, `-` and `_`."""
    kind: str
    body: str
    """JSON."""
    seq: int = 0
    """Orders the documents of a kind: a turn's number, or a time in milliseconds."""
    tag: str = ""
    """One more thing to find it by."""
    etag: str | None = None
    """Of a document read: its version. Of one to write: the version it replaces, None if it is new, or `ANY`."""

    def read(self, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(self.body, type=shape)
        except msgspec.DecodeError as error:
            raise StoreError(f"The store is damaged: {self.kind} {self.id!r} cannot be read ({error}).") from None


ANY = "*"
MAX_BODY_LENGTH = 64_000_000


def to_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def check_sizes(documents: Sequence[Document]) -> None:
    for document in documents:
        if len(document.body) > MAX_BODY_LENGTH:
            raise StoreError(
                f"This {document.kind} is too large to store: the limit is {MAX_BODY_LENGTH:,} characters."
            )


class Conflict(StoreError):
    """Someone else wrote first. Nothing of this commit was stored."""


class Store(Protocol):
    async def get(self, key: Key, id: str) -> Document | None: ...

    async def scan(self, key: Key, kind: str, *, after: int = -1, also: Sequence[str] = ()) -> list[Document]:
        """Read a partition's documents of one kind with `seq` above `after`, and those named in `also`, by `seq`.

        It sees at least what was written before this store's last `get` or `commit` in the partition.
        """
        ...

    async def commit(self, key: Key, writes: Sequence[Document], deletes: Sequence[str] = ()) -> list[str]:
        """Apply all of it durably and return the new etags, or apply none and raise `Conflict`."""
        ...

    async def find(
        self,
        kind: str,
        *,
        scope: str | None,
        id: str | None = None,
        tag: str | None = None,
        before: int | None = None,
        limit: int | None = None,
    ) -> list[tuple[Key, Document]]:
        """Search one caller's partitions, or everyone's if `scope` is None. Highest `seq` first."""
        ...

    async def partitions(self, kind: str) -> list[Key]:
        """List everyone's partitions that hold a document of this kind, without reading any."""
        ...

    async def erase(self, scope: str, part: str | None = None) -> None:
        """Remove one partition, or all of a caller's."""
        ...

    async def close(self) -> None: ...
