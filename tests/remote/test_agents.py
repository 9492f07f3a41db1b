"""Remote agents, against a server made with a2a-sdk alone."""

import asyncio
from contextlib import aclosing
from functools import partial

import pytest
from pydantic import BaseModel
from starlette.responses import HTMLResponse, RedirectResponse, Response

from agent_core import AgentConfig, Caller, RemoteAgent, Settings, Turn
from agent_core.events import Text
from agent_core.records import Attachment, Reply, UserMessage
from agent_core.remote import link
from agent_core.testing.script import Answer, Call
from tests.cast import driver, helpdesk
from tests.cast.driver import ANN
from tests.cast.model import play, said, speaker
from tests.remote.probing import probe

send = partial(driver.send, agent="weather")


def specialist(server, remote=None, **fields):
    agent = RemoteAgent(url=server.origin, **remote or {})
    return AgentConfig(name="weather", description="Forecasts.", remote=agent, **fields)


def triage_to_weather(request, note=""):
    if speaker(request) == "triage" and len(request.messages) == 1:
        return Answer(calls=[Call("handoff_to_weather", {"note": note})])
    return play(request)


async def test_triage_picks_it_and_a_follow_up_reaches_the_same_context(start, any_weather, model):
    model.respond = partial(triage_to_weather, note="In Rome.")
    first = await driver.send(await start(specialist(any_weather), helpdesk.config), "and outside?")
    assert (first.routes, first.text, first.usage.model_calls) == ([("weather", "triage")], "Sunny 1", 1)
    restarted = await start(specialist(any_weather), helpdesk.config)
    assert (await driver.send(restarted, "and then?")).text == "Sunny 2"
    assert [m.parts[0].text for m in any_weather.heard] == ["and outside?\n\n[Note from triage] In Rome.", "and then?"]


async def test_no_context_is_shared_between_callers_or_conversations_or_outlives_one(start, weather):
    runtime = await start(specialist(weather))
    turns = [send(runtime, "now", caller=Caller(user), conversation=id) for user in ("ann", "bob") for id in "cd"]
    await asyncio.gather(*turns)
    await runtime.conversations.delete(ANN, "c")
    await send(runtime, "now")
    for _ in range(2):
        await send(runtime, "now", persist=False)
    assert len({message.context_id for message in weather.heard}) == 7
    assert weather.requests[-1][1]["x-agentcore-user"] == "ann"


async def test_text_is_shown_before_the_agent_has_finished(start, weather):
    runtime, deltas = await start(specialist(weather)), []
    async for event in runtime.run(Turn(caller=ANN, text="wait", agent="weather")):
        if isinstance(event, Text):
            deltas.append(event.delta)
            weather.go_on.set()
    assert deltas == ["Sunny", " 1"]


async def test_a_cancelled_turn_cancels_the_remote_task(start, weather):
    runtime = await start(specialist(weather))
    async with aclosing(runtime.run(Turn(caller=ANN, text="wait", agent="weather"))) as events:
        while not isinstance(await anext(events), Text):
            pass
    async with asyncio.timeout(20):
        while "cancel" not in weather.heard:
            await asyncio.sleep(0.01)


async def test_the_reply_is_found_wherever_the_agent_puts_it(start, any_weather):
    runtime = await start(specialist(any_weather))
    for text, reply in {"message": "Hi", "status": "Fine", "snapshots": "Sun and rain"}.items():
        assert (await send(runtime, text)).text == reply


async def test_a_question_is_the_reply_and_the_next_message_continues_its_task(start, any_weather):
    assert (await send(await start(specialist(any_weather)), "forecast")).text == "Let me see.\n\nWhich city?"
    restarted = await start(specialist(any_weather))
    assert (await send(restarted, "Oslo")).text == "Rain in Oslo"
    assert (await send(restarted, "now")).text == "Sunny 3"


async def test_an_answer_reaches_an_agent_that_has_forgotten_its_question(start, any_weather):
    runtime = await start(specialist(any_weather))
    await send(runtime, "forecast")
    await any_weather.stop()
    await any_weather.start()
    assert (await send(runtime, "Oslo")).text == "Sunny 1"


async def test_files_travel_both_ways(start, weather):
    runtime = await start(specialist(weather))
    await send(runtime, "map", attachments=[Attachment(uri="data:image/png;base64,SGk=", media_type="image/png")])
    assert weather.heard[0].parts[1].raw == b"Hi"
    reply = (await runtime.conversations.read(ANN, "c")).turns[0].entries[-1]
    assert reply.attachments == (Attachment(uri="data:image/png;base64,UE5H", media_type="image/png", name="map.png"),)


async def test_history_that_a_client_brings_is_passed_on_once(start, weather):
    runtime = await start(specialist(weather))
    history = [UserMessage(text="Rome?"), Reply(agent="weather", text="Sunny")]
    history += [UserMessage(text="My salary?"), Reply(agent="payroll", text="9")]
    await send(runtime, "and then?", history=history)
    assert "salary" not in weather.heard[0].parts[0].text
    await send(runtime, "thanks")
    assert "user: Rome?\nassistant: Sunny" in weather.heard[0].parts[0].text
    assert weather.heard[1].parts[0].text == "thanks"


@pytest.mark.parametrize(
    ("text", "code"), [("empty", "empty_response"), ("fail", "remote_error"), ("cut", "remote_error")]
)
async def test_a_bad_reply_is_an_error_and_the_message_is_not_sent_again(start, weather, text, code):
    runtime = await start(specialist(weather))
    await send(runtime, "now")
    result = await send(runtime, text)
    assert result.code == code and "'weather'" in result.message and "hush" not in result.message
    assert (await send(runtime, "now")).text == "Sunny 3"


async def test_one_that_is_down_says_so_while_others_work_and_joins_when_it_returns(start, weather, monkeypatch):
    monkeypatch.setattr(link, "LONGEST_PAUSE", 0)
    await weather.stop()
    runtime = await start(specialist(weather), helpdesk.config)
    for _ in range(2):
        result = await send(runtime, "now")
        assert result.code == "unavailable" and "'weather' is unavailable" in result.message
        assert (await driver.send(runtime, "my vpn")).text == "helpdesk here"
        assert list(await runtime.health()) == ["weather"]
        await weather.start()
        assert (await send(runtime, "now")).text == "Sunny 1"
        await weather.stop()


async def test_a_message_that_it_rejects_goes_back_to_triage(start, weather):
    runtime = await start(specialist(weather), helpdesk.config)
    await send(runtime, "now")
    assert (await driver.send(runtime, "my vpn")).text == "helpdesk here"
    assert "declined" in (await send(runtime, "my vpn")).message


def hide_sun(text, caller):
    return text.replace("Sunny", "***")


async def test_guards_guardrails_and_structured_output_hold(start, weather):
    class Forecast(BaseModel):
        degrees: int

    runtime = await start(
        specialist(weather, max_input_length=9), helpdesk.config, output_guardrails=[f"{HERE}:hide_sun"]
    )
    assert (await send(runtime, "x" * 10)).code == "input_too_long"
    assert (await send(runtime, "now")).text == "*** 1"
    runtime = await start(specialist(weather, output=Forecast))
    assert (await send(runtime, "json")).value == {"degrees": 21}
    assert (await send(runtime, "now")).code == "invalid_output"


HERE = "tests.remote.test_agents"


def asks_weather(request):
    last = request.messages[-1]
    return last.text if last.role == "tool" else Answer(calls=[Call("weather", {"message": said(request)})])


async def test_as_a_tool_it_keeps_its_context_its_task_and_its_outages(start, weather, model):
    model.respond = asks_weather
    config = AgentConfig(name="guide", description="Trips.", tools=[RemoteAgent(name="weather", url=weather.origin)])
    ask = partial(driver.send, await start(config), agent="guide")
    replies = [(await ask(text)).text for text in ("now", "forecast", "Oslo", "now")]
    assert replies == ["Sunny 1", "Let me see.\n\nWhich city?", "Rain in Oslo", "Sunny 4"]
    assert "Knows the sky." in str(model.requests[-1].body["tools"])
    assert "empty reply" in (await ask("empty")).text
    await weather.stop()
    assert "not run. The remote agent 'weather' is unavailable" in (await ask("now")).text


def point(card, url):
    card.supported_interfaces.add(url=url, protocol_binding="GRPC")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda server: point(server.card, "https://other.invalid/rpc"), "'other.invalid'"),
        (lambda server: point(server.card, "http://trusted.invalid/rpc"), "not plain HTTPS"),
        (lambda server: point(server.card, ""), "not plain HTTPS"),
        (lambda server: setattr(server.card.provider, "url", "https://other.invalid"), "allowed_hosts"),
        (lambda server: server.card.ClearField("skills"), "skill 'forecast'"),
        (lambda server: server.card.ClearField("supported_interfaces"), "neither JSONRPC"),
        (lambda server: setattr(server, "intercept", lambda *_: RedirectResponse("/moved")), "redirects"),
        (lambda server: setattr(server, "intercept", lambda *_: HTMLResponse("<p>")), "not an A2A card"),
        (lambda server: setattr(server, "intercept", lambda *_: Response(" " * 2**21)), "bytes"),
        (lambda server: setattr(server, "intercept", lambda *_: Response(status_code=401)), "private_card"),
    ],
)
async def test_a_bad_card_is_sent_no_message_and_no_key(start, weather, spoil, cause):
    spoil(weather)
    remote = {"api_key": "hush", "skill": "forecast", "allowed_hosts": ["trusted.invalid"]}
    result = await send(await start(specialist(weather, remote)), "now")
    assert result.code == "unavailable" and cause in result.message
    assert [path for path, _ in weather.requests] == ["/.well-known/agent-card.json"]
    assert "hush" not in str(weather.requests)


async def test_a_good_card_is_sent_the_key_and_a_redirect_is_not(start, weather):
    weather.card.documentation_url = "https://docs.trusted.invalid"
    runtime = await start(specialist(weather, {"api_key": "k", "allowed_hosts": ["*.trusted.invalid"]}))
    assert (await send(runtime, "now")).text == "Sunny 1"
    assert [headers.get("authorization") for _, headers in weather.requests] == [None, "Bearer k"]
    weather.intercept = lambda *_: RedirectResponse("/moved")
    assert "redirects" in (await send(runtime, "now")).message
    assert "/moved" not in dict(weather.requests)


async def test_the_url_may_be_the_endpoint_or_the_card_and_must_pass_the_projects_policy(weather):
    for path in ("/", "/rpc", "/.well-known/agent-card.json"):
        assert await probe(RemoteAgent(name="w", url=weather.origin + path), Settings()) is None
    weather.requests.clear()
    agent = RemoteAgent(name="w", url=weather.origin, api_key="k", private_card=True)
    assert "allowed_remote_hosts" in await probe(agent, Settings(allowed_remote_hosts=["*.example"]))
    assert await probe(agent, Settings()) is None
    assert [headers["authorization"] for _, headers in weather.requests] == ["Bearer k"]


async def test_plain_http_is_refused_off_this_machine(weather, monkeypatch):
    monkeypatch.setattr("agent_core.remote.access.is_loopback", lambda _: False)
    assert "must be HTTPS" in await probe(RemoteAgent(name="w", url=weather.origin), Settings())
    assert weather.requests == []
