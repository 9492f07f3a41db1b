import asyncio

import pytest

from agent_core import AgentConfig, Caller, McpServer, Settings, tool
from agent_core.errors import ConfigError
from agent_core.testing.script import Answer, Call, Fail
from tests.cast import billing
from tests.cast.billing import refunds
from tests.cast.driver import ANN, decide, send
from tests.cast.model import everything, speaker
from tests.remote.places import Places

BOB, CY, EVE = Caller("bob"), Caller("cy"), Caller("eve")
APPROVERS = {"billing.refund": ["ann", "bob", "cy"]}
BOOK = Call("book", {"room": "loft"})


@pytest.fixture
async def runtime(start):
    return await start(approvers=APPROVERS, model_retries=0)


async def ask(runtime, text="Refund 7"):
    asked = await send(runtime, text, conversation="private-id")
    request = (await runtime.conversations.approvals(ANN))[-1]
    assert f"{request.id} to run {request.tool} waits for approval by bob" in asked.text
    assert asked.pending == (), "a door would prompt for it"
    return request.id


async def test_an_approver_runs_the_tool_as_the_requester_and_sees_nothing_else(runtime):
    id = await ask(runtime)
    (listed,) = await runtime.conversations.approvals(BOB)
    assert (listed.requested_by, listed.arguments, listed.approvers) == ("ann", {"invoice": 7}, ("bob", "cy"))
    approved = await decide(runtime, id, caller=BOB)
    assert (approved.text, refunds()) == ("Approved: refund ran for ann, and succeeded.", ["ann:7"])
    late = [await decide(runtime, id, caller=caller) for caller in (BOB, CY)]
    assert [result.code for result in late] == ["already_decided"] * 2
    trail = await runtime.conversations.approvals(BOB, closed_too=True)
    assert [(a.status, a.decided_by, a.outcome) for a in trail] == [("approved", "bob", "succeeded")]
    seen = str([listed, approved, late, trail, await runtime.conversations.recent(BOB)])
    assert "private-id" not in seen and "refunded" not in seen
    assert await runtime.conversations.approvals(BOB) == []
    assert (await runtime.conversations.read(ANN, "private-id")).turns[-1].text == "billing says: refunded 7"


async def test_the_requester_cannot_approve_though_listed_but_can_withdraw(runtime):
    id = await ask(runtime)
    assert (await decide(runtime, id)).code == "forbidden"
    assert (await send(runtime, decisions={id: True}, conversation="private-id")).code == "forbidden"
    assert "cancelled" in (await decide(runtime, id, False)).text
    assert ((await decide(runtime, id, caller=BOB)).code, refunds()) == ("approval_closed", [])


async def test_an_approver_cannot_approve_what_they_asked_for_under_another_name(runtime):
    await send(runtime, "Refund 7", caller=BOB.acting_for("anyone"))
    (request,) = await runtime.conversations.approvals(CY)
    assert ((await decide(runtime, request.id, caller=BOB)).code, refunds()) == ("not_found", [])


async def test_someone_not_named_sees_and_decides_nothing(runtime):
    id = await ask(runtime)
    assert await runtime.conversations.approvals(EVE, closed_too=True) == []
    assert ((await decide(runtime, id, caller=EVE)).code, refunds()) == ("not_found", [])


async def test_the_conversation_goes_on_while_a_request_waits_and_does_not_ask_twice(runtime, model):
    id = await ask(runtime)
    assert (await send(runtime, "any news?", conversation="private-id")).text == "billing here"
    assert "Not run yet" in everything(model.requests[-1])
    assert "Not run yet" in (await send(runtime, "Refund 7", conversation="private-id")).text
    other = await ask(runtime, "Refund 8")
    assert (await send(runtime, "my VPN is down", conversation="private-id")).agent == "helpdesk"
    assert (await decide(runtime, other, False, caller=CY)).text == "Rejected: refund was not run."
    await decide(runtime, id, caller=BOB)
    assert refunds() == ["ann:7"]


async def test_racing_approvers_run_the_tool_once(start, runtime):
    id, replica = await ask(runtime), await start(approvers=APPROVERS)
    results = await asyncio.gather(decide(runtime, id, caller=BOB), decide(replica, id, caller=CY))
    assert sorted(getattr(result.events[-1], "code", "done") for result in results) == ["already_decided", "done"]
    assert refunds() == ["ann:7"]


async def test_an_approver_hears_the_outcome_even_if_the_reply_cannot_be_worded(runtime, model):
    id = await ask(runtime)
    model.respond = lambda _: Fail(500)
    assert "succeeded" in (await decide(runtime, id, caller=BOB)).text


async def test_an_unknown_outcome_stays_listed_for_both(start, runtime):
    id = await ask(runtime, "Refund 999")
    assert (await decide(await start(turn_timeout_seconds=0.5), id, caller=BOB)).code == "outcome_unknown"
    for caller in (ANN, BOB):
        assert [approval.outcome for approval in await runtime.conversations.approvals(caller)] == ["unknown"]


@pytest.mark.parametrize(("approvers", "reply"), [(["bob"], "waits for approval by bob"), ("ann", "only approver")])
async def test_naming_approvers_on_a_tool_is_enough_to_guard_it(start, approvers, reply):
    @tool(additional_properties={"approvers": approvers})
    def refund(invoice: int, caller: Caller) -> str:
        raise AssertionError("must not run")

    runtime = await start(billing.config.model_copy(update={"tools": [refund]}))
    assert reply in (await send(runtime, "Refund 7")).text


@pytest.mark.parametrize("key", ["billing.refunds", "biling.refund", "refund"])
async def test_a_misspelt_setting_stops_the_start(start, key):
    with pytest.raises(ConfigError, match="approvers setting"):
        await start(approvers={key: ["bob"]})


def test_the_setting_reads_from_toml_and_from_a_variable(tmp_path, monkeypatch):
    (tmp_path / "agent-core.toml").write_text('[approvers]\nbilling.refund = ["bob", "cy"]\n"it.wipe" = "di"\n')
    wanted = {"billing.refund": ("bob", "cy"), "it.wipe": ("di",)}
    assert Settings.load().approvers == wanted
    monkeypatch.setenv("AGENTCORE_APPROVERS", "billing.refund = bob, cy; it.wipe=ed")
    assert Settings.load().approvers == wanted | {"it.wipe": ("ed",)}


@pytest.mark.parametrize("named", ["book", "bok"])
async def test_the_setting_guards_an_mcp_tool_even_if_misspelt(start, model, named):
    model.respond = lambda request: "done" if request.messages[-1].role == "tool" else Answer(calls=[BOOK])
    async with Places() as places:
        rooms = AgentConfig(name="rooms", description="Rooms.", tools=[McpServer(name="places", url=places.url)])
        runtime = await start(rooms, approvers={f"rooms.{named}": ["bob"]})
        await runtime.team.links.probe(runtime.registry["rooms"].services[0], 60)
        assert "waits for approval by bob" in (await send(runtime, "go", agent="rooms")).text
        (request,) = await runtime.conversations.approvals(BOB)
        assert places.ran == []
        await decide(runtime, request.id, caller=BOB)
        assert places.ran == ["loft"]


@pytest.mark.parametrize("mode", ["skills", "delegate"])
async def test_an_approver_decides_in_any_mode(start, model, mode):
    def respond(request):
        if request.messages[-1].role == "tool":
            return "That is all."
        if speaker(request) == "billing":
            return Answer(calls=[Call("refund", {"invoice": 7})])
        reach = {"skills": Call("load_skill", {"skill_name": "billing"})}
        return Answer(calls=[reach.get(mode) or Call("ask_specialist", {"name": "billing", "request": "Refund"})])

    model.respond = respond
    runtime = await start(approvers=APPROVERS, mode=mode)
    assert "succeeded" in (await decide(runtime, await ask(runtime), caller=BOB)).text
    assert refunds() == ["ann:7"]
