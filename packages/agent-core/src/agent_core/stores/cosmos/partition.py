"""One partition, and the rule that makes work of many batches look like a single step.

Documents count only while the partition holds the item `~open`, which every batch and scan asks for. Long work swaps
it for `~job`, which says what is to be done. Whoever meets a job finishes it, so a crash leaves nothing half done.
"""

import asyncio
import json
import secrets
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ...errors import StoreError
from ..base import Conflict, Key
from .connection import Connection, Item, Refused, Step
from .packing import CHUNK, CHUNK_BYTES, chunk_ids, unpack

OPEN = "~open"
JOB = "~job"
RECEIPT = "~receipt"

_RECEIPT = {"kind": RECEIPT, "ttl": 900}
# The service takes 100 steps and 2 MB. The rest is room for a receipt and a guard.
_STEPS = 95
_BYTES = 1_900_000


class Partition:
    def __init__(self, connection: Connection, key: Key, unopened: dict[Key, bool]) -> None:
        self.key = key
        self.has_chunks = False
        """Whether the last write found that the partition has ever held a large body."""
        self._connection = connection
        self._unopened = unopened

    async def read(self, id: str) -> Item | None:
        """Read an item as it is now."""
        while True:
            try:
                return (await self._batch([Step("read", OPEN), Step("read", id)]))[1]
            except Refused as refusal:
                if refusal.index or not await self._exists():
                    return None

    async def select(self, test: str, values: Item) -> list[Item]:
        """Read the items that pass a test, as of this store's last batch here or later."""
        while True:
            pages = await self._query("*", f"c.id = '{OPEN}' OR {test}", values)
            items = {item["id"]: item for page in pages for item in page}
            if not (opened := items.pop(OPEN, None)):
                if not await self._exists():
                    return []
            # A job may have run between two pages.
            elif len(pages) == 1 or (await self.read(OPEN) or {}).get("_etag") == opened["_etag"]:
                return list(items.values())

    async def write(self, steps: Sequence[Step], *, chunks: bool = False) -> list[Item] | None:
        """Apply the steps exactly once, or raise `Conflict`. Return their items, unless the reply was lost."""
        receipt = Step("create", f"{RECEIPT}-{secrets.token_hex(12)}", _RECEIPT)
        opened = {"kind": OPEN, "has_chunks": chunks}
        opening = self._unopened.pop(self.key, False)
        while True:
            if opening:
                guard = [Step("create", OPEN, opened), Step("create", JOB), Step("delete", JOB)]
            else:
                guard = [Step("replace", OPEN, opened) if chunks else Step("read", OPEN)]
            try:
                items = await self._batch([receipt, *guard, *steps])
            except Refused as refusal:
                if refusal.index == 0:
                    self.has_chunks = True
                    return None
                if refusal.index > len(guard):
                    raise Conflict(
                        f"Someone else changed {steps[refusal.index - len(guard) - 1].id!r} first."
                    ) from None
                if refusal.index == 2:
                    await self.finish_job()
                opening = not opening
            else:
                self.has_chunks = items[1].get("has_chunks", True)
                return items[len(guard) + 1 :]

    async def run_job(self, job: Item, steps: Sequence[Step] = ()) -> None:
        """Close the partition for one of three jobs: `erase`, `vacate` if it is empty, or a `packed` list of steps."""
        await self.write([*steps, Step("delete", OPEN), Step("create", JOB, {**job, "kind": JOB, "done": 0})])
        await self.finish_job()

    async def finish_job(self) -> None:
        tried = None
        while True:
            try:
                [job] = await self._batch([Step("read", JOB)])
            except Refused:
                return
            if job["_etag"] == tried:
                raise StoreError("The store is damaged: an interrupted write cannot be finished.")
            tried = job["_etag"]
            try:
                return await self._work(job)
            except Refused:
                # Someone else is at it too.
                await asyncio.sleep(0.05)

    async def body(self, item: Item) -> str:
        """Raises `Refused` if the item has been replaced since, and its chunks removed."""
        if "body" in item:
            return item["body"]
        parts = [(await self._batch([Step("read", id)]))[0]["packed"] for id in chunk_ids(item)]
        return await asyncio.to_thread(unpack, parts or [item["packed"]])

    async def receipt(self, token: str) -> bool:
        """Say whether the job with this token was applied."""
        try:
            return bool(await self._batch([Step("read", f"{RECEIPT}-{token}")]))
        except Refused:
            return False

    async def is_empty(self) -> bool:
        return not any(await self._query("TOP 1 c.id", f"c.kind != '{RECEIPT}' AND c.kind != '{OPEN}'", {}))

    async def _work(self, job: Item) -> None:
        pages = await self._query("c.id, c._etag", f"c.kind != '{RECEIPT}' AND c.kind != '{JOB}'", {})
        etags = {item["id"]: item["_etag"] for page in pages for item in page}
        ending = [Step("create", OPEN, {"kind": OPEN, "has_chunks": True})]
        groups: list[list[Step]] = []
        if job.get("erase") or (job.get("vacate") and not etags):
            groups, ending = list(batches(Step("delete", id) for id in etags)), []
        elif not job.get("vacate"):
            steps = [Step(*step) for step in json.loads(await self.body(job))]
            # Nothing else can write now, so conditions that hold before the first batch need no second look.
            if job["done"] or all(_holds(step, etags) for step in steps):
                plain = [step if step.verb == "delete" else Step("upsert", step.id, step.fields) for step in steps]
                groups = list(batches(plain))[job["done"] :]
                ending.append(Step("create", f"{RECEIPT}-{job['token']}", _RECEIPT))
        for group in [*groups, [Step("delete", JOB), *ending]]:
            fields = {name: value for name, value in job.items() if name[0] != "_"} | {"done": job["done"] + 1}
            job = (await self._batch([Step("replace", JOB, fields, job["_etag"]), *group]))[0]

    async def _exists(self) -> bool:
        """Say whether to look again for `~open`, after finishing any job. The batch always fails; where, tells."""
        try:
            await self._batch([Step("create", OPEN), Step("create", JOB), Step("read", "~nothing")])
        except Refused as refusal:
            if refusal.index == 1:
                await self.finish_job()
            if refusal.index < 2:
                return True
        self._unopened[self.key] = True
        return False

    async def _batch(self, steps: Sequence[Step]) -> list[Item]:
        return await self._connection.batch(self.key, steps)

    async def _query(self, fields: str, test: str, values: dict[str, Any]) -> list[list[Item]]:
        text = f"SELECT {fields} FROM c WHERE c.scope = @scope AND c.part = @part AND ({test})"
        return await self._connection.query(text, values | self.key._asdict(), self.key, as_of=self.key)


def batches(steps: Iterable[Step]) -> Iterator[list[Step]]:
    """Group steps within the service's limits. Deleting a chunk takes about as long as writing it."""
    group: list[Step] = []
    total = 0
    for step in steps:
        size = CHUNK_BYTES if step.id.startswith(f"{CHUNK}-") else len(json.dumps(step)) + 200
        if group and (len(group) == _STEPS or total + size > _BYTES):
            yield group
            group, total = [], 0
        group.append(step)
        total += size
    if group:
        yield group


def _holds(step: Step, etags: dict[str, str]) -> bool:
    return step.verb not in ("create", "replace") or etags.get(step.id) == step.etag
