"""The store's protocol, on one Cosmos DB container."""

import asyncio
import contextlib
import json
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

from cachetools import LRUCache

from ...errors import StoreError
from ...settings import Settings
from ...telemetry import span
from ..base import ANY, Conflict, Document, Key, check_sizes
from ..sweeping import Sweeper
from .chunks import MANIFEST, review, stage, tidy
from .connection import Connection, Item, Refused, Step
from .partition import JOB, OPEN, Partition, batches

T = TypeVar("T")

_CHUNKED = "+"
"""Ends the etag of a document with chunks, so that whoever replaces it knows to remove them."""
_SUPERSEDED = '"superseded"'


class CosmosStore:
    def __init__(self, settings: Settings) -> None:
        self._connection = Connection(settings)
        self._unopened: Any = LRUCache[Key, bool](10_000)
        self._sweeper = Sweeper(self.sweep)

    async def get(self, key: Key, id: str) -> Document | None:
        partition = self._partition(key)

        async def read() -> Document | None:
            return await _document(partition, item) if (item := await partition.read(id)) else None

        return await _whole(read)

    async def scan(self, key: Key, kind: str, *, after: int = -1, also: Sequence[str] = ()) -> list[Document]:
        partition = self._partition(key)
        named = {f"also{number}": id for number, id in enumerate(also)}
        test = " OR ".join(["(c.kind = @kind AND c.seq > @after)", *(f"c.id = @{name}" for name in named)])

        async def read() -> list[Document]:
            items = await partition.select(test, {"kind": kind, "after": after, **named})
            return [await _document(partition, item) for item in sorted(items, key=lambda item: item["seq"])]

        return await _whole(read)

    async def commit(self, key: Key, writes: Sequence[Document], deletes: Sequence[str] = ()) -> list[str]:
        check_sizes(writes)
        partition = self._partition(key)
        steps: list[Step] = []
        manifests: list[Step] = []
        with span("store"):
            try:
                for document in writes:
                    fields, more = await stage(partition, document.id, document.body)
                    steps.append(_step(document, fields))
                    manifests += more
                # Deleting what is not there would fail the batch.
                removals = [Step(verb, id) for id in deletes for verb in ("upsert", "delete")]
                items = await _apply(partition, [*steps, *removals], manifests)
            except Conflict:
                if manifests:
                    with contextlib.suppress(StoreError):
                        await tidy(partition, set(), {step.id for step in manifests})
                raise
            etags = [_etag(item) for item in items[: len(steps)]] if items else await _etags(partition, steps)
            # The commit stands whatever becomes of this. What is left over, the sweep removes.
            with contextlib.suppress(StoreError):
                replaced = {d.id for d in writes if d.etag and d.etag.endswith((ANY, _CHUNKED))} | set(deletes)
                if replaced and partition.has_chunks:
                    await tidy(partition, replaced, set())
                if deletes and await partition.is_empty():
                    await partition.run_job({"vacate": True})
            return etags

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
        async def read() -> list[tuple[Key, Document]]:
            await self._finish_jobs(scope)
            items = await self._search(kind, scope, id=id, tag=tag, before=before, limit=limit)
            if id is not None:
                # No session token covers several physical partitions, so give their replicas time before saying no.
                for pause in (0.1,) if scope else (0.1, 0.5):
                    if not items:
                        await asyncio.sleep(pause)
                        items = await self._search(kind, scope, id=id, tag=tag, before=before, limit=limit)
            return [(_key(item), await _document(self._partition(_key(item)), item)) for item in items]

        return await _whole(read)

    async def partitions(self, kind: str) -> list[Key]:
        with span("store"):
            await self._finish_jobs(None)
            query = "SELECT c.scope, c.part FROM c WHERE c.kind = @kind"
            pages = await self._connection.query(query, {"kind": kind}, [], as_of=None)
            return sorted({_key(item) for page in pages for item in page})

    async def erase(self, scope: str, part: str | None = None) -> None:
        with span("store"):
            if part is None:
                await self._finish_jobs(scope)
                keys = {_key(item) for kind in (OPEN, JOB) for item in await self._search(kind, scope)}
            else:
                keys = {Key(scope, part)}
            for key in sorted(keys):
                await self._partition(key).run_job({"erase": True})

    async def sweep(self, now: float | None = None) -> None:
        """Finish the jobs, and remove the chunks, that processes which crashed have left."""
        with span("store"):
            await self._finish_jobs(None)
            for manifest in await self._search(MANIFEST, None, before=int((now or time.time()) * 1000), limit=1000):
                await review(self._partition(_key(manifest)), manifest)

    async def close(self) -> None:
        await self._sweeper.stop()
        await self._connection.close()

    def _partition(self, key: Key) -> Partition:
        self._sweeper.start()
        return Partition(self._connection, key, self._unopened)

    async def _finish_jobs(self, scope: str | None) -> None:
        if scope:
            await self._connection.catch_up(Key(scope, ""))
        jobs = await self._search(JOB, scope)
        for job in jobs:
            await self._partition(_key(job)).finish_job()
        if scope and jobs:
            await self._connection.catch_up(Key(scope, ""))

    async def _search(self, kind: str, scope: str | None, limit: int | None = None, **given: Any) -> list[Item]:
        values = {name: value for name, value in {"kind": kind, "scope": scope, **given}.items() if value is not None}
        tests = " AND ".join("c.seq < @before" if name == "before" else f"c.{name} = @{name}" for name in values)
        top, order = ("", "") if limit is None else (f"TOP {limit:d} ", " ORDER BY c.seq DESC")
        within, as_of = ([scope], Key(scope, "")) if scope else ([], None)
        pages = await self._connection.query(f"SELECT {top}* FROM c WHERE {tests}{order}", values, within, as_of=as_of)
        return sorted((item for page in pages for item in page), key=lambda item: -item.get("seq", 0))[:limit]


async def _apply(partition: Partition, steps: list[Step], manifests: list[Step]) -> list[Item] | None:
    steps = [*steps, *manifests]
    if len(list(batches(steps))) <= 1:
        return await partition.write(steps)
    job, more = await stage(partition, JOB, json.dumps(steps))
    await partition.run_job(job, more)
    applied = await partition.receipt(job["token"])
    partition.has_chunks = True
    with contextlib.suppress(StoreError):
        await tidy(partition, {JOB}, set())
    if not applied:
        raise Conflict("Someone else changed one of these documents first.")
    return None


async def _etags(partition: Partition, steps: list[Step]) -> list[str]:
    """Find the versions that a commit wrote, where no reply gave them. One replaced since gets one that none has."""
    now: dict[str, Item] = {}
    for start in range(0, len(steps), 500):
        ids = [step.id for step in steps[start : start + 500]]
        now |= {item["token"]: item for item in await partition.select("ARRAY_CONTAINS(@ids, c.id)", {"ids": ids})}
    tokens = [(step.fields or {})["token"] for step in steps]
    return [_etag(now[token]) if token in now else _SUPERSEDED for token in tokens]


async def _whole(read: Callable[[], Awaitable[T]]) -> T:
    """Read again if a body was replaced while its chunks were being fetched."""
    with span("store"):
        for _ in range(5):
            with contextlib.suppress(Refused):
                return await read()
        raise StoreError("A large document keeps changing, or has lost a part. Try again.")


async def _document(partition: Partition, item: Item) -> Document:
    body = await partition.body(item)
    return Document(id=item["id"], kind=item["kind"], body=body, seq=item["seq"], tag=item["tag"], etag=_etag(item))


def _step(document: Document, body: Item) -> Step:
    fields = {"kind": document.kind, "seq": document.seq, "tag": document.tag, **body}
    if document.etag is None or document.etag == ANY:
        return Step("upsert" if document.etag else "create", document.id, fields)
    return Step("replace", document.id, fields, document.etag.removesuffix(_CHUNKED))


def _etag(item: Item) -> str:
    return item["_etag"] + (_CHUNKED if "chunks" in item else "")


def _key(item: Item) -> Key:
    return Key(item["scope"], item["part"])
