"""Keeping a Foundry vector store in step with a folder.

The text that we read is uploaded, with each passage's citation: the service takes no CSV, and cites no sections.
A file's name there holds its path, a digest of its text and the store's id, so no state is kept on this machine.
"""

import asyncio
import hashlib
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from openai import AsyncOpenAI, BadRequestError, NotFoundError
from openai.types.vector_stores import VectorStoreFile

from ..errors import ConfigError
from .passages import Passage

MAX_FILES = 10_000
INGESTION_SECONDS = 1_800.0
POLL_SECONDS = 2.0
_AT_ONCE = 4
_PATH_LENGTH = 180

T = TypeVar("T")
Documents = dict[str, list[Passage]]
Progress = Callable[[str, int, int], None]
"""Told what is being done, how many are finished and how many there are."""


@dataclass(kw_only=True)
class Difference:
    """How a store differs from its folder. Each list holds paths."""

    current: int = 0
    to_upload: list[str] = field(default_factory=list[str])
    to_remove: list[str] = field(default_factory=list[str])
    ingesting: list[str] = field(default_factory=list[str])
    failed: dict[str, str] = field(default_factory=dict[str, str])


@dataclass(frozen=True)
class _Copy:
    id: str
    filename: str
    attached: VectorStoreFile | None

    @property
    def usable(self) -> bool:
        return self.attached is not None and self.attached.status in ("completed", "in_progress")


def sdk_of(client: Any) -> AsyncOpenAI:
    """Take the signed-in SDK out of a client from `create_client`."""
    return client.client.connection.sdk


def path_of(filename: str) -> str:
    return unquote(filename.rsplit(".", 3)[0])


class VectorStore:
    def __init__(self, sdk: AsyncOpenAI, specialist: str, folder: Path) -> None:
        self._sdk = sdk
        # With the folder's name in it, naming another folder neither searches nor overwrites this one's store.
        self.name = f"agent-core/{specialist}/{folder.name}"
        self.id = ""

    async def find(self) -> bool:
        """Look for the store. Where two first uploads raced, everyone takes the older."""
        self.id = ""
        async for store in self._sdk.vector_stores.list(limit=100, order="asc"):
            if store.name == self.name and store.status != "expired":
                self.id = store.id
                break
        return bool(self.id)

    async def compare(self, documents: Documents) -> Difference:
        copies = await self._copies() if await self.find() else []
        return self._difference(self._filenames(documents), copies)

    async def upload(self, documents: Documents, progress: Progress) -> tuple[list[str], list[str], Difference]:
        """Return the paths that were uploaded, those that were removed, and how the store still differs."""
        if len(documents) > MAX_FILES:
            raise ConfigError(f"A vector store holds {MAX_FILES:,} files, not {len(documents):,}. Merge or move some.")
        if not await self.find():
            self.id = (await self._sdk.vector_stores.create(name=self.name)).id
        wanted, copies = self._filenames(documents), await self._copies()
        kept = {copy.filename: copy.id for copy in copies if copy.usable and copy.filename in wanted}
        stale = [copy for copy in copies if kept.get(copy.filename) != copy.id]
        missing = [filename for filename in wanted if filename not in kept]
        refused: dict[str, str] = {}

        async def add(filename: str) -> None:
            content = (filename, _text(documents[wanted[filename]]), "text/markdown")
            try:
                file = await self._sdk.files.create(file=content, purpose="assistants")
                await self._sdk.vector_stores.files.create(self.id, file_id=file.id)
            except BadRequestError as error:
                refused[wanted[filename]] = f"The service refused it ({error.code or 'HTTP 400'})."

        # Old versions answer until the new ones are in, unless the store has no room for both.
        early = stale if len(copies) + len(missing) > MAX_FILES else []
        await _each("Removing", early, self._remove, progress)
        await _each("Uploading", missing, add, progress)
        await self._await_ingestion(progress)
        await _each("Removing", [] if early else stale, self._remove, progress)
        after = self._difference(wanted, await self._copies())
        after.failed |= refused
        after.to_upload = [path for path in after.to_upload if path not in refused]
        uploaded = [wanted[filename] for filename in missing if wanted[filename] not in after.failed]
        return uploaded, self._difference(wanted, copies).to_remove, after

    async def delete(self, progress: Progress) -> list[str]:
        """Delete the files, then the store, so that a run that is cut short can be repeated. Return their paths."""
        copies = await self._copies()
        await _each("Removing", copies, self._remove, progress)
        await self._sdk.vector_stores.delete(self.id)
        return sorted({path_of(copy.filename) for copy in copies})

    def _filenames(self, documents: Documents) -> dict[str, str]:
        return {
            f"{_quote(path)}.{hashlib.sha256(_text(passages)).hexdigest()[:16]}.{self.id}.md": path
            for path, passages in documents.items()
        }

    async def _copies(self) -> list[_Copy]:
        """List the files that were uploaded for this store, with any that a crash left unattached."""
        attached = {file.id: file async for file in self._sdk.vector_stores.files.list(self.id, limit=100)}
        files = self._sdk.files.list(purpose="assistants")
        own = f".{self.id}.md"
        return [
            _Copy(each.id, each.filename, attached.get(each.id)) async for each in files if each.filename.endswith(own)
        ]

    def _difference(self, wanted: dict[str, str], copies: list[_Copy]) -> Difference:
        there = {copy.filename: copy.attached for copy in sorted(copies, key=lambda copy: copy.usable)}
        gone = {path_of(copy.filename) for copy in copies} - set(map(path_of, wanted))
        difference = Difference(to_remove=sorted(gone))
        for filename, path in wanted.items():
            if not (file := there.get(filename)):
                difference.to_upload.append(path)
            elif file.status == "completed":
                difference.current += 1
            elif file.status == "in_progress":
                difference.ingesting.append(path)
            else:
                reason = file.last_error.message if file.last_error else file.status
                difference.failed[path] = f"The service could not ingest it: {reason}"
        return difference

    async def _await_ingestion(self, progress: Progress) -> None:
        stop = time.monotonic() + INGESTION_SECONDS
        while True:
            counts = (await self._sdk.vector_stores.retrieve(self.id)).file_counts
            progress("Ingesting", counts.total - counts.in_progress, counts.total)
            if not counts.in_progress or time.monotonic() > stop:
                return
            await asyncio.sleep(POLL_SECONDS)

    async def _remove(self, copy: _Copy) -> None:
        if copy.attached:
            with suppress(NotFoundError):
                await self._sdk.vector_stores.files.delete(copy.id, vector_store_id=self.id)
        with suppress(NotFoundError):
            await self._sdk.files.delete(copy.id)


def _quote(path: str) -> str:
    path = path[-_PATH_LENGTH:]
    while len(quoted := quote(path, safe="")) > _PATH_LENGTH:
        path = path[1:]
    return quoted


def _text(passages: Iterable[Passage]) -> bytes:
    return "\n\n".join(map(str, passages)).encode()


async def _each(step: str, items: list[T], work: Callable[[T], Awaitable[None]], progress: Progress) -> None:
    pending, done = iter(items), 0

    async def take_turns() -> None:
        nonlocal done
        for item in pending:
            await work(item)
            done += 1
            progress(step, done, len(items))

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(_AT_ONCE):
                group.create_task(take_turns())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
