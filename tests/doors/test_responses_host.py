"""The Responses door beside the agent server SDK's own host, which is what Foundry is built to call."""

import json
import time

import httpx2 as httpx
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from azure.ai.agentserver.responses import InMemoryResponseProvider, ResponseEventStream, ResponsesAgentServerHost
from azure.core.credentials import AccessToken
from azure.functions import AsgiMiddleware

from agent_core import Settings, create_app
from agent_core.models.credentials import CachedCredential
from agent_core.testing.script import Answer, Call, Fail
from tests.doors.servers import headers

RESPONSE_ID = f"caresp_{'A1' * 25}"
AGENT = {"type": "agent_reference", "name": "router", "version": "3"}
BODY = {"input": "hi", "model": "billing", "agent_reference": AGENT, "agent_session_id": "s1", "metadata": {"a": "b"}}
TRACE = "0af7651916cd43dd8448eb211c80319c"


@pytest.fixture
async def both(serve, model, monkeypatch, tmp_path):
    """A client of the SDK's host and one of ours. Each answers "ok" and then asks for approval."""
    monkeypatch.setenv("AGENTSERVER_STATE_ROOT", str(tmp_path / "host"))
    host = ResponsesAgentServerHost(configure_observability=None, store=InMemoryResponseProvider())

    @host.response_handler
    async def answer(request, context, cancellation_signal):
        stream = ResponseEventStream(response_id=context.response_id, request=request)
        yield stream.emit_created()
        yield stream.emit_in_progress()
        for event in (*stream.output_item_message("ok"), *stream.output_item_mcp_approval_request("b", "r", "{}")):
            yield event
        yield stream.emit_completed()

    model.respond = lambda request: Answer("ok", calls=[Call("refund", {"invoice": 7})])
    async with (
        httpx.AsyncClient(transport=httpx.ASGITransport(host), base_url="http://host") as theirs,
        httpx.AsyncClient(base_url=serve().url, headers=headers()) as ours,
    ):
        yield theirs, ours


def fields(value, at=""):
    """Name every field that has a value, with its type."""
    if isinstance(value, dict):
        kind = value.get("type", "")
        return {found for name, item in value.items() for found in fields(item, f"{at}{kind}.{name}")}
    if isinstance(value, list):
        return {found for item in value for found in fields(item, at)} | {f"{at}: list"}
    return set() if value is None else {f"{at}: {type(value).__name__}"}


def body_of(reply):
    if reply.headers["content-type"].startswith("text/event-stream"):
        return [json.loads(line[6:]) for line in reply.text.splitlines() if line.startswith("data: ")]
    return reply.json()


async def exchange(http, stream):
    sent = {"traceparent": f"00-{TRACE}-b7ad6b7169203331-01"}
    body = {**BODY, "stream": stream, "conversation": {"id": "c"}}
    made = await http.post("/responses", json=body, headers=sent)
    one = f"/responses/{(body_of(made)[-1]['response'] if stream else made.json())['id']}"
    return [
        made,
        await http.get(one, headers=sent),
        await http.get(f"{one}/input_items", headers=sent),
        await http.delete(one, headers=sent),
        await http.get(one, headers=sent),
        await http.post("/responses", json={"input": 7}, headers=sent),
    ]


@pytest.mark.parametrize("stream", [False, True])
async def test_our_replies_hold_all_that_the_hosts_do(both, stream):
    theirs, ours = [await exchange(http, stream) for http in both]
    for expected, reply in zip(theirs, ours, strict=True):
        assert reply.status_code == expected.status_code
        assert set(expected.headers) - set(reply.headers) <= {"connection"}
        for name in ("x-request-id", "x-agent-session-id", "x-platform-error-source", "content-type"):
            assert reply.headers.get(name) == expected.headers.get(name)
        if reply.is_success:
            assert fields(body_of(expected)) <= fields(body_of(reply))
        else:
            assert reply.json()["error"].keys() == expected.json()["error"].keys() - {"details", "additionalInfo"}
    if stream:
        assert [event["type"] for event in body_of(ours[0])] == [event["type"] for event in body_of(theirs[0])]


def test_a_stream_that_fails_has_the_error_event_that_azd_reads(serve, model):
    model.respond = lambda request: Fail(404)
    reply = httpx.post(f"{serve().url}/responses", json={**BODY, "stream": True}, headers=headers())
    *_, error, last = events = body_of(reply)
    assert "event: error\n" in reply.text
    assert (error["code"], error["message"]) == ("model_not_found", last["response"]["error"]["message"])
    assert [event["sequence_number"] for event in events] == list(range(len(events)))


class Identity:
    async def get_token(self, scope):
        return AccessToken(scope, int(time.time()) + 3600)

    async def close(self):
        pass


@pytest.fixture
async def hosted(runtime, monkeypatch):
    """Our door as Foundry runs it, the items in Foundry's conversation "c", and the requests made for them."""
    items, asked = {}, []

    async def storage(request):
        asked.append(request)
        signed = request.headers["authorization"] == "Bearer https://ai.azure.com/.default"
        if not signed or request.headers["x-agent-foundry-call-id"] != "call" or request.query["api-version"] != "v1":
            return web.json_response({}, status=403)
        if request.path == "/api/projects/p/storage/history/item_ids" and request.query["conversation_id"] == "c":
            return web.json_response(list(items))
        if request.path == "/api/projects/p/storage/items/batch/retrieve":
            return web.json_response([items[id] for id in (await request.json())["item_ids"]])
        return web.json_response({}, status=404)

    monkeypatch.setattr("agent_core.doors.responses.foundry.create_credential", lambda _: CachedCredential(Identity()))
    async with RawTestServer(storage) as foundry:
        project = str(foundry.make_url("/api/projects/p"))
        settings = Settings(
            foundry_hosting_environment="1", foundry_project_endpoint=project, store="https://db.example"
        )
        host = AsgiMiddleware(app := create_app(settings, runtime=runtime))
        await host.notify_startup()
        sent = {"x-agent-user-id": "ann", "x-agent-foundry-call-id": "call"}
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://box", headers=sent) as http:
            yield http, items, asked
        await host.notify_shutdown()


def message(role, text):
    return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}


@pytest.mark.parametrize("given", [{}, {"input": ""}, {"input": []}])
async def test_a_conversation_created_at_foundry_starts_with_its_items(hosted, model, given):
    http, items, asked = hosted
    items |= {
        "1": message("user", "Hi"),
        "2": message("assistant", "Hello"),
        "3": None,
        "4": message("user", "charge?"),
    }
    body = {"model": "billing", "conversation": "c"}
    assert (await http.post("/responses", json=body | given)).status_code == 200
    assert (await http.post("/responses", json=body | {"input": "More"})).status_code == 200
    assert [item.text for item in model.requests[-1].messages] == ["Hi", "Hello", "charge?", "billing here", "More"]
    assert len(asked) == 2
    assert "not as an item" in (await http.post("/responses", json=body | given)).json()["error"]["message"]


async def test_a_turn_goes_on_where_foundrys_storage_cannot_be_read(hosted, caplog):
    body = {"input": "charge?", "conversation": "other", "response_id": RESPONSE_ID}
    made = (await hosted[0].post("/responses", json=body)).json()
    assert (made["status"], made["id"]) == ("completed", RESPONSE_ID)
    assert "NotFoundError" in caplog.text
