"""What the runtime builds on a store, on the one that is not the default.

`tests/fixtures/cosmos-N.json` holds a container's items in each format.
AGENTCORE_TEST_WRITE_FIXTURES=1 adds a missing one.
"""

import asyncio
import json
import os
import shutil

import pytest

from agent_core.records import FORMAT_VERSION
from agent_core.runtime.moving import export_conversation, migrate
from agent_core.runtime.retention import sweep
from agent_core.stores.cosmos import packing, schema
from agent_core.stores.memory import Memory
from tests.cast.billing import refunds
from tests.cast.driver import ANN, decide, send
from tests.runtime.test_formats import BOB, FIXTURES, every_format, goes_on
from tests.stores.test_contract import KEY, noise
from tests.stores.test_cosmos import kinds


@pytest.mark.slow
async def test_a_conversation_migrates_and_is_approved_compacted_and_removed(cosmos, on_cosmos, start):
    common = {"approvers": {"billing.refund": ["bob"]}, "compaction_trigger_turns": 110}
    old = await start(**common)
    # More turns than one batch holds.
    for _ in range(104):
        await send(old, "charge?", stream=False)
    await send(old, "Refund 7")
    before = await export_conversation(old.conversations, ANN, "c")
    new, expiring = await start(**on_cosmos, **common), await start(retention_days=1e-9, **on_cosmos)
    assert (await migrate(old.conversations, new.conversations)).copied == 1
    assert await export_conversation(new.conversations, ANN, "c") == before
    [request] = await new.conversations.approvals(BOB)
    assert (await decide(new, request.id)).code == "forbidden"
    assert "succeeded" in (await decide(new, request.id, caller=BOB)).text
    assert refunds() == ["ann:7"]
    for _ in range(6):
        await send(new, "charge?", stream=False)
        await new.settle()
    assert (await new.conversations.head(ANN, "c")).summary
    await send(new, "charge?", caller=BOB)
    assert await new.conversations.erase(ANN) == 1
    cosmos.lagging = False
    assert await sweep(expiring.conversations) == 1
    assert not kinds(cosmos, on_cosmos)


async def test_the_current_format_has_its_fixture(request, start, tmp_path, monkeypatch):
    kept = FIXTURES / f"cosmos-{FORMAT_VERSION}.json"
    if os.environ.get("AGENTCORE_TEST_WRITE_FIXTURES") and not kept.exists():
        cosmos, where = request.getfixturevalue("cosmos"), request.getfixturevalue("on_cosmos")
        shutil.copy(FIXTURES / f"store-{FORMAT_VERSION}.db", tmp_path / "old.db")
        old, new = await start(store="old.db"), await start(**where)
        await migrate(old.conversations, new.conversations)
        await Memory(new.store, "ann", "billing").set("packed", "ab" * 3_000)
        # Small chunks keep the fixture small.
        monkeypatch.setattr(packing, "CHUNK_BYTES", 20)
        await Memory(new.store, "ann", "billing").set("chunked", "cd" * 3_000)
        items = [item for item in cosmos.items(where["store_database"]) if item["kind"] != "~receipt"]
        lines = [json.dumps({name: value for name, value in item.items() if name[0] != "_"}) for item in items]
        kept.write_text("[\n" + ",\n".join(lines) + "\n]\n", encoding="utf-8")
    assert kept.exists(), __doc__


@every_format
async def test_a_container_of_each_format_opens_and_goes_on(cosmos, on_cosmos, start, model, version):
    runtime = await start(api="responses", **on_cosmos)
    await runtime.store.get(KEY, "head")
    container = cosmos.containers[f"/dbs/{on_cosmos['store_database']}/colls/{schema.CONTAINER}"]
    for item in json.loads((FIXTURES / f"cosmos-{version}.json").read_bytes()):
        container.run([item["scope"], item["part"]], [{"operationType": "Create", "resourceBody": item}])
    runtime = await start(api="responses", **on_cosmos)
    await goes_on(runtime, model)
    remembered = await Memory(runtime.store, "ann", "billing").items()
    assert remembered == {"chunked": "cd" * 3_000, "currency": "EUR", "packed": "ab" * 3_000}
    [request] = await runtime.conversations.approvals(BOB)
    await decide(runtime, request.id, caller=BOB)
    assert refunds() == ["ann:8"]


@pytest.mark.slow
async def test_a_memory_of_several_megabytes_is_replaced_under_a_reader_and_deleted(cosmos, on_cosmos, connect):
    writer, reader = (Memory(connect(on_cosmos), "ann", "billing") for _ in range(2))
    first, second = noise(9_000_000), noise(5_000_000)
    await writer.set("k", first)
    assert await reader.get("k") == first
    write, seen = asyncio.create_task(writer.set("k", second)), set()
    while not write.done():
        seen.add(await reader.get("k"))
    await write
    assert seen <= {first, second}
    assert await reader.items() == {"k": second}
    await reader.delete("k")
    assert not kinds(cosmos, on_cosmos)
