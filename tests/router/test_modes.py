import asyncio

import pytest

from agent_core import AgentConfig, Memory
from agent_core.events import ToolCalled
from agent_core.testing.script import Answer, Call, Fail
from tests.cast import billing, helpdesk
from tests.cast.billing import refunds
from tests.cast.driver import decide, send
from tests.cast.model import KEYWORDS, everything, play, said, speaker
from tests.router.test_handoff import catalogue

new_modes = pytest.mark.parametrize("mode", ["skills", "delegate"])


def play_any_mode(request):
    text, me = said(request).lower(), speaker(request)
    wanted = [name for name, words in KEYWORDS.items() if any(word in text for word in words.split("|"))]
    if "load_skill" in request.tools and wanted and me not in wanted:
        return Answer(calls=[Call("load_skill", {"skill_name": name}) for name in wanted])
    if "ask_specialist" not in request.tools:
        return play(request)
    if request.messages[-1].role == "tool":
        answers = [item.text for item in request.messages if item.role == "tool"]
        return "Together: " + " | ".join(answers[-len(wanted) :])
    return (
        Answer(calls=[Call("ask_specialist", {"name": name, "request": "your part"}) for name in wanted])
        if wanted
        else "Hi"
    )


@pytest.fixture(autouse=True)
def any_mode(model):
    model.respond = play_any_mode


async def test_a_skill_is_loaded_when_needed_and_replaced_in_one_call(start, model):
    runtime = await start(mode="skills")
    first = await send(runtime, "invoice 7")
    assert (first.routes, first.text) == ([("billing", "triage")], "billing says: invoice 7: 120 EUR")
    assert model.requests[0].tools == ["load_skill"] and "<name>helpdesk</name>" in model.requests[0].instructions
    assert model.requests[1].tools == ["lookup", "refund", "load_skill"]
    second = await send(runtime, "my vpn")
    assert (second.routes, second.usage.model_calls) == ([("billing", "stay"), ("helpdesk", "handoff")], 2)
    assert second.of(ToolCalled) == []


async def test_skills_that_load_each_other_for_ever_are_stopped(start, model):
    other = {"billing": "helpdesk"}
    model.respond = lambda r: Answer(calls=[Call("load_skill", {"skill_name": other.get(speaker(r), "billing")})])
    assert "clarify" in (await send(await start(mode="skills"), "odd")).text


async def test_names_that_a_skill_cannot_have_stay_apart(start, model):
    configs = [AgentConfig(name=name, description="One.", instructions=f"You are {name}.") for name in ("a_b", "a-b")]
    load = Answer(calls=[Call("load_skill", {"skill_name": "a-b-2"})])
    model.respond = lambda request: load if speaker(request) == "triage" else "ok"
    assert (await send(await start(*configs, mode="skills"), "hm")).agent == "a_b"


async def test_delegation_asks_several_at_once_and_shows_only_the_combined_answer(start, model):
    both_started = asyncio.Barrier(2)

    async def meet():
        async with asyncio.timeout(20):
            await both_started.wait()

    configs = [config.model_copy(update={"context": [meet]}) for config in (billing.config, helpdesk.config)]
    result = await send(await start(*configs, mode="delegate"), "invoice 7 and my vpn")
    assert result.text == "Together: billing says: invoice 7: 120 EUR | helpdesk here"
    assert [agent for agent, _ in result.routes] == ["billing", "helpdesk", "triage"]
    assert not any("margin" in everything(request) for request in model.requests if speaker(request) != "billing")


async def test_one_specialists_trouble_does_not_lose_the_others_answer(start, model):
    model.respond = lambda request: "" if speaker(request) == "helpdesk" else play_any_mode(request)
    result = await send(await start(mode="delegate"), "invoice 7 and my vpn")
    assert "120 EUR | Error: The model gave helpdesk an empty reply" in result.text


async def test_a_model_failure_inside_a_delegation_fails_the_turn(start, model):
    model.respond = lambda request: Fail(429) if speaker(request) == "billing" else play_any_mode(request)
    assert (await send(await start(mode="delegate", model_retries=0), "invoice 7")).code == "rate_limited"


@new_modes
@pytest.mark.parametrize("approve", [True, False])
async def test_approvals_hold_in_every_mode(start, mode, approve):
    asked = await send(await start(), "refund 7 and my vpn", mode=mode)
    assert "helpdesk here" in asked.text and refunds() == []
    restarted = await start()
    decided = await decide(restarted, *asked.pending, approve)
    assert ("refunded 7" if approve else "Not run") in decided.text
    assert decided.text.startswith("Together") == (mode == "delegate")
    assert (await decide(restarted, *asked.pending)).code == "already_decided"
    assert refunds() == ["ann:7"] * approve


async def test_asking_a_waiting_specialist_again_opens_no_second_approval(start, model):
    asks = iter([Answer(calls=[Call("ask_specialist", {"name": "billing", "request": "do it"})])] * 2)
    model.respond = lambda request: next(asks, "Please approve.") if speaker(request) == "triage" else play(request)
    assert len((await send(await start(mode="delegate"), "refund 7")).pending) == 1


async def test_a_specialist_has_one_memory_and_one_conversation_across_modes(start):
    async def lookup(invoice: int, memory: Memory):
        return await memory.update("count", lambda count: count + 1, 0)

    runtime = await start(billing.config.model_copy(update={"tools": [lookup]}), helpdesk.config)
    answers = [(await send(runtime, "invoice 7", mode=mode)).text for mode in ("handoff", "skills", "delegate")]
    assert [answer[-1] for answer in answers] == ["1", "2", "3"]


@new_modes
async def test_a_large_catalogue_is_shortlisted(start, model, mode):
    result = await send(await start(billing.config, *catalogue(30), mode=mode), "hello, invoice 7")
    assert "120 EUR" in result.text
    assert "find_agents" in model.requests[0].tools and model.requests[0].instructions.count("Sells widget") <= 5
