"""Bodies larger than an item: chunks written ahead of the commit that refers to them, and removed after it.

A manifest is written before the first chunk and removed after the last, so that no chunk is ever unaccounted for.
Its `tag` is its owner's id, and its `seq` is when the sweep next looks at it.
"""

import asyncio
import contextlib
import secrets
import time

from ..base import Conflict
from .connection import Item, Step
from .packing import CHUNK, PLAIN_LENGTH, chunk_ids, pack
from .partition import Partition

MANIFEST = "~manifest"
_UPLOAD_SECONDS = 3_600
_RECHECK_SECONDS = 30 * 86_400


async def stage(partition: Partition, owner: str, body: str) -> tuple[Item, list[Step]]:
    """Return the fields that hold or refer to a body, and any steps that must be committed with them."""
    token = secrets.token_hex(8)
    if len(body) <= PLAIN_LENGTH:
        return {"token": token, "body": body}, []
    parts = await asyncio.to_thread(pack, body)
    if len(parts) == 1:
        return {"token": token, "packed": parts[0]}, []
    reference = {"token": token, "chunks": len(parts)}
    id, etag = f"{MANIFEST}-{token}", None
    manifest = {**reference, "kind": MANIFEST, "tag": owner}
    for chunk, part in zip(chunk_ids(reference), parts, strict=True):
        fields = {**manifest, "seq": _after(_UPLOAD_SECONDS)}
        step = Step("replace" if etag else "create", id, fields, etag)
        items = await partition.write([step, Step("create", chunk, {"kind": CHUNK, "packed": part})], chunks=True)
        if not (written := items[0] if items else await partition.read(id)) or written["tag"] != owner:
            raise Conflict(f"{owner!r} was erased while it was being written.")
        etag = written["_etag"]
    return reference, [Step("replace", id, {**manifest, "seq": _after(_RECHECK_SECONDS), "committed": True}, etag)]


async def tidy(partition: Partition, owners: set[str], abandoned: set[str]) -> None:
    """Remove the chunks that these documents no longer refer to, and those of the manifests named `abandoned`."""
    for manifest in await partition.select("c.kind = @kind", {"kind": MANIFEST}):
        if manifest["id"] in abandoned or (manifest["tag"] in owners and manifest.get("committed")):
            await review(partition, manifest)


async def review(partition: Partition, manifest: Item) -> None:
    """Remove a manifest and its chunks, unless its owner refers to them."""
    id, fields = manifest["id"], {name: value for name, value in manifest.items() if name[0] != "_"}
    owner = await partition.read(manifest["tag"]) if manifest["tag"] else None
    with contextlib.suppress(Conflict):
        if owner and owner["token"] == manifest["token"]:
            await partition.write([Step("replace", id, fields | {"seq": _after(_RECHECK_SECONDS)}, manifest["_etag"])])
            return
        # This fails if the commit has just landed, and makes it fail if it has not.
        await partition.write([Step("replace", id, fields | {"tag": "", "seq": 0}, manifest["_etag"])])
        for doomed in [*chunk_ids(manifest), id]:
            with contextlib.suppress(Conflict):
                await partition.write([Step("delete", doomed)])


def _after(seconds: float) -> int:
    return int((time.time() + seconds) * 1000)
