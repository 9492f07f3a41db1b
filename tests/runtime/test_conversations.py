import asyncio
import sqlite3
from contextlib import aclosing, closing

import pytest

from agent_core import AgentCoreError, Caller, Turn
from agent_core.events import Text, ToolCalled
from agent_core.records import Attachment, Reply, UserMessage
from agent_core.testing.script import Answer, Cut, Fail
from tests.cast import billing, helpdesk
from tests.cast.driver import ANN, send
from tests.cast.model import everything, play, said, speaker

IMAGE = Attachment(uri="data:image/png;base64,iVBORw0KGgo=", media_type="image/png")
both_apis = pytest.mark.parametrize("api", ["chat", "responses"])
both_ways = pytest.mark.parametrize("stream", [True, False])


def user_texts(request):
    return [item.text for item in request.messages if item.role == "user"]


@both_apis
@both_ways
async def test_a_conversation_goes_on_after_a_restart(start, model, api, stream):
    first = await send(await start(api=api), "Invoice 7?", stream=stream)
    assert (first.routes, first.text) == ([("billing", "triage")], "billing says: invoice 7: 120 EUR")
    assert first.usage.model_calls == 3 and first.usage.input_tokens > 0

    second = await send(await start(api=api), "and its date?", stream=stream)
    assert second.routes == [("billing", "stay")]
    assert "dated 3 May" in everything(model.requests[-1])
    assert model.requests[-1].stream is stream


async def test_a_turn_that_cannot_be_saved_is_an_error(runtime, tmp_path):
    await send(runtime, "Invoice 7?")
    with closing(sqlite3.connect(tmp_path / ".agent-core/store.db")) as db, db:
        db.execute(
            "CREATE TRIGGER full BEFORE INSERT ON documents WHEN new.kind = 'turn' "
            "BEGIN SELECT raise(ABORT, 'disk is full'); END"
        )
    failed = await send(runtime, "and its date?")
    assert failed.code == "store_error" and "disk is full" in failed.message
    assert (await runtime.conversations.head(ANN, "c")).turns == 1


async def test_another_caller_sees_nothing_of_mine_under_the_same_id(runtime, model):
    await send(runtime, "my invoice code is 4711")
    model.requests.clear()
    bob = Caller("bob")
    with pytest.raises(AgentCoreError, match="no conversation"):
        await runtime.conversations.read(bob, "c")
    await send(runtime, "hi", caller=bob)
    await send(runtime, "invoice 1", caller=bob)
    assert model.requests and not any("code is 4711" in everything(request) for request in model.requests)


async def test_twenty_conversations_at_once_stay_apart(runtime, model):
    for _ in range(2):
        results = await asyncio.gather(*(send(runtime, f"invoice {n}", conversation=f"c{n}") for n in range(20)))
        assert [result.text for result in results] == [f"billing says: invoice {n}: 120 EUR" for n in range(20)]
    assert all(len(set(user_texts(request))) == 1 for request in model.requests)


async def test_turns_at_once_in_one_conversation_are_queued_across_replicas(start, model):
    replicas = [await start(), await start()]
    results = await asyncio.gather(*(send(replicas[n % 2], f"invoice {n}") for n in range(4)))
    assert sorted(result.turn for result in results) == [1, 2, 3, 4]
    assert sorted(user_texts(model.requests[-1])) == [f"invoice {n}" for n in range(4)]


async def test_a_turn_that_waits_too_long_is_refused_as_busy(start, model):
    model.respond = lambda request: Answer("slow", delay=0.5)
    runtime = await start(queue_seconds=0.05)
    slow, second = await asyncio.gather(send(runtime, "one"), send(runtime, "two"))
    assert (slow.text, second.code) == ("slow", "busy")


async def test_a_long_turn_keeps_its_lease(start, model):
    model.respond = lambda request: Answer("ok", delay=1.5 if said(request) == "one" else 0)
    first = asyncio.create_task(send(await start(lease_seconds=0.9), "one"))
    while not model.requests:
        await asyncio.sleep(0.01)
    second = await send(await start(), "two")
    assert ((await first).turn, second.turn) == (1, 2)


@both_apis
@pytest.mark.parametrize("failure", [Fail(429), Fail(500), Cut("half an ans"), Cut("half an ans", clean=True)])
async def test_after_a_model_failure_the_resent_message_is_in_history_once(start, model, api, failure):
    runtime = await start(api=api, model_retries=0)
    model.respond = lambda request: failure
    assert (await send(runtime, "my VPN is down")).code in ("rate_limited", "model_error", "model_unreachable")
    assert await runtime.conversations.recent(ANN) == []
    model.respond = play
    assert (await send(runtime, "my VPN is down")).text == "helpdesk here"
    assert user_texts(model.requests[-1]) == ["my VPN is down"]


async def test_a_retry_does_not_repeat_a_tool_that_ran(start, model):
    runtime = await start(model_retries=0)
    model.respond = lambda request: Fail(500) if request.messages[-1].role == "tool" else play(request)
    for _ in range(2):
        assert (await send(runtime, "invoice 7", request_id="r")).code == "model_error"
    model.respond = play
    retry = await send(await start(), "invoice 7", request_id="r")
    assert (retry.text, retry.of(ToolCalled)) == ("billing says: invoice 7: 120 EUR", [])
    assert user_texts(model.requests[-1]) == ["invoice 7"]


async def test_a_resent_request_id_replays_the_reply(start, model):
    first = await send(await start(), "invoice 7", request_id="r", conversation=None)
    runtime, calls = await start(), len(model.requests)
    again = await send(runtime, "invoice 7", request_id="r", conversation=None)
    assert (again.events[-1], len(model.requests)) == (first.events[-1], calls)
    assert (await send(runtime, "invoice 8", request_id="r", conversation=None)).code == "bad_request"


async def test_a_long_conversation_is_compacted_by_default(runtime, model):
    for number in range(110):
        result = await send(runtime, f"charge number {number}" if number % 50 < 25 else f"vpn {number}", stream=False)
        await runtime.settle()
    assert (result.turn, len(user_texts(model.requests[-1]))) == (110, 34)
    assert "summary of the earlier conversation" in model.requests[-1].messages[0].text


@both_ways
@pytest.mark.parametrize("others", [[], [helpdesk.config]])
async def test_an_overlong_message_is_refused_with_no_model_call(start, model, stream, others):
    runtime = await start(billing.config.model_copy(update={"max_input_length": 20}), *others)
    await send(runtime, "invoice 7")
    model.requests.clear()
    refused = await send(runtime, "x" * 21, stream=stream)
    assert (refused.code, model.requests) == ("input_too_long", [])
    assert "max_input_length) is 20" in refused.message
    assert (await send(runtime, "x" * 20, stream=stream)).text == "billing here"
    assert "x" * 21 not in everything(model.requests[-1])


async def test_a_conversation_ends_at_its_turn_limit(start):
    runtime = await start(billing.config.model_copy(update={"max_conversation_turns": 2}))
    assert [(await send(runtime, "hello")).turn for _ in range(2)] == [1, 2]
    assert (await send(runtime, "hello")).code == "too_many_turns"
    assert (await send(runtime, "hello", conversation="new")).turn == 1


@both_apis
async def test_an_image_reaches_the_specialist_also_after_a_restart(start, model, api):
    await send(await start(api=api), "What is this charge?", attachments=[IMAGE])
    await send(await start(api=api), "are you sure?")
    seen = [[image for item in r.messages for image in item.images] for r in model.requests if speaker(r) == "billing"]
    assert seen == [[IMAGE.uri], [IMAGE.uri]]


@both_apis
@both_ways
@pytest.mark.parametrize("nothing", ["", " \n"])
async def test_an_empty_reply_is_an_error_and_is_not_retried(start, model, api, stream, nothing):
    runtime = await start(api=api)
    await send(runtime, "invoice 7")
    model.respond, calls = lambda request: nothing, len(model.requests)
    empty = await send(runtime, "and?", stream=stream)
    assert (empty.code, empty.of(Text), len(model.requests)) == ("empty_response", [], calls + 1)


async def test_a_reader_that_leaves_cancels_the_turn_and_frees_the_conversation(start, model):
    runtime = await start(queue_seconds=0.2)
    model.respond = lambda request: Answer("late", delay=5)
    async with aclosing(runtime.run(Turn(caller=ANN, text="one", conversation="c", agent="billing"))) as events:
        await anext(events)
    model.respond = play
    assert (await send(await start(queue_seconds=0), "two")).turn == 1


@pytest.mark.parametrize(("config", "settings"), [({"timeout_seconds": 0.1}, {}), ({}, {"turn_timeout_seconds": 0.1})])
async def test_a_slow_turn_ends_at_its_time_limit(start, model, config, settings):
    model.respond = lambda request: Answer("late", delay=5)
    runtime = await start(billing.config.model_copy(update=config), **settings)
    late = await send(runtime, "hello", agent="billing")
    assert late.code == "timeout" and [*config, *settings][0] in late.message


async def test_a_deleted_conversation_is_gone_for_every_replica(start, model, tmp_path):
    one, other = await start(), await start()
    await send(one, "my invoice code is 4711")
    await other.conversations.delete(ANN, "c")
    assert not any(b"code is 4711" in file.read_bytes() for file in (tmp_path / ".agent-core").iterdir())
    await send(other, "hello")
    await send(one, "hello again")
    assert user_texts(model.requests[-1]) == ["hello", "hello again"]


@pytest.mark.parametrize("persist", [True, False])
async def test_a_turn_can_bring_its_own_history(runtime, model, persist):
    history = [UserMessage(text="invoice 7"), Reply(agent="billing", text="It is 120 EUR.")]
    result = await send(runtime, "thanks", history=history, persist=persist)
    assert (result.routes, result.text) == ([("billing", "stay")], "billing here")
    assert user_texts(model.requests[-1]) == ["invoice 7", "thanks"]
    assert len(await runtime.conversations.recent(ANN)) == persist


@pytest.mark.parametrize(
    "fields",
    [
        {"text": " "},
        {"text": "half a pair \ud83d"},
        {"text": "hi", "conversation": "x" * 257},
        {"text": "hi", "conversation": "two\nlines"},
        {"text": "hi", "decisions": {"a": True}},
        {"text": "hi", "attachments": [Attachment(uri="file:///notes.txt", media_type="text/plain")]},
    ],
)
async def test_a_malformed_turn_is_refused(runtime, model, fields):
    assert ((await send(runtime, **fields)).code, model.requests) == ("bad_request", [])


async def test_two_turns_cannot_both_follow_the_same_one(start):
    first = await send(await start(), "hello")
    replicas = [await start(), await start()]
    results = await asyncio.gather(*(send(replica, "and then?", after=first.turn) for replica in replicas))
    assert sorted(getattr(result.events[-1], "code", "done") for result in results) == ["busy", "done"]
