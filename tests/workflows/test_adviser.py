"""A judge, a branch and two agents, in Python and in YAML."""

import json
from pathlib import Path

import pytest
from pydantic import BaseModel

from agent_core import AgentConfig, Caller, Memory, tool
from agent_core.events import Text, ToolCalled, ToolReturned
from agent_core.testing.script import Answer, Call, Fail
from agent_core.workflows import Case, Default, WorkflowBuilder
from tests.cast import helpdesk
from tests.cast.driver import decide, send


class Verdict(BaseModel):
    fashion: bool


def build(agents):
    is_fashion = Case(lambda judged: judged.agent_response.value.fashion, agents["stylist"])
    builder = WorkflowBuilder(start_executor=agents["judge"])
    return builder.add_switch_case_edge_group(agents["judge"], [is_fashion, Default(agents["general"])]).build()


async def profile(caller: Caller, memory: Memory) -> str:
    return f"{caller.user_id} owns {await memory.get('bought', 'nothing')}."


def play(request):
    who = request.instructions.split(".")[0]
    asked = [item.text for item in request.messages if item.role == "user"]
    if who == "Judge":
        return json.dumps({"fashion": "football" not in asked[-1]})
    if request.messages[-1].role == "tool":
        return f"{who} reports: {request.messages[-1].text}"
    if asked[-1].startswith("buy"):
        return Answer(calls=[Call("buy", {"item": item}) for item in asked[-1].split()[1:]])
    return f"{who} answers {asked[-1]}"


@pytest.fixture
def bought():
    return []


@pytest.fixture(params=["python", "yaml"])
def adviser(request, model, bought):
    @tool(approval_mode="always_require")
    async def buy(item: str, memory: Memory) -> str:
        """Buy something."""
        bought.append(item)
        await memory.set("bought", item)
        return f"bought {item}"

    if request.param == "yaml":
        request.getfixturevalue("dotnet")
    model.respond = play
    return AgentConfig(
        name="adviser",
        description="Advises on fashion.",
        workflow=build if request.param == "python" else Path(__file__).with_name("adviser.yaml"),
        agents=[
            AgentConfig(name="judge", description="Judge.", output=Verdict, model="fast"),
            AgentConfig(name="stylist", description="Stylist.", history="own", context=[profile], tools=[buy]),
            AgentConfig(name="general", description="General.", history="own"),
        ],
    )


def texts(request):
    return [item.text for item in request.messages]


def steps(result):
    return [event.tool for event in result.of(ToolCalled)]


async def test_the_verdict_picks_the_agent_whose_answer_alone_streams(start, adviser, model):
    runtime = await start(adviser, model_fast="small")
    result = await send(runtime, "hats in 2005", agent="adviser")
    assert (result.agent, result.text, result.value) == ("adviser", "Stylist answers hats in 2005", None)
    assert len(result.of(Text)) > 1
    assert steps(result) == ["step:judge", "step:stylist"]
    assert [request.model for request in model.requests] == ["small", "test"]
    assert (result.usage.model_calls, result.model) == (2, "test")
    assert "ann owns nothing" in model.requests[1].instructions
    stored = await runtime.conversations.read(Caller("ann"), "c")
    assert "fashion" not in repr([result.events, stored.turns])


async def test_the_judge_reads_everything_and_the_others_their_own_turns(start, adviser, model):
    for message in ("hats in 2005", "football", "and today?"):
        await send(await start(adviser), message, agent="adviser")
    general, judge, stylist = model.requests[-3:]
    assert texts(general) == ["football", '[judge passed this to adviser] {"fashion": false}']
    assert texts(judge)[::2] == ["hats in 2005", "football", "and today?"]
    assert texts(stylist)[:-1] == ["hats in 2005", "Stylist answers hats in 2005", "and today?"]


@pytest.mark.parametrize("message", ["=1+1", "{Local.verdict}", '") & Local.verdict & ("'])
async def test_a_message_is_never_an_expression(start, adviser, message):
    assert (await send(await start(adviser), message, agent="adviser")).text == f"Stylist answers {message}"


async def test_an_approval_resumes_after_a_restart_without_asking_the_judge_again(start, adviser, model, bought):
    asked = await send(await start(adviser), "buy hat", agent="adviser")
    assert (bought, asked.of(ToolReturned)[-1].result) == ([], "waits for approval")
    runtime = await start(adviser)
    result = await decide(runtime, asked.pending[0])
    assert (result.text, result.usage.model_calls) == ("Stylist reports: bought hat", 1)
    assert steps(result) == ["step:stylist", "buy"]
    assert (await decide(runtime, asked.pending[0])).code == "already_decided"
    assert bought == ["hat"]
    await send(runtime, "what goes with it", agent="adviser")
    assert "ann owns hat" in model.requests[-1].instructions
    assert "bought hat" in texts(model.requests[-1])
    assert "bought hat" not in texts(model.requests[-2])


async def test_two_approvals_are_decided_one_by_one(start, adviser, bought):
    runtime = await start(adviser)
    hat, scarf = (await send(runtime, "buy hat scarf", agent="adviser")).pending
    assert (await decide(runtime, hat, False)).pending == (scarf,)
    assert (await decide(runtime, scarf)).pending == ()
    assert bought == ["scarf"]


async def test_another_approver_decides_after_the_conversation_has_moved_on(start, adviser, bought):
    runtime = await start(adviser, approvers={"adviser.buy": ["boss"]})
    id = (await send(runtime, "buy hat", agent="adviser")).text.split()[1]
    await send(runtime, "football", agent="adviser")
    await decide(runtime, id, caller=Caller("boss"))
    assert bought == ["hat"]


@pytest.mark.parametrize("mode", ["handoff", "skills", "delegate"])
async def test_it_is_routed_to_and_pauses_in_every_mode(start, adviser, model, bought, mode):
    def respond(request):
        if request.instructions.startswith(("Judge", "Stylist")):
            return play(request)
        if request.messages[-1].role == "tool":
            return request.messages[-1].text
        calls = [
            Call("ask_specialist", {"name": "adviser", "request": "go"}),
            Call("load_skill", {"skill_name": "adviser"}),
            Call("handoff_to_adviser"),
        ]
        return Answer(calls=[call for call in calls if call.name in request.tools])

    model.respond = respond
    runtime = await start(adviser, helpdesk.config, mode=mode)
    asked = await send(runtime, "buy hat")
    assert ((await decide(runtime, asked.pending[0])).text, bought) == ("Stylist reports: bought hat", ["hat"])


def hide_hats(text, caller):
    return text.replace("hats", "***")


async def test_policy_holds_for_its_agents(start, adviser):
    guarded = await start(adviser, output_guardrails=[f"{__name__}:hide_hats"])
    assert (await send(guarded, "hats", agent="adviser")).text == "Stylist answers ***"
    limited = await start(adviser, model_fast="small", allowed_models=["test"])
    assert (await send(limited, "hats", agent="adviser")).code == "blocked"


async def test_an_agents_failure_is_the_turns_error(start, adviser, model):
    runtime = await start(adviser)
    model.respond = lambda _: "not json"
    result = await send(runtime, "hats", agent="adviser")
    assert (result.code, result.of(ToolReturned)[-1].result) == ("invalid_output", "failed")
    model.respond = lambda _: Fail(400, "context_length_exceeded")
    assert (await send(runtime, "hats", agent="adviser")).code == (await send(await start(), "hi")).code


async def test_an_agent_keeps_its_own_turns_through_a_summary(start, adviser, model):
    def respond(request):
        if not request.instructions.startswith("Summarise"):
            return play(request)
        return "Noted: " + " ".join(word for word in ("hats", "football") if word in request.messages[-1].text)

    model.respond = respond
    runtime = await start(adviser, compaction_trigger_turns=4, compaction_keep_turns=1)
    for message in ("hats " * 50, *["football " * 50] * 5, "and today?"):
        await send(runtime, message, agent="adviser")
        await runtime.settle()
    stylist = next(request for request in reversed(model.requests) if request.instructions.startswith("Stylist"))
    assert texts(stylist)[0].endswith("Noted: hats")
