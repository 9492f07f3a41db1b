import asyncio
import random
import sys

import pytest

from agent_core import AgentConfig, Caller, ToolCall, tool
from agent_core.events import ApprovalAsked, ToolCalled
from agent_core.testing.script import Answer, Call, Fail
from tests.cast import billing, helpdesk
from tests.cast.billing import refunds
from tests.cast.driver import ANN, decide, send
from tests.cast.model import everything, play
from tests.cast.packages import cast_environment

APPROVE = """
import asyncio, sys
from agent_core import Caller, Runtime, Turn

async def main():
    async with Runtime() as runtime:
        events = [event async for event in runtime.run(Turn(caller=Caller("ann"), decisions={sys.argv[1]: True}))]
    print(getattr(events[-1], "code", "done"))

asyncio.run(main())
"""


async def ask(runtime, text="Refund 7", **fields):
    (approval,) = (await send(runtime, text, **fields)).pending
    return approval


async def approve_in_another_process(approval, folder, model):
    environment = cast_environment(folder, model)
    process = await asyncio.create_subprocess_exec(sys.executable, "-c", APPROVE, approval, env=environment, stdout=-1)
    return (await process.communicate())[0].decode().strip()


@pytest.mark.parametrize("api", ["chat", "responses"])
@pytest.mark.parametrize("agent", [None, "billing"])
async def test_approving_twice_refunds_once(start, model, api, agent):
    model.respond = lambda request: play(request, reasoning=True)
    asked = await send(await start(api=api), "Refund 7", agent=agent)
    (request,) = asked.of(ApprovalAsked)
    assert (request.agent, request.tool, request.arguments, refunds()) == ("billing", "refund", {"invoice": 7}, [])

    runtime = await start(api=api)
    assert [approval.id for approval in await runtime.conversations.approvals(ANN)] == [request.id]
    approved = await decide(runtime, request.id)
    assert (approved.text, approved.usage.model_calls) == ("billing says: refunded 7", 1)
    assert ("'type': 'reasoning'" in everything(model.requests[-1])) == (api == "responses")
    assert ("handoff_to_triage" in model.requests[-1].tools) == (agent is None)

    again = await decide(runtime, request.id)
    assert again.code == "already_decided" and "refunded 7" in again.message
    assert (refunds(), await runtime.conversations.approvals(ANN)) == (["ann:7"], [])
    record = await runtime.conversations.approval(ANN, request.id)
    assert (record.status, record.decided_by, record.outcome) == ("approved", "ann", "succeeded")


async def test_two_processes_approving_at_once_refund_once(runtime, model, tmp_path):
    approval = await ask(runtime)
    outcomes = await asyncio.gather(*(approve_in_another_process(approval, tmp_path, model) for _ in range(2)))
    assert (sorted(outcomes), refunds()) == (["already_decided", "done"], ["ann:7"])


async def test_a_rejected_tool_never_runs(runtime):
    approval = await ask(runtime)
    assert "Not run" in (await decide(runtime, approval, False)).text
    assert ((await decide(runtime, approval)).code, refunds()) == ("already_decided", [])


async def test_only_its_caller_can_decide(runtime):
    approval, bob = await ask(runtime), Caller("bob")
    assert (await decide(runtime, approval, caller=bob)).code == "not_found"
    assert (await send(runtime, decisions={approval: True}, caller=bob)).code == "not_found"
    assert (await runtime.conversations.approvals(bob), refunds()) == ([], [])


async def test_an_approval_survives_a_new_specialist(start):
    approval = await ask(await start())
    larger = await start(billing.config, helpdesk.config, AgentConfig(name="airline", description="Flights."))
    assert ((await decide(larger, approval)).text, refunds()) == ("billing says: refunded 7", ["ann:7"])


@tool(name="refund", approval_mode="always_require")
def refund_by_order(order: str) -> str:
    raise AssertionError("must not run")


@pytest.mark.parametrize(
    ("changed", "reason"),
    [
        (None, "no longer installed"),
        ({"tools": [billing.lookup]}, "no longer has the tool"),
        ({"tools": []}, "no longer has the tool"),
        ({"tools": [refund_by_order]}, "parameters have changed"),
    ],
)
async def test_an_approval_that_cannot_resume_closes_and_runs_nothing(start, changed, reason):
    approval = await ask(await start())
    runtime = await start(helpdesk.config, *([billing.config.model_copy(update=changed)] if changed else []))
    closed = await decide(runtime, approval)
    assert closed.code == "approval_closed" and reason in closed.message
    assert (await runtime.conversations.approvals(ANN), refunds()) == ([], [])
    assert (await send(runtime, "my VPN is down")).text == "helpdesk here"


async def test_a_message_in_place_of_a_decision_cancels_the_approval(runtime, model):
    approval = await ask(runtime)
    assert (await send(runtime, "x" * 100_001)).code == "input_too_long"
    assert len(await runtime.conversations.approvals(ANN)) == 1
    moved_on = await send(runtime, "never mind")
    assert (moved_on.text, moved_on.pending) == ("billing here", ())
    assert "was cancelled" in everything(model.requests[-1])
    assert ((await decide(runtime, approval)).code, refunds()) == ("approval_closed", [])


async def test_an_expired_approval_runs_nothing(start):
    runtime = await start(approval_expiry_hours=1e-9)
    approval = await ask(runtime)
    assert await runtime.conversations.approvals(ANN) == []
    assert "has expired" in (await decide(runtime, approval)).message
    assert refunds() == []


@pytest.mark.parametrize("next_step", ["approve", "message"])
async def test_after_a_kill_inside_the_tool_its_outcome_is_unknown(runtime, model, tmp_path, next_step):
    approval = await ask(runtime, "Refund 666")
    assert await approve_in_another_process(approval, tmp_path, model) == ""
    if next_step == "message":
        assert "outcome is unknown" in (await send(runtime, "did it work?")).text
    for _ in range(2):
        assert (await decide(runtime, approval)).code == "outcome_unknown"
    await send(runtime, "well?")
    assert "Outcome unknown" in everything(model.requests[-1])
    assert refunds() == ["ann:666"]


async def test_an_approved_tool_that_times_out_is_not_run_again(start):
    approval = await ask(await start(), "Refund 999")
    runtime = await start(turn_timeout_seconds=0.5)
    stopped = await decide(runtime, approval)
    assert stopped.code == "outcome_unknown"
    assert ((await decide(runtime, approval)).code, refunds()) == ("outcome_unknown", ["ann:999"])


async def test_when_the_model_fails_after_the_tool_approving_again_only_words_the_answer(start, model):
    runtime = await start(model_retries=0)
    approval = await ask(runtime)
    model.respond = lambda request: Fail(500)
    assert (await decide(runtime, approval)).code == "model_error"
    model.respond = play
    assert ((await decide(runtime, approval)).text, refunds()) == ("billing says: refunded 7", ["ann:7"])


async def test_several_calls_are_decided_one_by_one(runtime):
    asked = await send(runtime, "refund 1, invoice 5 and refund 2")
    assert [event.tool for event in asked.of(ToolCalled)] == ["lookup"]
    first, second = asked.pending
    halfway = await decide(runtime, second)
    assert (halfway.pending, halfway.usage.model_calls, refunds()) == ((first,), 0, ["ann:2"])
    assert ((await decide(runtime, first, False)).pending, refunds()) == ((), ["ann:2"])


async def test_the_model_cannot_say_who_is_calling_or_approve_for_itself(runtime, model):
    model.respond = lambda request: Answer(calls=[Call("refund", {"invoice": 7, "caller": {"user_id": "bob"}})])
    (request,) = (await send(runtime, "go", agent="billing")).of(ApprovalAsked)
    assert request.arguments == {"invoice": 7}
    model.respond = lambda _: Answer(calls=[Call("refund", {"invoice": 8}, id=request.id)])
    assert len((await decide(runtime, request.id)).pending) == 1
    assert refunds() == ["ann:7"]


async def test_wrong_arguments_go_back_to_the_model_and_not_to_the_user(runtime, model):
    wrong = Answer(calls=[Call("refund", {"invoice": "seven"})])
    model.respond = lambda request: request.messages[-1].text if request.messages[-1].role == "tool" else wrong
    result = await send(runtime, "go", agent="billing")
    assert result.pending == () and "invoice: Input should be a valid integer" in result.text


async def test_an_unstored_turn_cannot_run_a_gated_tool(runtime):
    result = await send(runtime, "Refund 7", persist=False)
    assert "needs approval" in result.text and (result.pending, refunds()) == ((), [])


async def test_a_tool_can_read_its_idempotency_key(start):
    @tool(approval_mode="always_require")
    def refund(invoice: int, call: ToolCall) -> str:
        return call.idempotency_key

    runtime = await start(billing.config.model_copy(update={"tools": [refund]}))
    approval = await ask(runtime)
    assert (await decide(runtime, approval)).text == f"billing says: {approval}"


@pytest.mark.parametrize("seed", range(3))
async def test_whatever_happens_a_tool_runs_only_if_approved_and_only_once(start, model, seed):
    chance, faults = random.Random(seed), random.Random(seed)
    model.respond = lambda request: Fail(500) if faults.random() < 0.15 else play(request)
    replicas = [await start(model_retries=0) for _ in range(2)]
    invoices, approved = {}, set()
    for number in range(12):
        for request in (await send(chance.choice(replicas), f"refund {number}")).of(ApprovalAsked):
            invoices[request.id] = f"ann:{number}"
        choices = [(id, chance.random() < 0.7) for id in list(invoices)[-2:] for _ in range(chance.randrange(3))]
        approved |= {invoices[id] for id, approve in choices if approve}
        await asyncio.gather(*(decide(chance.choice(replicas), id, approve) for id, approve in choices))
    records = await replicas[0].conversations.approvals(ANN, closed_too=True)
    assert refunds() and set(refunds()) <= approved
    assert sorted(refunds()) == sorted(invoices[record.id] for record in records if record.status == "approved")
