import asyncio
import random

import pytest

from agent_core.stores.base import digest
from agent_core.stores.memory import Memory
from tests.stores.tiers import blobs, copies

SMALL, MEDIUM, LARGE = "é" * 10, "é" * 5_000, "é" * 300_000


def memory_of(store, user="ann"):
    return Memory(store, user, "billing")


async def leftovers(store, user="ann"):
    return [d.kind for kind in ("memory-value", "memory-blob") for _, d in await store.find(kind, scope=digest(user))]


@pytest.mark.slow
async def test_replicas_with_and_without_redis_behave_like_one_dictionary(either, hot, cold, connect):
    stores = [connect(either | hot | cold), connect(either | hot | cold), connect(either | cold)]
    memories, rng, model = list(map(memory_of, stores)), random.Random(2), {}
    for step in range(40):
        memory, key, action = rng.choice(memories), rng.choice("ab"), rng.random()
        value = f"{step}{rng.choice([SMALL, MEDIUM, LARGE])}"
        if action < 0.2:
            await memory.delete(key)
            model.pop(key, None)
        else:
            await (memory.set(key, value) if action < 0.6 else memory.update(key, lambda _, value=value: value))
            model[key] = value
        assert await rng.choice(memories).get(key) == model.get(key)
        assert await rng.choice(memories).items() == model
        assert len(blobs(cold)) == sum(len(value) > len(LARGE) for value in model.values())
    for key in "ab":
        await memories[0].delete(key)
    assert await leftovers(stores[0]) == blobs(cold) == []


async def test_racing_writers_of_large_values_all_count_and_leave_one_blob_a_key(either, hot, cold, connect):
    memories = [memory_of(connect(either | hot | cold)) for _ in range(2)] * 2
    await asyncio.gather(*(memory.update("n", lambda old: old + "!", LARGE) for memory in memories))
    await asyncio.gather(*(memory.set("m", LARGE) for memory in memories))
    assert await memories[0].items() == {"m": LARGE, "n": LARGE + "!!!!"}
    assert len(blobs(cold)) == 2


async def test_erasing_a_caller_clears_every_tier_and_spares_others(either, hot, cold, connect):
    store = connect(either | hot | cold)
    for user in ("ann", "bob"):
        for key, value in {"s": SMALL, "m": MEDIUM, "l": LARGE}.items():
            await memory_of(store, user).set(key, user + value)
        await memory_of(store, user).items()
    assert (len(blobs(cold)), len(copies(hot))) == (2, 4)
    await store.erase(digest("ann"))
    assert [name.partition("/")[0] for name in blobs(cold)] == [digest("bob")]
    assert [b"bob" in copy for copy in copies(hot)] == [True, True]
    assert not await memory_of(store).items() and not await leftovers(store)
    assert len(await memory_of(store, "bob").items()) == 3
