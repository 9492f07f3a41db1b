import asyncio
import re

import pytest
from agent_framework_orchestrations import HandoffBuilder

from agent_core import AgentConfig, Caller, agent_middleware
from agent_core.events import ToolCalled
from agent_core.testing.script import Answer, Call
from agent_router.matcher import ExampleMatcher
from tests.cast import billing, helpdesk
from tests.cast.billing import refunds
from tests.cast.driver import decide, send
from tests.cast.model import everything, play, speaker


def catalogue(size):
    examples = ["order {} number one", "where is my {}", "cancel the {} order", "price of {}", "return a {}"]
    return [
        AgentConfig(
            name=f"shop-{n}",
            description=f"Sells widget {n}.",
            instructions=f"You are shop-{n}.",
            examples=[f"{example.format(f'widget {n}')} {word}" for example in examples for word in ("now", "please")],
        )
        for n in range(size)
    ]


async def test_a_follow_up_stays_and_a_new_topic_moves(runtime):
    routes = [(await send(runtime, text)).routes for text in ("Invoice 7?", "thanks, its date?", "my VPN is down")]
    assert routes == [[("billing", "triage")], [("billing", "stay")], [("billing", "stay"), ("helpdesk", "handoff")]]


async def test_a_bare_reply_is_matched_only_if_it_is_handed_back(runtime, model, monkeypatch):
    await send(runtime, "Invoice 7?")
    matched, match = [], ExampleMatcher.match
    monkeypatch.setattr(ExampleMatcher, "match", lambda *given: matched.append(given[1]) or match(*given))
    assert ((await send(runtime, "yes please")).routes, matched) == ([("billing", "stay")], [])
    script = iter([Answer(calls=[Call(f"handoff_to_{name}", {"note": ""})]) for name in ("triage", "helpdesk")])
    model.respond = lambda request: next(script, "Done.")
    assert ((await send(runtime, "the other one")).agent, matched) == ("helpdesk", ["the other one"])


async def test_a_greeting_gets_one_reply_from_triage(runtime, model):
    hello = await send(runtime, "Hello")
    assert (hello.routes, hello.text) == ([("triage", "triage")], "Hello! Ask me about invoices or IT.")
    (request,) = model.requests
    assert request.tools == ["handoff_to_billing", "handoff_to_helpdesk"]
    assert billing.config.description in everything(request)


async def test_endless_handoffs_stop_and_ask_the_user(runtime, model):
    model.respond = lambda request: Answer(
        calls=[Call("handoff_to_billing" if speaker(request) == "triage" else "handoff_to_triage")]
    )
    stopped = await send(runtime, "something odd")
    assert "clarify" in stopped.text and len(model.requests) <= 6
    model.respond = play
    assert (await send(runtime, "my VPN is down")).text == "helpdesk here"


async def test_endless_tool_calls_stop_at_the_limit(start, model):
    model.respond = lambda request: Answer(calls=[Call("lookup", {"invoice": 1})])
    stopped = await send(await start(max_tool_calls=3), "go", agent="billing")
    assert (stopped.code, len(stopped.of(ToolCalled))) == ("too_many_tool_calls", 3)


async def test_two_handoffs_are_served_in_turn(runtime):
    both = await send(runtime, "Invoice 7 and fix my VPN")
    assert both.text == "billing says: invoice 7: 120 EUR\n\nhelpdesk here"
    assert both.routes == [("billing", "triage"), ("helpdesk", "triage")]


async def test_an_approval_does_not_hold_up_the_other_part(runtime):
    both = await send(runtime, "Refund 7 and fix my VPN")
    assert (both.text, refunds()) == ("helpdesk here", [])
    assert ((await decide(runtime, *both.pending)).text, refunds()) == ("billing says: refunded 7", ["ann:7"])


async def test_parts_past_the_handoff_limit_are_named(start):
    both = await send(await start(max_handoffs=1), "Invoice 7 and fix my VPN")
    assert both.text.endswith("I have not got to the parts for helpdesk. Please ask for those next.")


async def test_the_next_specialist_gets_the_note_and_not_the_results(runtime, model):
    script = iter(
        [
            Answer(calls=[Call("handoff_to_billing")]),
            Answer(calls=[Call("lookup", {"invoice": 7})]),
            Answer(calls=[Call("handoff_to_triage", {"note": "Open a ticket about the 120 EUR."})]),
            Answer(calls=[Call("handoff_to_helpdesk")]),
            "Ticket opened.",
        ]
    )
    model.respond = lambda request: next(script)
    result = await send(runtime, "Check invoice 7 and report it")
    assert (result.text, [call.tool for call in result.of(ToolCalled)]) == ("Ticket opened.", ["lookup"])
    assert speaker(model.requests[-1]) == "helpdesk"
    assert "about the 120 EUR" in everything(model.requests[-1])
    assert not any("margin" in everything(request) for request in model.requests[-2:])


@pytest.mark.parametrize("earlier", [[], ["Invoice 1?"]], ids=["after triage", "as the starter"])
async def test_a_tool_called_beside_a_handoff_runs_and_its_specialist_is_not_asked_again(runtime, model, earlier):
    for text in earlier:
        await send(runtime, text)
    both = Answer(calls=[Call("lookup", {"invoice": 7}), Call("handoff_to_triage", {"note": "The VPN."})])
    opening = [] if earlier else [Answer(calls=[Call("handoff_to_billing")])]
    script = iter([*opening, both, Answer(calls=[Call("handoff_to_helpdesk")]), "Fixed."])
    model.respond = lambda request: next(script)
    result = await send(runtime, "Invoice 7 and fix my VPN")
    assert (result.text, [call.tool for call in result.of(ToolCalled)]) == ("Fixed.", ["lookup"])
    assert [speaker(request) for request in model.requests[-3:]] == ["billing", "triage", "helpdesk"]


async def test_at_the_handoff_limit_a_specialist_still_words_its_result(start, model):
    runtime = await start(max_handoffs=1)
    both = Answer(calls=[Call("lookup", {"invoice": 7}), Call("handoff_to_triage", {"note": ""})])
    script = iter([Answer(calls=[Call("handoff_to_billing")]), both, "It is 120 EUR."])
    model.respond = lambda request: next(script)
    assert (await send(runtime, "Invoice 7 and more")).text.startswith("It is 120 EUR.\n\nI could not work out")


async def test_a_specialists_session_lasts_one_turn_in_and_out_of_workflows(start, model):
    counts = []

    @agent_middleware
    async def count(context, call_next):
        context.session.state["runs"] = context.session.state.get("runs", 0) + 1
        counts.append(context.session.state["runs"])
        await call_next()

    runtime = await start(billing.config.model_copy(update={"middleware": [count]}), helpdesk.config)
    there, back = (Answer(calls=[Call(f"handoff_to_{name}", {"note": ""})]) for name in ("billing", "triage"))
    script = iter([there, "One.", back, there, "Two.", "Three."])
    model.respond = lambda request: next(script)
    assert [(await send(runtime, text)).text for text in ("Invoice 7", "and?", "and?")] == ["One.", "Two.", "Three."]
    assert counts == [1, 1, 2, 1]


async def test_a_reused_workflow_carries_nothing_from_one_caller_to_the_next(runtime, model, monkeypatch):
    built, build = [], HandoffBuilder.build
    monkeypatch.setattr(HandoffBuilder, "build", lambda builder: built.append(builder) or build(builder))
    for wave in range(3):
        numbers = [7000 + 10 * wave + n for n in range(4)]
        results = await asyncio.gather(*(send(runtime, f"invoice {n}", caller=Caller(f"u{n}")) for n in numbers))
        assert [result.routes for result in results] == [[("billing", "triage")]] * 4
    assert 0 < len(built) < 12
    assert all(len(set(re.findall(r"\b70\d\d\b", everything(request)))) == 1 for request in model.requests)


@pytest.mark.parametrize("stream", [True, False])
async def test_reasoning_neither_dangles_nor_crosses_to_another_agent(start, model, stream):
    model.respond = lambda request: play(request, reasoning=True)
    runtime = await start(api="responses")
    for text, agent in [("invoice 7", "billing"), ("my vpn", "helpdesk"), ("invoice 8 and vpn", "helpdesk")] * 2:
        assert (await send(runtime, text, stream=stream)).agent == agent
    readers = {}
    for request in model.requests:
        for item in request.body["input"]:
            if item.get("type") == "reasoning":
                readers.setdefault(item["id"], set()).add(speaker(request))
    assert readers and all(agents == {"billing"} for agents in readers.values())


async def test_a_handoff_to_someone_not_offered_goes_nowhere(runtime, model):
    script = iter([Answer(calls=[Call("handoff_to_nobody")]), "Sorry, who?"])
    model.respond = lambda request: next(script)
    assert (await send(runtime, "hello")).routes == [("triage", "triage")]


async def test_each_request_extends_the_one_before_it(runtime, model):
    for number in range(4):
        await send(runtime, f"invoice {number}")
    third, fourth = model.requests[-4], model.requests[-2]
    assert (third.instructions, third.body["tools"]) == (fourth.instructions, fourth.body["tools"])
    assert fourth.body["messages"][: len(third.body["messages"])] == third.body["messages"]


async def test_in_a_large_catalogue_triage_gets_a_shortlist_and_the_specialists_without_examples(start, model):
    await send(await start(billing.config, helpdesk.config, *catalogue(30)), "hello")
    tools = model.requests[0].tools
    assert {"find_agents", "handoff_to_billing", "handoff_to_helpdesk"} <= set(tools) and len(tools) <= 8


async def test_triage_can_search_for_a_specialist_outside_its_shortlist(start, model):
    examples = [
        f"{start} my {pet}" for start in ("feed", "groom", "walk", "vaccinate") for pet in ("dog", "cat", "puppy")
    ]
    pets = AgentConfig(name="pets", description="Dogs and cats.", instructions="You are pets.", examples=examples)
    script = iter(
        [Answer(calls=[Call("find_agents", {"query": "dog care"})]), Answer(calls=[Call("handoff_to_pets")]), "Woof."]
    )
    model.respond = lambda request: next(script)
    result = await send(await start(pets, *catalogue(30)), "Я хочу widget")
    assert (result.routes, result.of(ToolCalled)) == ([("pets", "triage")], [])
    assert "handoff_to_pets" in model.requests[1].tools


async def test_triage_uses_the_fast_model_and_a_specialist_its_own(start, model):
    rich = billing.config.model_copy(update={"model": "rich", "max_output_tokens": 77})
    result = await send(await start(rich, model_fast="small", model_rich="large"), "invoice 7")
    assert ([request.model for request in model.requests], result.model) == (["small", "large", "large"], "large")
    assert model.requests[-1].body["max_completion_tokens"] == 77


async def test_a_removed_specialist_breaks_no_conversation(start):
    await send(await start(), "invoice 7")
    assert (await send(await start(helpdesk.config), "thanks")).routes == [("triage", "triage")]


async def test_an_unknown_specialist_or_mode_is_named(runtime):
    assert "Did you mean 'billing'?" in (await send(runtime, "hi", agent="biling")).message
    assert "Did you mean 'handoff'?" in (await send(runtime, "hi", mode="handof")).message
