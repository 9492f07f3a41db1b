import asyncio
import itertools
import json
import sys
import time
from subprocess import PIPE

import pytest
from azure.core.credentials import AccessToken

from agent_core.errors import ConfigError, StoreError
from agent_core.models.credentials import CachedCredential
from agent_core.stores.base import ANY, Conflict
from agent_core.stores.cosmos import connection, schema
from tests.cast.driver import send
from tests.stores.test_contract import KEY, document, noise


def kinds(cosmos, where):
    return {item["kind"] for item in cosmos.items(where["store_database"])} - {"~receipt"}


def fail_from(cosmos, number):
    count = itertools.count()
    cosmos.fault = lambda *_: 400 if next(count) >= number else None


async def test_a_turn_takes_at_most_four_round_trips(cosmos, on_cosmos, start):
    runtimes = [await start(**on_cosmos), await start(**on_cosmos)]
    for number, runtime in enumerate(runtimes * 2, 1):
        cosmos.requests.clear()
        assert (await send(runtime, "invoice 1", request_id=str(number))).turn == number
        assert 0 < len(cosmos.requests) <= 4


@pytest.mark.parametrize("fault", ["lose", "lose-500", 429, 503])
async def test_a_commit_that_is_sent_again_is_applied_once(cosmos, on_cosmos, connect, fault):
    store = connect(on_cosmos)
    [etag] = await store.commit(KEY, [document("a")])
    faults = iter([fault])
    cosmos.fault = lambda *_: next(faults, None)
    [etag] = await store.commit(KEY, [document("a", "2", etag=etag)])
    assert await store.get(KEY, "a") == document("a", "2", etag=etag)


@pytest.mark.slow
async def test_an_erase_cut_short_anywhere_leaves_all_or_nothing(cosmos, on_cosmos, connect):
    store, other, sizes = connect(on_cosmos), connect(on_cosmos), set()
    for cut in range(6):
        await store.commit(KEY, [document(f"d{n}", etag=ANY) for n in range(100)])
        old = await store.get(KEY, "d0")
        fail_from(cosmos, cut)
        with pytest.raises(StoreError):
            await store.erase(*KEY)
        fail_from(cosmos, 10**9)
        await other.get(KEY, "d0")
        sizes.add(size := len(await other.scan(KEY, "k")))
        if not size:
            with pytest.raises(Conflict):
                await store.commit(KEY, [old])
    assert sizes == {0, 100}


async def test_chunks_go_with_their_document_or_in_the_sweep(cosmos, on_cosmos, connect):
    store, large = connect(on_cosmos), document("a", noise(2_000_000), etag=ANY)
    await store.commit(KEY, [large])
    await store.store.sweep(time.time() + 10**8)
    assert (await store.get(KEY, "a")).body == large.body
    await store.commit(KEY, [document("a", etag=ANY)])
    assert kinds(cosmos, on_cosmos) == {"~open", "k"}
    fail_from(cosmos, 2)
    with pytest.raises(StoreError):
        await store.commit(KEY, [large])
    fail_from(cosmos, 10**9)
    assert (await store.get(KEY, "a")).body == "1"
    assert "~chunk" in kinds(cosmos, on_cosmos)
    cosmos.lagging = False
    await store.store.sweep(time.time() + 7_200)
    assert kinds(cosmos, on_cosmos) == {"~open", "k"}


async def test_a_wrong_container_is_named_and_left_alone(cosmos, on_cosmos, connect):
    await connect(on_cosmos).get(KEY, "a")
    definition = cosmos.containers[f"/dbs/{on_cosmos['store_database']}/colls/{schema.CONTAINER}"].definition
    definition["defaultTtl"] = 60
    with pytest.raises(StoreError, match="time to live is 60"):
        await connect(on_cosmos).get(KEY, "a")
    assert definition["defaultTtl"] == 60


async def test_entra_signs_in_and_a_missing_role_is_explained(cosmos, on_cosmos, connect, monkeypatch):
    class Identity:
        async def get_token(self, *_, **__):
            return AccessToken("mine", int(time.time()) + 3_600)

        async def close(self):
            pass

    monkeypatch.setattr(connection, "create_credential", lambda _: CachedCredential(Identity()))
    store, cosmos.token = connect({**on_cosmos, "store_key": None}), "another"
    with pytest.raises(StoreError, match="can take some minutes"):
        await store.get(KEY, "a")
    cosmos.token = "mine"
    await store.commit(KEY, [document("a")])
    assert len(await store.scan(KEY, "k")) == len(await store.find("k", scope=KEY.scope, limit=2)) == 1
    assert len(await store.find("k", scope=None, limit=2)) == 1


@pytest.mark.slow
async def test_a_commit_of_several_batches_cut_short_anywhere_leaves_all_or_nothing(cosmos, on_cosmos, connect):
    store, other, outcomes = connect(on_cosmos), connect(on_cosmos), []
    for cut in itertools.count():
        key = KEY._replace(part=str(cut))
        [etag] = await store.commit(key, [document("d0", "0")])
        fail_from(cosmos, cut)
        try:
            await store.commit(key, [document(f"d{n}", etag=None if n else etag) for n in range(200)])
            break
        except StoreError:
            fail_from(cosmos, 10**9)
        first = await other.get(key, "d0")
        outcomes.append((first.body, len(await other.scan(key, "k"))))
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {("0", 1), ("1", 200)}


@pytest.mark.slow
async def test_two_processes_finish_one_interrupted_erase_and_keep_what_is_written_next(cosmos, on_cosmos, connect):
    store = connect(on_cosmos)
    await store.commit(KEY, [document(f"d{n}") for n in range(600)])
    fail_from(cosmos, 4)
    with pytest.raises(StoreError):
        await store.erase(*KEY)
    fail_from(cosmos, 10**9)
    assert kinds(cosmos, on_cosmos) == {"~job", "k"}
    script = """
import asyncio, json, sys
from agent_core import Settings
from agent_core.stores import open_store
from agent_core.stores.base import Document, Key

async def main(where, key, id):
    store = open_store(Settings(**where))
    await store.get(Key("another", "partition"), id)
    print(flush=True)
    input()
    await store.commit(Key(*key), [Document(id=id, kind="k", body="2")])
    await store.close()

asyncio.run(main(*json.loads(sys.argv[1])))
"""
    commands = [[sys.executable, "-c", script, json.dumps([on_cosmos, KEY, id])] for id in ("d0", "d599")]
    processes = [await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE) for command in commands]
    for process in processes:
        await process.stdout.readline()
    await asyncio.gather(*(process.communicate(b"\n") for process in processes))
    assert [process.returncode for process in processes] == [0, 0]
    await store.get(KEY, "d0")
    assert {(d.id, d.body) for d in await store.scan(KEY, "k")} == {("d0", "2"), ("d599", "2")}


@pytest.mark.parametrize(
    "url", ["http://cosmos.invalid", "HTTP://localhost.invalid", "http://127.0.0.1@cosmos.invalid"]
)
@pytest.mark.parametrize("setting", ["store", "blob_url"])
async def test_plain_http_is_refused_off_loopback_before_any_client_exists(connect, setting, url):
    # Opening builds no client, so nothing is sent even if this fails.
    with pytest.raises(ConfigError, match="for this machine only"):
        connect({setting: url})
