"""A2A's cards, endpoints and errors, as they are on the wire."""

import logging

import httpx2
import pytest
from a2a.compat.v0_3 import types as old
from a2a.types import GetTaskRequest
from a2a.utils.errors import TaskNotFoundError

from agent_core.doors.a2a.tasks import Tasks
from tests.cast import billing, helpdesk
from tests.cast.model import said, speaker
from tests.doors.clients.a2a_sdk import A2a, text_of
from tests.doors.servers import KEYS, headers

CARD = "/.well-known/agent-card.json"


def post(server, method, params, version="1.0"):
    call = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return httpx2.post(f"{server.url}/a2a", json=call, headers={**headers(), "a2a-version": version})


def message(*parts, **more):
    return {"message": {"messageId": "m", "role": "ROLE_USER", "parts": parts, **more}}


def test_the_card_has_a_skill_for_each_specialist_and_says_how_to_sign_in(serve):
    private = billing.config.model_copy(update={"examples": ["private example"]})
    server = serve(private, helpdesk.config, api_key_header="x-key")
    answer = httpx2.get(server.url + CARD)
    card = answer.json()
    assert [skill["id"] for skill in card["skills"]] == ["billing", "helpdesk"]
    assert card["securitySchemes"]["apiKey"]["apiKeySecurityScheme"] == {"location": "header", "name": "x-key"}
    assert old.AgentCard.model_validate(card).security == [{"bearer": []}, {"apiKey": []}]
    assert not any(word in answer.text for word in ("private example", "lookup", "You are", KEYS["ann"]))
    assert httpx2.get(server.url + CARD, headers={"if-none-match": answer.headers["etag"]}).status_code == 304
    assert "securitySchemes" not in httpx2.get(serve(api_keys=None).url + CARD).json()


def test_the_card_never_repeats_a_host_that_the_client_made_up(serve):
    made_up = {"host": "elsewhere.example"}
    refused = httpx2.get(serve().url + CARD, headers=made_up)
    assert "AGENTCORE_PUBLIC_URL" in refused.json()["error"]["message"]
    card = httpx2.get(serve(public_url="https://help.example/ai").url + CARD, headers=made_up).json()
    assert {interface["url"] for interface in card["supportedInterfaces"]} == {"https://help.example/ai/a2a"}


async def test_a_specialist_has_its_own_card_endpoint_and_tasks(serve, model):
    server = serve()
    async with A2a(f"{server.url}/a2a/helpdesk", KEYS["ann"], "c") as own, A2a(server.url, KEYS["ann"], "c") as root:
        task = await own.send("invoice 7?")
        assert (text_of(task), [speaker(request) for request in model.requests]) == ("helpdesk here", ["helpdesk"])
        with pytest.raises(TaskNotFoundError):
            await (await root.client()).get_task(GetTaskRequest(id=task.id))
    assert httpx2.get(f"{server.url}/a2a/nobody{CARD}").status_code == 404


def test_with_one_specialist_the_root_is_that_specialist(serve):
    server = serve(billing.config)
    card = httpx2.get(server.url + CARD).json()
    assert (card["name"], card["description"]) == ("billing", billing.config.description)
    [artifact] = post(server, "SendMessage", message({"text": "hello"})).json()["result"]["task"]["artifacts"]
    assert artifact["parts"] == [{"text": "billing here"}]


def test_numbers_in_a_data_part_reach_the_model_as_they_were_sent(serve, model):
    post(serve(billing.config), "SendMessage", message({"data": {"account": 12345678901234567891, "n": 7}}))
    assert said(model.requests[-1]) == '{"account":12345678901234567891,"n":7}'


def test_a_bad_request_gets_its_code_and_is_neither_quoted_nor_logged(serve, model, caplog):
    caplog.set_level(logging.INFO)
    server, old_message = serve(), {"messageId": "m", "role": "user", "parts": [{"kind": "text", "text": ["zq4711"]}]}
    for code, *call in [
        (-32601, "Nothing", {}),
        (-32600, "GetTask", ["zq4711"]),
        (-32009, "GetTask", {"id": "t"}, ""),
        (-32009, "GetTask", {"id": "t"}, "2.0"),
        (-32001, "tasks/get", {"id": "t"}, ""),
        (-32003, "CreateTaskPushNotificationConfig", {}),
        (-32602, "SendMessage", {}),
        (-32602, "SendMessage", {"message": "zq4711"}),
        (-32602, "SendMessage", message({"text": {"zq4711": 1}})),
        (-32602, "SendMessage", message({})),
        (-32602, "SendMessage", message(None)),
        (-32602, "SendMessage", message({"text": " "})),
        (-32602, "SendMessage", message({"text": "zq4711"}, role="ROLE_AGENT")),
        (-32602, "SendMessage", message({"text": "zq4711"}, contextId="c" * 300)),
        (-32602, "SendStreamingMessage", message({"url": "ftp://host/zq4711.png"})),
        (-32602, "message/send", {"message": old_message}, ""),
        (-32602, "ListTasks", {"pageToken": "zq4711"}),
    ]:
        answer = post(server, *call)
        assert (answer.json()["error"]["code"], "zq4711" in answer.text) == (code, False), call
    assert httpx2.post(f"{server.url}/a2a", content=b"{zq4711", headers=headers()).json()["error"]["code"] == -32700
    assert ("zq4711" in caplog.text, model.requests) == (False, [])


def test_an_unexpected_failure_shows_no_exception_text(serve, monkeypatch, caplog):
    error = RuntimeError("zq4711")

    async def broken(*_):
        raise error

    server = serve()
    monkeypatch.setattr(Tasks, "load", broken)
    monkeypatch.setattr(Tasks, "all", broken)
    answers = post(server, "SendMessage", message({"text": "hi"})).text + post(server, "ListTasks", {}).text
    assert answers.count('"code":"internal_error"') == 2
    assert "zq4711" not in answers + caplog.text
