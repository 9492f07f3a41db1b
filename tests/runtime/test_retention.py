import asyncio
import time

import pytest

from agent_core import Caller
from agent_core.doors.a2a.tasks import TASK
from agent_core.doors.responses.records import RESPONSE
from agent_core.errors import TurnError
from agent_core.remote.thread import KIND as REMOTE
from agent_core.runtime import retention
from agent_core.runtime.exports import FILED_BESIDE
from agent_core.runtime.moving import migrate
from agent_core.stores.base import Document, Key, conversation_key
from agent_core.stores.memory import Memory
from tests.cast.billing import refunds
from tests.cast.driver import ANN, decide, send
from tests.cast.model import everything

BOB = Caller("bob")
KINDS = ("head", "turn", "approval", "summary", "inbox", "memory", *FILED_BESIDE)
APPROVERS = {"billing.refund": ["bob"]}


@pytest.fixture
def wait_days(monkeypatch):
    def wait_days(days):
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + days * 86_400)

    return wait_days


async def left(runtime):
    return sorted([kind for kind in KINDS for _ in await runtime.store.find(kind, scope=None)])


async def test_a_conversation_expires_whole_and_each_turn_puts_that_off(start, model, wait_days):
    runtime = await start(retention_days=1, approvers=APPROVERS)
    await send(runtime, "Refund 7, code 4711")
    for _ in range(2):
        wait_days(0.6)
        await send(runtime, "charge?")
    (request,) = await runtime.conversations.approvals(BOB)
    wait_days(1.1)
    conversations = runtime.conversations
    assert await conversations.recent(ANN) == await conversations.approvals(BOB, closed_too=True) == []
    with pytest.raises(TurnError, match="no conversation"):
        await conversations.read(ANN, "c")
    assert ((await decide(runtime, request.id, caller=BOB)).code, refunds()) == ("not_found", [])
    assert (await send(runtime, "charge?")).turn == 1 and "4711" not in everything(model.requests[-1])
    assert await left(runtime) == ["head", "turn"]


async def test_by_default_nothing_expires(runtime, wait_days):
    await send(runtime, "charge?")
    wait_days(10_000)
    assert (await retention.sweep(runtime.conversations), (await send(runtime, "charge?")).turn) == (0, 2)


async def test_a_running_runtime_sweeps_page_by_page(start, runtime, wait_days, monkeypatch):
    for name in "abcde":
        await send(runtime, "Refund 7", conversation=name)
    wait_days(2)
    await send(runtime, "charge?", conversation="fresh")
    monkeypatch.setattr(retention, "_PAGE", 2)
    monkeypatch.setattr(retention, "_FIRST_SWEEP_SECONDS", 0)
    await start(retention_days=1)
    async with asyncio.timeout(20):
        while await left(runtime) != ["head", "turn"]:
            await asyncio.sleep(0.02)
    assert [head.id for head in await runtime.conversations.recent(ANN)] == ["fresh"]


async def test_paging_finds_every_head_of_one_millisecond_once(runtime, monkeypatch):
    monkeypatch.setattr(retention, "_PAGE", 2)
    for number, seq in enumerate([9, 7, 7, 7, 7, 7, 3]):
        head = Document(id="head", kind="head", body=str(number), seq=seq)
        await runtime.store.commit(Key.of("ann", "conversation", str(number)), [head])
    assert sorted([head.body async for head in retention.every_head(runtime.store)]) == list("0123456")


async def fill(runtime):
    await send(runtime, "Refund 7, code 4711", request_id="r")
    await Memory(runtime.store, "ann", "billing").set("code", "code 4711")
    filed = [Document(id=kind, kind=kind, body='"code 4711"') for kind in (TASK, RESPONSE, REMOTE)]
    await runtime.store.commit(conversation_key("ann", "c"), filed)


async def test_erasing_a_user_leaves_nothing_of_theirs_and_all_of_others(start, tmp_path):
    runtime = await start(approvers=APPROVERS)
    await send(runtime, "charge?", caller=BOB)
    await fill(runtime)
    assert await runtime.conversations.erase(ANN) == 1
    assert (await left(runtime), len(await runtime.conversations.recent(BOB))) == (["head", "turn"], 1)
    assert not any(b"code 4711" in file.read_bytes() for file in (tmp_path / ".agent-core").iterdir())


async def test_a_migration_brings_memory_inboxes_doors_records_and_request_ids(start, model):
    old, new = await start(approvers=APPROVERS), await start(approvers=APPROVERS, store="new.db")
    await fill(old)
    report = await migrate(old.conversations, new.conversations)
    assert (report.copied, report.memories, await left(new)) == (1, 1, await left(old))
    calls = len(model.requests)
    assert ((await send(new, "Refund 7, code 4711", request_id="r")).turn, len(model.requests)) == (1, calls)
    (request,) = await new.conversations.approvals(BOB)
    assert (await decide(old, request.id, caller=BOB)).code == "approval_closed"
    await decide(new, request.id, caller=BOB)
    assert refunds() == ["ann:7"]
