import asyncio
import base64
import random

import pytest

from agent_core.errors import ToolError
from agent_core.stores.base import ANY, Conflict, Document, Key
from agent_core.stores.memory import Memory
from tests.cast.driver import ANN, decide, send

KEY = Key.of("ann", "conversation", "c")
KEYS = [KEY, Key.of("ann", "conversation", "d"), Key.of("bob", "conversation", "c")]


def document(id, body="1", **fields):
    return Document(id=id, kind="k", body=body, **fields)


def noise(size):
    return base64.b64encode(random.Random(size).randbytes(size * 3 // 4)).decode()


@pytest.mark.slow
async def test_two_replicas_behave_like_one_dictionary(either, connect):
    stores, rng, model = [connect(either), connect(either)], random.Random(1), {key: {} for key in KEYS}
    for step in range(120):
        store, key, id = rng.choice(stores), rng.choice(KEYS), rng.choice("abc")
        held, action = model[key], rng.random()
        if action < 0.7:
            writes = [
                document(name, f'"é{step}"', seq=step * 2 + n, etag=rng.choice([None, ANY, '"old"', etag, etag]))
                for n, name in enumerate(rng.sample("abc", 2))
                for etag in [held[name].etag if name in held else None]
            ]
            deletes = [id] if action < 0.2 else []
            if all(w.etag in (ANY, held[w.id].etag if w.id in held else None) for w in writes):
                for w, etag in zip(writes, await store.commit(key, writes, deletes), strict=True):
                    held[w.id] = document(w.id, w.body, seq=w.seq, etag=etag)
                for gone in deletes:
                    held.pop(gone, None)
            else:
                with pytest.raises(Conflict):
                    await store.commit(key, writes, deletes)
        elif action < 0.8:
            part = rng.choice([key.part, None])
            await store.erase(key.scope, part)
            for other in KEYS:
                if other.scope == key.scope and part in (None, other.part):
                    model[other].clear()
        reader = rng.choice(stores)
        assert await reader.get(key, id) == held.get(id)
        assert await reader.scan(key, "k") == sorted(held.values(), key=lambda d: d.seq)
        owned = [(k, d) for k in KEYS if k.scope == key.scope for d in model[k].values()]
        assert await reader.find("k", scope=key.scope, limit=3) == sorted(owned, key=lambda p: -p[1].seq)[:3]


async def test_partitions_are_listed_once_each_by_what_they_hold(either, connect):
    store = connect(either)
    await store.commit(KEYS[0], [document("a"), document("b")])
    await store.commit(KEYS[1], [Document(id="a", kind="other", body="1")])
    await store.commit(KEYS[2], [document("a")])
    # A search across partitions may lag, and a scan makes the replica catch up.
    await store.scan(KEYS[2], "k")
    assert await store.partitions("k") == sorted([KEYS[0], KEYS[2]])


async def test_a_commit_of_many_and_large_documents_is_all_or_nothing(either, connect):
    store, large = connect(either), noise(2_500_000)
    writes = [document(f"d{n}", large if n == 3 else "1", seq=n) for n in range(120)]
    await store.commit(KEY, [document("d119")])
    with pytest.raises(Conflict):
        await store.commit(KEY, writes)
    assert len(await store.scan(KEY, "k")) == 1
    await store.commit(KEY, [], ["d119"])
    etags = await store.commit(KEY, writes)
    assert [(d.body, d.etag) for d in await connect(either).scan(KEY, "k")] == [
        (w.body, etag) for w, etag in zip(writes, etags, strict=True)
    ]


async def test_racing_updates_of_a_memory_all_count(either, connect):
    memories = [Memory(connect(either), "ann", "billing") for _ in range(2)]
    await memories[0].set("n", 0)
    await asyncio.gather(*(memory.update("n", lambda n: n + 1) for memory in memories * 4))
    assert [await memory.items() for memory in memories] == [{"n": 8}] * 2


async def test_a_memory_that_is_too_large_is_refused_and_the_old_one_kept(connect):
    memory = Memory(connect({}), "ann", "billing")
    await memory.set("note", "old")
    with pytest.raises(ToolError, match="10,000,000"):
        await memory.set("note", "x" * 10_000_000)
    assert await memory.get("note") == "old"


async def test_an_approval_is_decided_once_on_another_replica(either, start):
    first, second = await start(**either), await start(**either)
    [approval] = (await send(first, "refund 7")).pending
    assert "refunded 7" in (await decide(second, approval)).text
    assert (await decide(first, approval)).code == "already_decided"
    assert len((await first.conversations.read(ANN, "c")).turns) == 2


async def test_a_conversation_without_a_turn_leaves_no_head(either, start):
    runtime = await start(**either)
    async with runtime.conversations.leases.hold("ann", "c"):
        assert await runtime.store.get(KEY, "head")
    assert not await runtime.store.get(KEY, "head")
