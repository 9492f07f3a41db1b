import asyncio
import shutil
import socket
import subprocess
import sys
import time
from functools import partial

import jwt
import pytest
from azure.core.credentials import AccessToken
from redis import Redis

from agent_core import Settings
from agent_core.errors import ConfigError, StoreError
from agent_core.models.credentials import CachedCredential
from agent_core.runtime.conversations import Conversations
from agent_core.runtime.moving import migrate
from agent_core.stores.base import digest
from agent_core.stores.tiers import cold as cold_tier
from agent_core.stores.tiers import hot as hot_tier
from tests.programs import free_port
from tests.stores.cosmos import ANY_KEY
from tests.stores.test_tiers import LARGE, MEDIUM, SMALL, leftovers, memory_of
from tests.stores.tiers import blobs, connection_string, copies, running_azurite, running_redis


@pytest.fixture
def spans(monkeypatch):
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    provider, exporter = TracerProvider(shutdown_on_exit=False), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr("agent_core.telemetry._tracer", provider.get_tracer("test"))
    return exporter


@pytest.fixture
def cold_down(cold, monkeypatch):
    monkeypatch.setattr(cold_tier, "LinearRetry", lambda make=cold_tier.LinearRetry, **_: make(retry_total=0))
    return cold | {"blob_connection_string": connection_string(f"http://127.0.0.1:{free_port()}/test")}


def pause_after(monkeypatch, name):
    """Hold the next such call of the cold tier once it has its answer."""
    real, reached, resume = getattr(cold_tier.ColdTier, name), asyncio.Event(), asyncio.Event()

    async def held(*arguments):
        monkeypatch.setattr(cold_tier.ColdTier, name, real)
        result = await real(*arguments)
        reached.set()
        await resume.wait()
        return result

    monkeypatch.setattr(cold_tier.ColdTier, name, held)
    return reached, resume


async def test_each_tier_is_traced_and_a_hit_spares_the_blob(hot, cold, connect, spans):
    memory, seen = memory_of(connect(hot | cold)), []
    await memory.set("k", LARGE)
    for _ in range(2):
        spans.clear()
        assert await memory.get("k") == LARGE
        *inner, outer = spans.get_finished_spans()
        assert {span.parent.span_id for span in inner} == {outer.context.span_id}
        seen.append([span.name for span in inner])
    assert seen == [["store", "memory.hot", "memory.cold", "memory.hot", "store"], ["store", "memory.hot"]]


async def test_redis_that_missed_writes_and_came_back_with_old_data_is_not_believed(connect, tmp_path, monkeypatch):
    monkeypatch.setattr(hot_tier, "REST_SECONDS", 0)
    redis = partial(running_redis, tmp_path, free_port())
    with redis() as url, Redis.from_url(url) as client:
        where = {"redis_url": url}
        writer, reader = memory_of(connect(where)), memory_of(connect(where))
        for key in "ab":
            await writer.set(key, "old" + MEDIUM)
        await reader.items()
        client.save()
    await writer.set("a", "new" + MEDIUM)
    await writer.delete("b")
    assert await reader.items() == {"a": "new" + MEDIUM}
    with redis():
        assert [b"old" in copy for copy in copies(where)] == [True, True]
        assert (await reader.get("a"), await reader.get("b")) == ("new" + MEDIUM, None)
        assert any(b"new" in copy for copy in copies(where))
        await connect(where).erase(digest("ann"))
        assert not copies(where)


async def test_redis_that_never_answers_is_given_up_on_once(connect, caplog):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        memory = memory_of(connect({"redis_url": f"redis://:hush@127.0.0.1:{silent.getsockname()[1]}"}))
        for number in range(3):
            await memory.set("k", [number, MEDIUM])
            assert await memory.get("k") == [number, MEDIUM]
    assert caplog.text.count("without Redis (TimeoutError)") == 1
    assert "hush" not in caplog.text


async def test_an_erase_says_when_it_could_not_reach_redis(connect):
    store = connect({"redis_url": f"redis://127.0.0.1:{free_port()}"})
    await memory_of(store).set("k", MEDIUM)
    with pytest.raises(StoreError, match="but the copies in Redis"):
        await store.erase(digest("ann"))
    assert await memory_of(store).get("k") is None


async def test_a_slow_reader_leaves_no_old_copy_behind_a_writer(hot, cold, connect, monkeypatch):
    writer, reader = memory_of(connect(hot | cold)), memory_of(connect(hot | cold))
    await writer.set("k", "old" + LARGE)
    reached, resume = pause_after(monkeypatch, "get")
    slow = asyncio.create_task(reader.get("k"))
    await reached.wait()
    await writer.set("k", "new" + LARGE)
    assert await writer.get("k") == "new" + LARGE
    resume.set()
    await slow
    assert not any(b"old" in copy for copy in copies(hot))
    assert await reader.get("k") == "new" + LARGE


async def test_a_blob_outage_keeps_the_old_value_and_the_sweep_catches_up(cold, cold_down, connect):
    store, cut_off = connect(cold), memory_of(connect(cold_down))
    await memory_of(store).set("k", LARGE)
    for call in (cut_off.get("k"), cut_off.set("k", "new" + LARGE)):
        with pytest.raises(StoreError, match="Blob Storage cannot be reached"):
            await call
    assert await memory_of(store).get("k") == LARGE
    await cut_off.set("k", SMALL)
    assert (await cut_off.get("k"), len(blobs(cold))) == (SMALL, 1)
    await store.sweep(time.time() + 7_200)
    assert blobs(cold) == await leftovers(store) == []


async def test_an_erase_that_cannot_reach_a_blob_says_so_and_can_be_run_again(cold, cold_down, connect):
    await memory_of(connect(cold)).set("k", LARGE)
    with pytest.raises(ConfigError, match="Set AGENTCORE_BLOB_URL"):
        await memory_of(connect({})).get("k")
    for where, error in (({}, ConfigError), (cold_down, StoreError)):
        with pytest.raises(error, match="Blob Storage"):
            await connect(where).erase(digest("ann"))
    await connect(cold).erase(digest("ann"))
    assert not blobs(cold)


async def test_an_erase_takes_the_blob_written_just_before_it_and_spares_the_next(cold, connect, monkeypatch):
    store, memory = connect(cold), memory_of(connect(cold))
    real = store.store.erase

    async def between_writes(*where):
        await memory.set("before", LARGE)
        await real(*where)
        await memory.set("after", LARGE)

    monkeypatch.setattr(store.store, "erase", between_writes)
    await store.erase(digest("ann"))
    assert (await memory.items(), len(blobs(cold))) == ({"after": LARGE}, 1)


@pytest.mark.parametrize("event", ["crash", "erase", "early sweep"])
async def test_an_upload_that_is_interrupted_leaves_no_orphan(cold, connect, monkeypatch, event):
    store = connect(cold)
    reached, resume = pause_after(monkeypatch, "put")
    write = asyncio.create_task(memory_of(connect(cold)).set("k", LARGE))
    await reached.wait()
    await store.sweep()
    assert len(blobs(cold)) == 1
    if event == "crash":
        write.cancel()
    await (store.erase(digest("ann")) if event == "erase" else store.sweep(time.time() + 7_200))
    resume.set()
    with pytest.raises((StoreError, asyncio.CancelledError)):
        await write
    assert blobs(cold) == await leftovers(store) == []
    assert await memory_of(store).get("k") is None


async def test_a_migration_carries_whole_values_that_outlive_the_old_store(hot, cold, on_cosmos, connect, tmp_path):
    source, values = connect(hot | cold), {"l": LARGE, "m": MEDIUM, "s": SMALL}
    targets, settings = [connect(on_cosmos | cold), connect({"store": "plain.db"})], Settings(project=tmp_path)
    for key, value in values.items():
        await memory_of(source).set(key, value)
    for target in targets:
        for copied in (3, 0):
            assert (await migrate(Conversations(source, settings), Conversations(target, settings))).memories == copied
    await source.erase(digest("ann"))
    assert [await memory_of(target).items() for target in targets] == [values] * 2
    assert len(blobs(cold)) == 1


async def test_a_wrong_key_or_container_is_explained(azurite, cold, connect):
    await memory_of(connect(cold)).set("k", LARGE)
    with pytest.raises(StoreError, match="refused the credentials"):
        await memory_of(connect(cold | {"blob_connection_string": connection_string(azurite, ANY_KEY)})).get("k")
    with pytest.raises(StoreError, match="lost its blob"):
        await memory_of(connect(cold | {"blob_container": "another"})).get("k")


@pytest.mark.parametrize(
    ("where", "module", "extra"),
    [
        ({"redis_url": "redis://127.0.0.1:1"}, "redis", "redis"),
        ({"blob_url": "https://127.0.0.1:1"}, "azure.storage.blob", "blob"),
    ],
)
async def test_a_missing_extra_gives_the_command(connect, monkeypatch, where, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ConfigError, match=rf'uv add "agent-core\[{extra}\]"'):
        connect(where)


@pytest.mark.parametrize(
    "where",
    [
        {"redis_url": "127.0.0.1:1,password=hush"},
        {"redis_url": "redis://:hush@127.0.0.1:port"},
        {"blob_connection_string": "hush"},
    ],
)
async def test_a_bad_address_is_named_and_not_quoted(connect, where):
    with pytest.raises(ConfigError, match=f"AGENTCORE_{next(iter(where)).upper()}") as raised:
        await memory_of(connect(where)).set("k", LARGE)
    assert "hush" not in str(raised.value)


@pytest.mark.slow
async def test_the_cold_tier_signs_in_with_entra(connect, tmp_path, monkeypatch):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed.")
    cert, key, now = tmp_path / "cert.pem", tmp_path / "key.pem", int(time.time())
    request = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-keyout",
        key,
        "-out",
        cert,
        "-subj",
        "/CN=test",
    ]
    subprocess.run([*request, "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True)

    class Identity:
        def __init__(self, audience):
            self.claims = {
                "aud": audience,
                "iss": "https://sts.windows.net/t/",
                "iat": now,
                "nbf": now,
                "exp": now + 999,
            }

        async def get_token(self, *_, **__):
            return AccessToken(jwt.encode(self.claims, "k" * 32), now + 999)

        async def close(self):
            pass

    audiences = iter(["https://storage.azure.com", "another service"])
    monkeypatch.setattr(cold_tier, "create_credential", lambda _: CachedCredential(Identity(next(audiences))))
    trusting = partial(cold_tier.ContainerClient, connection_verify=str(cert))
    monkeypatch.setattr(cold_tier, "ContainerClient", trusting)
    with running_azurite("--oauth", "basic", "--cert", cert, "--key", key, scheme="https") as url:
        memory = memory_of(connect({"blob_url": url}))
        await memory.set("k", LARGE)
        assert await memory.get("k") == LARGE
        with pytest.raises(StoreError, match="Storage Blob Data Contributor"):
            await memory_of(connect({"blob_url": url})).get("k")
