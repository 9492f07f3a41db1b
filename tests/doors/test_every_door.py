"""What must hold at every door, through its official client and against `agent-core serve`."""

import asyncio
import secrets
from contextlib import AsyncExitStack

import pytest

from agent_core.testing.script import Answer, Cut, Fail
from tests.cast.model import everything, play, said, speaker
from tests.doors.clients import all_clients
from tests.doors.servers import KEYS, ServerProcess

IMAGE = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUg=="
DOORS = all_clients()


def at(doors):
    return pytest.mark.parametrize("door", doors, ids=lambda door: door.name)


every_door = at(DOORS)
doors_that_approve = at([door for door in DOORS if door.approvals])
streamed_or_not = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


@pytest.fixture
async def connect(server):
    """Clients live in a task of their own: pytest sets a fixture up in one task and tears it down in another."""
    leave, holders = asyncio.Event(), []

    async def connect(door, user="ann", conversation=None):
        client = asyncio.get_running_loop().create_future()

        async def hold():
            async with AsyncExitStack() as stack:
                try:
                    made = door(server.url, KEYS[user], conversation or secrets.token_hex(8))
                    client.set_result(await stack.enter_async_context(made))
                except Exception as error:
                    client.set_exception(error)
                await leave.wait()

        holders.append(asyncio.create_task(hold()))
        return await client

    yield connect
    leave.set()
    await asyncio.gather(*holders)


@pytest.fixture(scope="module")
def replica(module_server):
    with ServerProcess(module_server.folder, module_server.model) as process:
        yield process


def user_messages(request):
    return [item.text for item in request.messages if item.role == "user"]


@every_door
@streamed_or_not
async def test_three_plain_turns_get_three_replies_and_show_no_internal_call(door, stream, server, connect):
    client = await connect(door)
    texts = ["invoice 7?", "thanks, its date?", "my VPN is down"]
    replies = [await client.say(text, stream=stream) for text in texts]
    assert [reply.text for reply in replies] == ["billing says: invoice 7: 120 EUR", "billing here", "helpdesk here"]
    assert user_messages(server.model.requests[-1]) == texts
    assert not any("handoff_to" in reply.raw for reply in replies)


@every_door
async def test_another_caller_sees_nothing_of_mine_under_the_same_conversation_id(door, server, connect):
    conversation = secrets.token_hex(8)
    ann, bob = await connect(door, "ann", conversation), await connect(door, "bob", conversation)
    assert (await ann.say("my code is zq4711")).text
    server.model.requests.clear()
    assert (await bob.say("hi")).text
    assert server.model.requests
    assert not any("zq4711" in everything(request) for request in server.model.requests)


@every_door
async def test_twenty_conversations_at_once_each_get_their_own_answer(door, connect):
    clients = [await connect(door) for _ in range(20)]
    replies = await asyncio.gather(*(c.say(f"invoice {n}?", stream=n % 2 == 0) for n, c in enumerate(clients)))
    assert [reply.text for reply in replies] == [f"billing says: invoice {n}: 120 EUR" for n in range(20)]


@every_door
async def test_two_turns_at_once_in_one_conversation_are_both_answered_or_one_is_told_to_wait(door, connect):
    client = await connect(door)
    await client.say("invoice 1?")
    replies = await asyncio.gather(client.say("invoice 2?"), client.say("invoice 3?"))
    for number, reply in enumerate(replies, 2):
        assert reply.text == f"billing says: invoice {number}: 120 EUR" or "busy" in reply.error
    assert any(reply.text for reply in replies)
    assert (await client.say("invoice 4?")).text == "billing says: invoice 4: 120 EUR"


@every_door
@pytest.mark.parametrize(
    ("failure", "code", "stream"),
    [
        (Fail(429, message="secret detail"), "rate_limited", False),
        (Fail(500, message="secret detail"), "model_error", True),
        (Cut("Half an ans"), "model_", True),
    ],
    ids=["429", "500", "cut"],
)
async def test_a_message_resent_after_a_model_failure_is_in_history_once(door, failure, code, stream, server, connect):
    client = await connect(door)
    await client.say("invoice 7?")
    server.model.respond = lambda request: failure
    failed = await client.say("and that charge?", stream=stream)
    assert code in failed.error
    assert "secret detail" not in failed.raw
    server.model.respond = play
    assert (await client.say("and that charge?", stream=stream)).text == "billing here"
    assert user_messages(server.model.requests[-1]) == ["invoice 7?", "and that charge?"]


@doors_that_approve
async def test_approving_twice_refunds_once(door, server, connect):
    client = await connect(door)
    [approval] = (await client.say("refund 7", stream=True)).approvals
    assert server.refunds() == []
    assert (await client.decide(approval)).text == "billing says: refunded 7"
    assert "already" in (await client.decide(approval)).error
    assert server.refunds() == ["ann:7"]


@doors_that_approve
async def test_approving_at_two_replicas_at_once_refunds_once(door, server, replica, connect):
    client = await connect(door)
    [approval] = (await client.say("refund 7")).approvals
    replies = await asyncio.gather(client.decide(approval), client.decide(approval, url=replica.url))
    won, lost = sorted(replies, key=lambda reply: reply.error is not None)
    assert won.text == "billing says: refunded 7"
    assert "already" in lost.error
    assert server.refunds() == ["ann:7"]


@doors_that_approve
async def test_a_rejected_refund_does_not_run(door, server, connect):
    client = await connect(door)
    [approval] = (await client.say("refund 7")).approvals
    assert "rejected" in (await client.decide(approval, False)).text
    assert server.refunds() == []


@doors_that_approve
async def test_another_caller_cannot_approve_my_refund(door, server, connect):
    conversation = secrets.token_hex(8)
    ann, bob = await connect(door, "ann", conversation), await connect(door, "bob", conversation)
    [approval] = (await ann.say("refund 7")).approvals
    assert (await bob.decide(approval)).error
    assert server.refunds() == []
    assert (await ann.decide(approval)).text == "billing says: refunded 7"


@doors_that_approve
async def test_a_message_in_place_of_a_decision_cancels_the_approval(door, server, connect):
    client = await connect(door)
    [approval] = (await client.say("refund 7")).approvals
    reply = await client.say("never mind")
    assert (reply.text, reply.approvals) == ("billing here", [])
    assert (await client.decide(approval)).error
    assert server.refunds() == []


@at([door for door in DOORS if not door.approvals])
async def test_a_door_that_cannot_ask_never_runs_the_tool(door, server, connect):
    reply = await (await connect(door)).say("refund 7")
    assert "Not run" in reply.text
    assert server.refunds() == []


@every_door
@streamed_or_not
async def test_an_overlong_message_is_refused_by_its_limit_with_no_model_call(door, stream, server, connect):
    client = await connect(door)
    assert "100,000" in (await client.say("invoice " * 13_000, stream=stream)).error
    assert not server.model.requests
    assert (await client.say("invoice 7?", stream=stream)).text == "billing says: invoice 7: 120 EUR"


@every_door
@streamed_or_not
async def test_an_empty_reply_is_an_error_and_is_not_retried(door, stream, server, connect):
    client = await connect(door)
    await client.say("invoice 7?")
    server.model.requests.clear()
    server.model.respond = lambda request: Answer("")
    reply = await client.say("and that charge?", stream=stream)
    assert "empty_response" in reply.error
    assert (reply.text, len(server.model.requests)) == ("", 1)


async def test_conversations_images_and_approvals_outlive_the_process(server, connect):
    """One restart serves all the doors."""
    seeing = [await connect(door) for door in DOORS if door.images]
    deciding = [await connect(door) for door in DOORS if door.approvals]

    async def billing_sees_the_image(client, text, **image):
        assert (await client.say(text, **image)).text == "billing here", client.name
        last = server.model.requests[-1]
        images = [url for item in last.messages for url in item.images]
        assert (speaker(last), said(last), images) == ("billing", text, [IMAGE]), client.name

    for client in seeing:
        await billing_sees_the_image(client, "What is this charge?", image=IMAGE)
    approvals = [(await client.say(f"refund {n}")).approvals[0] for n, client in enumerate(deciding)]
    server.restart()
    for client in seeing:
        await billing_sees_the_image(client, "And when was that charge made?")
    for number, (client, approval) in enumerate(zip(deciding, approvals, strict=True)):
        assert (await client.decide(approval)).text == f"billing says: refunded {number}", client.name
