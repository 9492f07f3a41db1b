"""Specialists that answer from a Foundry project."""

import asyncio
import re
from functools import partial
from importlib.metadata import EntryPoint, EntryPoints
from pathlib import Path

import pytest
from starlette.responses import Response

from agent_core import AgentConfig, Caller, FoundryAgent, Runtime, Settings
from agent_core.errors import ConfigError
from agent_core.events import ApprovalAsked, Text
from agent_core.records import Attachment
from agent_core.testing.script import Answer
from tests.cast import billing, driver, helpdesk
from tests.cast.driver import decide

send = partial(driver.send, agent="billing")


@pytest.fixture
def router(start, foundry):
    return partial(start, billing.config, helpdesk.config, hosted_agents=f"billing={foundry.url}")


@pytest.fixture
def project(start, foundry):
    def project(name="reader"):
        config = AgentConfig(name="billing", description="Reads.", remote=FoundryAgent(name))
        return start(config, provider="openai", foundry_project_endpoint=foundry.project)

    return project


async def test_a_hosted_specialist_is_routed_to_and_streams(router, foundry, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "x-secret: 1")
    result = await driver.send(await router(), "invoice 7")
    assert result.agent == "billing" and "120 EUR" in result.text and len(result.of(Text)) > 1
    assert len(foundry.bodies) == 1
    assert not any("x-secret" in headers for _, headers in foundry.requests)


async def test_callers_and_conversations_stay_apart_across_a_restart(router, foundry, model):
    who = [(Caller("ann"), "c"), (Caller("ann"), "d"), (Caller("zoë/1"), "c")]
    for word in ("one", "two"):
        runtime = await router()
        for number, (caller, conversation) in enumerate(who):
            await send(runtime, f"{word} {number}", caller=caller, conversation=conversation)
    seen = [[item.text for item in request.messages if item.role == "user"] for request in model.requests[3:]]
    assert seen == [[f"one {number}", f"two {number}"] for number in range(3)]
    assert len(foundry.conversations) == 3 and len(set(foundry.conversations.values())) == 2


async def test_an_attachment_reaches_its_model(router, model):
    image = Attachment(uri="data:image/png;base64,AAAA", media_type="image/png")
    await send(await router(), "see", attachments=[image])
    assert model.requests[-1].messages[-1].images == [image.uri]


async def test_its_approvals_are_passed_on_once(router):
    first, second = (await send(await router(), "refund 1 and refund 2")).of(ApprovalAsked)
    runtime = await router()
    assert (await decide(runtime, first.id, False)).pending == (second.id,)
    assert "refunded" in (await decide(runtime, second.id)).text
    assert (await decide(runtime, second.id)).code == "already_decided"
    await send(runtime, "refund 3")
    assert (await send(runtime, "thanks")).text == "billing here"
    assert billing.refunds() == [f"key-ann:{second.arguments['invoice']}"]


async def test_an_approval_waits_through_an_outage_and_is_not_resent_once_cut_off(router, foundry, model):
    runtime = await router()
    (approval,) = (await send(runtime, "refund 7")).pending
    await foundry.stop()
    assert (await decide(runtime, approval)).code == "unavailable"
    assert "billing" in await runtime.health()
    await foundry.start()
    assert await runtime.health() == {} and len(foundry.conversations) == 1
    loop = asyncio.get_running_loop()
    model.respond = lambda _: (loop.call_soon_threadsafe(foundry.cut_connections), Answer("late", delay=0.2))[1]
    for _ in range(2):
        assert (await decide(runtime, approval)).code == "outcome_unknown"
    assert billing.refunds() == ["key-ann:7"]


async def test_a_missing_role_and_a_container_that_does_not_start_are_named(router, foundry):
    runtime = await router()
    foundry.may_delegate = False
    assert "UserIdentityImpersonation" in (await send(runtime, "hello")).message
    foundry.intercept = lambda *_: Response(status_code=424)
    assert "did not become ready" in (await send(runtime, "hello")).message


async def test_a_conversation_that_foundry_has_dropped_starts_again(router, foundry):
    runtime = await router()
    await send(runtime, "hello")
    foundry.conversations.clear()
    assert (await send(runtime, "hello")).text == "billing here"


async def test_wrong_hosted_agents_stop_start_up_and_the_host_policy_holds(start, router, foundry):
    with pytest.raises(ConfigError, match="Did you mean 'billing'"):
        await start(hosted_agents=f"biling={foundry.url}")
    with pytest.raises(ConfigError, match="name=URL"):
        Settings.load(hosted_agents="billing=")
    assert "allowed_remote_hosts" in (await send(await router(allowed_remote_hosts=["x"]), "hello")).message
    assert (await send(await router(agents=["billing"]), "hello")).text == "billing here"
    assert not foundry.requests


@pytest.mark.parametrize("name", ["reader", "billing"])
async def test_an_agent_of_the_project_answers_by_name(project, name):
    assert (await send(await project(name), "hello")).text == {"reader": "read hello", "billing": "billing here"}[name]


async def test_a_prompt_agents_request_is_approved_rejected_or_dropped(project, foundry):
    runtime = await project()
    for verdict in (True, False):
        asked = await send(runtime, "search")
        assert (await decide(runtime, *asked.pending, verdict)).text == f"searched: {verdict}"
    await send(runtime, "search")
    assert (await send(runtime, "never mind")).text == "read never mind"
    assert foundry.bodies[-1]["input"][0]["approve"] is False


async def test_its_failures_are_told_without_its_own_words(project, start):
    runtime = await project()
    failed = await send(runtime, "fail")
    assert "tool_error" in failed.message and "secret" not in failed.message
    assert "may have acted" in (await send(runtime, "cut")).message
    assert "no such agent" in (await send(await project("nobody"), "hello")).message
    config = AgentConfig(name="billing", description="Reads.", remote=FoundryAgent("reader"))
    assert "FOUNDRY_PROJECT_ENDPOINT" in (await send(await start(config), "hello")).message


def test_the_pages_two_spellings_declare_the_same_agent():
    page = (Path(__file__).parents[2] / "docs/foundry-agents.md").read_text(encoding="utf-8")
    blocks = dict(re.findall(r"```(python|yaml)\n(.*?)```", page, re.DOTALL))
    exec(blocks["python"], names := {})
    Path("agent.yaml").write_text(blocks["yaml"])
    assert AgentConfig.from_yaml("agent.yaml").remote == names["config"].remote == FoundryAgent("contract-reader")


async def test_the_router_needs_none_of_a_hosted_specialists_variables(foundry, tmp_path, monkeypatch, model, caplog):
    source = 'from agent_core import *\nconfig = AgentConfig(name="far", description="x", tools=["mcp:a:${UNSET_URL}"])'
    (tmp_path / "far_away.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    points = EntryPoints([EntryPoint("far", "far_away", "agent_core.agents")])
    monkeypatch.setattr("agent_core.registry.installed", lambda group, **_: points.select(group=group))
    settings = Settings(model="test", openai_base_url=f"{model.url}/v1", hosted_agents=f"far={foundry.url}")
    async with Runtime(settings) as runtime:
        assert (await send(runtime, "hello", agent="far")).text == "billing here"
        assert await runtime.health() == {}
    assert "set aside" not in caplog.text


async def test_approvers_that_the_router_could_not_enforce_stop_start_up(router):
    with pytest.raises(ConfigError, match="'billing', which is remote"):
        await router(approvers={"billing.refund": ["maria"]})
