import asyncio
import os
import re
import sys
from functools import partial
from types import SimpleNamespace
from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp.types import ToolAnnotations
from starlette.responses import Response

from agent_core import AgentConfig, Caller, McpServer, Settings, create_agent_from_config, create_client
from agent_core.config import is_routing_tool
from agent_core.events import ToolReturned
from agent_core.remote import access, link
from agent_core.remote.calls import tool_name
from tests.cast import billing, driver
from tests.cast.driver import ANN, decide
from tests.remote import mcp_servers
from tests.remote.probing import probe

send = partial(driver.send, agent="rooms")
ROME = 'geocode {"place": "Rome"}'


def rooms(*tools, name="rooms"):
    return AgentConfig(name=name, description="Rooms.", tools=[billing.lookup, *tools])


def declared(server, **fields):
    return McpServer(**{"name": "places", "url": server.url, **fields})


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    monkeypatch.setattr(link, "FIRST_WAIT", 60)
    monkeypatch.setattr("agent_core.factory.HEALTH_SECONDS", 60)


async def test_a_routed_turn_calls_a_tool_of_a_server_named_by_a_variable(start, places, monkeypatch):
    monkeypatch.setenv("PLACES_URL", places.url)
    runtime = await start(rooms("mcp:places:${PLACES_URL}"))
    await send(runtime, "hello")
    result = await driver.send(runtime, ROME)
    assert result.text == "41.9 12.5"
    assert [event.tool for event in result.of(ToolReturned)] == ["geocode"]
    assert await runtime.health() == {}


async def test_specialists_and_turns_share_one_connection_and_each_call_names_its_caller(start, either):
    runtime = await start(rooms(declared(either)), rooms(declared(either, allowed_tools=["whoami"]), name="other"))
    users = ["ann@example.org", "Zoë Ünal", "50%, off; x=1", *(f"user{n}" for n in range(7))]
    turns = [send(runtime, "whoami", caller=Caller(u), agent=("rooms", "other")[n % 2]) for n, u in enumerate(users)]
    assert [unquote(result.text) for result in await asyncio.gather(*turns)] == users
    assert [headers.get("mcp-method") for _, headers in either.requests].count("server/discover") == 1
    assert sum("x-agentcore-user" in headers for _, headers in either.requests) == len(users)


@settings(derandomize=True, max_examples=200)
@given(st.text(min_size=1))
def test_any_caller_is_one_line_of_ascii_that_decodes_to_their_id(user):
    (value,) = access.caller_header(user).values()
    assert re.fullmatch(r"[!-~]+", value) and unquote(value) == user


async def test_the_servers_error_and_image_reach_the_model(start, places):
    runtime = await start(rooms(declared(places)))
    assert "No place is called Oz." in (await send(runtime, 'geocode {"place": "Oz"}')).text
    assert "place" in (await send(runtime, "geocode {}")).text
    await send(runtime, "plan")
    used = (await runtime.conversations.read(ANN, "c")).turns[-1].entries[1]
    assert used.attachments[0].uri == "data:image/png;base64,iVBORw=="


async def test_a_server_that_is_down_is_named_and_joins_when_it_returns(start, places, model, monkeypatch):
    monkeypatch.setattr(link, "LONGEST_PAUSE", 0)
    monkeypatch.setattr(link, "RETRY_WAIT", 30)
    await places.stop()
    runtime = await start(rooms(declared(places, url=f"{places.url}?key=hush")))
    assert "120 EUR" in (await send(runtime, 'lookup {"invoice": 7}')).text
    assert "places tools are unavailable" in model.requests[-1].instructions
    problem = (await runtime.health())["places"]
    assert f"127.0.0.1:{places.port}" in problem and "hush" not in problem
    await places.start()
    assert (await send(runtime, ROME)).text == "41.9 12.5"
    assert "unavailable" not in model.requests[-1].instructions


async def test_a_silent_server_is_tried_once_and_not_by_every_turn(start, places, monkeypatch):
    async def silence(*_):
        await asyncio.Event().wait()

    monkeypatch.setattr(link, "FIRST_WAIT", 0.3)
    monkeypatch.setattr("agent_core.factory.HEALTH_SECONDS", 0.1)
    places.intercept = lambda *_: silence
    runtime = await start(rooms(declared(places)))
    for _ in range(3):
        assert "120 EUR" in (await send(runtime, 'lookup {"invoice": 7}')).text
    assert "has not answered" in (await runtime.health())["places"]
    assert len(places.requests) == 1


async def test_a_restart_between_turns_goes_unnoticed(start, either):
    runtime = await start(rooms(declared(either)))
    for room in ("a", "b"):
        assert (await send(runtime, f'book {{"room": "{room}"}}')).text == f"booked {room}"
        await either.stop()
        await either.start()
    assert either.ran == ["a", "b"]


async def test_a_tool_that_the_server_gains_is_offered(start, places, monkeypatch):
    runtime = await start(rooms(declared(places)))
    assert (await send(runtime, "fresh")).text == "no such tool"
    await places.stop()
    places.extra_tools = ["fresh"]
    await places.start()
    monkeypatch.setattr(link, "FRESH_SECONDS", 0)
    assert "ran fresh" in [(await send(runtime, "fresh")).text for _ in range(10)]


async def test_an_outage_after_connecting_is_told_to_the_model_and_to_health(start, either):
    runtime = await start(rooms(declared(either)))
    await send(runtime, ROME)
    await either.stop()
    assert "not run. The MCP server 'places' is unavailable" in (await send(runtime, ROME)).text
    await either.start()
    assert await runtime.health() == {}
    await either.stop()
    assert "places" in await runtime.health()


@pytest.mark.parametrize("room", ["cut", "slow"])
async def test_a_call_that_may_have_run_is_not_sent_again(start, either, room):
    runtime = await start(rooms(declared(either, timeout_seconds=1)), rooms(declared(either), name="patient"))
    assert "outcome unknown" in (await send(runtime, f'book {{"room": "{room}"}}')).text
    assert (await send(runtime, ROME, agent="patient")).text == "41.9 12.5"
    assert either.ran == [room]


async def test_an_approved_call_runs_once_even_after_our_restart(start, places):
    config = rooms(declared(places, approval=["book"]))
    (approval,) = (await send(await start(config), 'book {"room": "a"}')).pending
    assert places.ran == []
    runtime = await start(config)
    assert (await decide(runtime, approval)).text == "booked a"
    assert (await decide(runtime, approval)).code == "already_decided"
    assert places.ran == ["a"]


@pytest.mark.parametrize("approve", [True, False])
async def test_during_an_outage_an_approval_waits_and_a_rejection_holds(start, places, approve):
    runtime = await start(rooms(declared(places, approval=True)))
    (approval,) = (await send(runtime, 'book {"room": "a"}')).pending
    await places.stop()
    if approve:
        result = await decide(runtime, approval)
        assert result.code == "unavailable" and "Nothing ran" in result.message
        await places.start()
        assert (await decide(runtime, approval)).text == "booked a"
    else:
        await runtime.health()
        assert "rejected" in (await decide(runtime, approval, False)).text
    assert places.ran == ["a"] * approve


async def test_an_approved_call_that_is_cut_off_has_an_unknown_outcome(start, places):
    runtime = await start(rooms(declared(places, approval=True)))
    (approval,) = (await send(runtime, 'book {"room": "cut"}')).pending
    for _ in range(2):
        assert (await decide(runtime, approval)).code == "outcome_unknown"
    assert places.ran == ["cut"]


async def test_a_destructive_tool_needs_approval_unless_that_is_turned_off(start, places):
    assert (await send(await start(rooms(declared(places))), "demolish")).pending
    assert (await send(await start(rooms(declared(places, approval=False))), "demolish")).text == "gone"


@pytest.mark.parametrize(
    ("read_only", "destructive", "waits"),
    [(False, None, True), (False, False, False), (True, None, False), (True, True, True), (None, None, False)],
)
async def test_a_tool_that_writes_is_destructive_unless_it_says_otherwise(start, places, read_only, destructive, waits):
    await places.stop()
    places.extra_tools = ["clear"]
    places.annotations = ToolAnnotations(read_only_hint=read_only, destructive_hint=destructive)
    await places.start()
    result = await send(await start(rooms(declared(places))), "clear")
    assert (bool(result.pending), result.text == "ran clear") == (waits, not waits)


async def test_a_misspelt_approval_guards_every_tool_and_is_reported(start, places):
    runtime = await start(rooms(declared(places, approval=["bok"])))
    assert (await send(runtime, 'book {"room": "a"}')).pending
    assert "Did you mean 'book'?" in (await runtime.health())["places"]


async def test_names_that_clash_or_that_models_refuse_are_changed(start, places, model):
    await places.stop()
    places.extra_tools = ["lookup", "maps.find", "maps_find", "handoff_to_triage", "x" * 100]
    await places.start()
    runtime = await start(rooms(declared(places, allowed_tools=places.extra_tools)))
    await send(runtime, "hello")
    offered = [name for name in model.requests[-1].tools if name != "lookup"]
    assert sorted([(await send(runtime, name)).text for name in offered]) == sorted(
        f"ran {name}" for name in places.extra_tools
    )
    assert (await send(runtime, "maps_find")).text == "ran maps_find"


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.text("ab_.é", max_size=70) | st.just("handoff_to_x"), unique=True, max_size=8))
def test_any_tools_get_distinct_names_that_models_accept(names):
    taken = {"a"}
    for name in names:
        chosen = tool_name("s", name, taken)
        assert re.fullmatch(r"[A-Za-z0-9_-]{1,64}", chosen) and chosen not in taken and not is_routing_tool(chosen)
        taken.add(chosen)


async def test_with_two_servers_a_name_does_not_depend_on_which_is_up(start, places, either, model):
    await places.stop()
    servers = [declared(s, name=name, allowed_tools=["book"]) for name, s in (("east", places), ("west", either))]
    await send(await start(rooms(*servers)), 'west__book {"room": "a"}')
    assert model.requests[-1].tools == ["lookup", "west__book"] and either.ran == ["a"]


async def test_keys_headers_and_fresh_entra_tokens_are_sent(start, places, monkeypatch):
    class Credential:
        token = "first"

        async def get_token(self, scope):
            return SimpleNamespace(token=f"{self.token} {scope}")

        async def close(self):
            pass

    monkeypatch.setattr(access, "create_credential", lambda _: Credential())
    monkeypatch.setenv("KEY", "hush\n")
    await send(await start(rooms(declared(places, api_key="${KEY}", headers={"X-Team": "a"}))), ROME)
    assert places.requests[-1][1].items() >= {"authorization": "Bearer hush", "x-team": "a"}.items()
    runtime = await start(rooms(declared(places, entra_scope="api://x/.default")))
    for Credential.token in ("first", "second"):
        await send(runtime, ROME)
        assert places.requests[-1][1]["authorization"] == f"Bearer {Credential.token} api://x/.default"


@pytest.mark.parametrize("secret", [{"api_key": "k"}, {"headers": {"X-Key": "k"}}])
async def test_a_key_is_not_sent_in_the_clear(places, monkeypatch, secret):
    monkeypatch.setattr(access, "is_loopback", lambda host: False)
    before = len(places.requests)
    assert "only over HTTPS" in await probe(declared(places, **secret), Settings())
    assert len(places.requests) == before


async def test_a_probe_names_the_cause(places):
    assert await probe(declared(places), Settings()) is None
    assert "Check the path" in await probe(declared(places, url=places.origin), Settings())
    assert "cannot be started" in await probe(McpServer(name="x", command="no-such-program"), Settings())
    places.intercept = lambda *_: Response(status_code=401)
    assert "refused our credentials" in await probe(declared(places), Settings())
    places.requests.clear()
    assert "allowed_remote_hosts" in await probe(declared(places), Settings(allowed_remote_hosts=["*.example"]))
    assert places.requests == []


async def test_a_stdio_server_gets_no_secrets_is_replaced_when_it_ends_and_is_closed(start, monkeypatch):
    monkeypatch.setenv("OUR_SECRET", "hush")
    monkeypatch.setenv("THEIRS", "given")
    server = McpServer(name="local", command=sys.executable, args=[mcp_servers.__file__], env={"A": "${THEIRS}"})
    runtime = await start(rooms(server))
    assert (await send(runtime, 'process {"variable": "OUR_SECRET"}')).text == "unset"
    assert (await send(runtime, 'process {"variable": "A"}')).text == "given"
    assert (await send(runtime, "whoami")).text == "ann"
    first = int((await send(runtime, "process")).text)
    os.kill(first, 9)
    await asyncio.sleep(0.3)
    second = int((await send(runtime, "process")).text)
    assert second != first
    await runtime.close()
    if sys.platform != "win32":
        with pytest.raises(ProcessLookupError):
            os.kill(second, 0)


async def test_an_agent_outside_a_runtime_has_the_tools_too(places, model):
    chosen = Settings(model="test", openai_base_url=f"{model.url}/v1")
    client = create_client(chosen)
    async with create_agent_from_config(rooms(declared(places)), client, chosen) as agent:
        assert (await agent.run(ROME)).text == "41.9 12.5"
    await client.close()
