"""A remote agent that is an agent-core server, whose approvals become ours."""

import asyncio
from contextlib import AsyncExitStack
from functools import partial

import pytest

from agent_core import AgentConfig, AgentRegistry, Caller, RemoteAgent, Runtime, Settings
from agent_core.doors.app import create_app
from agent_core.events import ApprovalAsked
from agent_core.testing.script import Answer, Call
from tests.cast import billing, driver
from tests.cast.driver import decide
from tests.cast.model import play, said, speaker
from tests.remote.hosting import Hosted

send = partial(driver.send, agent="front")
GATEWAY = Caller("gateway/ann")


class Billing(Hosted):
    def app(self):
        return create_app(runtime=self.runtime)

    async def statuses(self):
        return [a.status for a in await self.runtime.conversations.approvals(GATEWAY, closed_too=True)]


def respond(request):
    if "handoff_to_front" in request.tools:
        return Answer(calls=[Call("handoff_to_front")])
    if speaker(request) != "front":
        return play(request)
    last = request.messages[-1]
    return last.text if last.role == "tool" else Answer(calls=[Call("billing", {"message": said(request)})])


@pytest.fixture
async def there(model, tmp_path):
    model.respond, server = respond, Billing()
    (folder := tmp_path / "there").mkdir()
    settings = Settings(
        project=folder, model="test", openai_base_url=f"{model.url}/v1", api_keys="gateway:k", doors=["a2a"]
    )
    async with AsyncExitStack() as stack:
        server.runtime = await stack.enter_async_context(Runtime(settings, registry=AgentRegistry([billing.config])))
        yield await stack.enter_async_context(server)


def declare(there, kind="specialist"):
    agent = RemoteAgent(name="billing", url=f"{there.origin}/a2a/billing", api_key="k", skill="billing")
    fields = {"remote": agent} if kind == "specialist" else {"tools": [agent], "instructions": "You are front."}
    return AgentConfig(name="front", description="Invoices and refunds.", **fields)


@pytest.fixture(params=["specialist", "tool"])
def front(request, there):
    return declare(there, request.param)


async def test_its_approval_is_decided_here_once_even_after_a_restart(start, front):
    runtime = await start(front)
    assert "120 EUR" in (await send(runtime, "invoice 7")).text
    (asked,) = (await driver.send(runtime, "refund 7")).of(ApprovalAsked)
    assert asked.tool == ("refund" if front.remote else "billing__refund")
    assert repr(asked.arguments) == "{'invoice': 7}" and billing.refunds() == []
    restarted = await start(front)
    assert (await decide(restarted, asked.id)).text == "billing says: refunded 7"
    assert (await decide(runtime, asked.id)).code == "already_decided"
    assert billing.refunds() == ["gateway/ann:7"]
    assert (await send(runtime, "thanks")).text == "billing here"


async def test_a_rejection_or_a_new_message_closes_the_request_there(start, there, front):
    runtime = await start(front)
    (approval,) = (await send(runtime, "refund 7")).pending
    assert "rejected" in (await decide(runtime, approval, False)).text
    await send(runtime, "refund 8")
    # Sent to the task that waits, this word would approve it.
    assert (await send(runtime, "approve")).pending == ()
    assert await there.statuses() == ["rejected", "cancelled"] and billing.refunds() == []


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("verdicts", [(True, True), (False, True), (True, False)])
async def test_several_approvals_are_decided_together_or_one_by_one(start, there, front, verdicts, together):
    runtime = await start(front)
    asked = sorted((await send(runtime, "refund 1 and refund 2")).of(ApprovalAsked), key=lambda a: str(a.arguments))
    decisions = {approval.id: verdict for approval, verdict in zip(asked, verdicts, strict=True)}
    for batch in [decisions] if together else [dict([item]) for item in decisions.items()]:
        result = await driver.send(runtime, decisions=batch)
    assert result.pending == () and result.text
    assert sorted(billing.refunds()) == [f"gateway/ann:{n}" for n, verdict in enumerate(verdicts, 1) if verdict]
    assert "pending" not in await there.statuses()


@pytest.mark.parametrize("approve", [True, False])
async def test_during_an_outage_an_approval_waits_and_a_rejection_holds(start, there, front, approve):
    runtime = await start(front)
    (approval,) = (await send(runtime, "refund 7")).pending
    await there.stop()
    result = await decide(runtime, approval, approve)
    if approve:
        assert result.code == "unavailable" and "Nothing ran" in result.message
        await there.start()
        assert "refunded 7" in (await decide(runtime, approval)).text
    else:
        assert "rejected" in result.text
    assert billing.refunds() == ["gateway/ann:7"] * approve


async def test_an_approval_that_is_cut_off_is_not_sent_again(start, there, front, model):
    runtime = await start(front)
    (approval,) = (await send(runtime, "refund 7")).pending
    loop = asyncio.get_running_loop()
    model.respond = lambda request: (loop.call_soon_threadsafe(there.cut_connections), Answer("late", delay=0.2))[1]
    for _ in range(2):
        assert (await decide(runtime, approval)).code == "outcome_unknown"
    assert billing.refunds() == ["gateway/ann:7"]


async def test_an_approval_that_has_closed_there_runs_nothing(start, there):
    runtime = await start(declare(there))
    (approval,) = (await send(runtime, "refund 7")).pending
    (head,) = await there.runtime.conversations.recent(GATEWAY)
    await there.runtime.conversations.delete(GATEWAY, head.id)
    assert "no longer waits" in (await decide(runtime, approval)).text
    assert billing.refunds() == []


async def test_an_unstored_turn_cannot_approve_and_a_wrong_key_is_named(start, there):
    result = await send(await start(config := declare(there)), "refund 7", persist=False)
    assert result.pending == () and "needs approval" in result.text
    wrong = config.model_copy(update={"remote": config.remote.model_copy(update={"api_key": "other"})})
    assert "refused our credentials" in (await send(await start(wrong), "hello")).message
