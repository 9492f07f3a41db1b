"""The web door's JSON API."""

import httpx2
import pytest

from agent_core.doors.web import views
from agent_core.errors import ConfigError
from agent_core.records import Head, ToolUse, TurnRecord
from agent_core.runtime.conversations import Conversation
from agent_core.turn import Caller
from tests.cast import billing
from tests.doors.clients.web_api import events_of
from tests.doors.servers import headers


@pytest.fixture
def ann(serve):
    with httpx2.Client(base_url=serve().url, headers=headers()) as client:
        yield client


def test_a_stream_has_html_only_when_asked(ann):
    def kinds(**more):
        events = events_of(ann.post("/api/turns", json={"text": "invoice 7?", "stream": True, **more}))
        return list(dict.fromkeys(event["type"] for event in events))

    assert kinds() == ["route", "tool_call", "tool_result", "text", "done"]
    assert kinds(html=True) == ["route", "tool_call", "tool_result", "text", "html", "done"]


def test_conversations_are_paged_shown_and_deleted_by_their_caller_alone(ann):
    for id in ("one", "two", "a/b c"):
        [approval] = ann.post("/api/turns", json={"text": "refund 7", "conversation": id}).json()["pending"]
    first = ann.get("/api/conversations?limit=2").json()
    rest = ann.get(f"/api/conversations?offset={first['next_offset']}").json()
    assert [each["id"] for each in first["conversations"] + rest["conversations"]] == ["a/b c", "two", "one"]
    assert rest["next_offset"] is None
    path = "/api/conversations/a%2Fb%20c"
    for method, asked in [("GET", path), ("DELETE", path), ("GET", f"/api/approvals/{approval}")]:
        assert ann.request(method, asked, headers=headers("bob")).status_code == 404
    assert ann.get("/api/approvals", headers=headers("bob")).json() == {"approvals": []}
    assert [each["id"] for each in ann.get(path).json()["approvals"]] == [approval]
    assert (ann.delete(path).status_code, ann.get(path).status_code) == (204, 404)


def test_a_bad_request_names_its_fault(ann):
    for body, fault in [({"txt": "hi"}, "txt"), ({"text": "hi", "agent": "biling"}, "billing"), ({}, "empty")]:
        assert fault in ann.post("/api/turns", json=body).json()["error"]["message"]
    assert "1 to 200" in ann.get("/api/conversations?limit=0").json()["error"]["message"]


def test_only_the_page_is_public(ann):
    del ann.headers["authorization"]
    page = ann.get("/")
    assert "default-src 'none'" in page.headers["content-security-policy"]
    assert ann.get("/", headers={"if-none-match": page.headers["etag"]}).status_code == 304
    assert ann.get("/web-chat/..%2Ffiles.py").is_client_error
    assert {ann.get(f"/api/{path}").status_code for path in ("assistant", "conversations", "approvals")} == {401}


def test_another_sites_page_cannot_decide_for_the_local_user(serve):
    with httpx2.Client(base_url=serve(api_keys=None).url) as client:
        [id] = client.post("/api/turns", json={"text": "refund 7"}).json()["pending"]
        for origin in ("https://other.example", "null", "http://127.0.0.1:1"):
            sent = client.post("/api/turns", json={"decisions": {id: True}}, headers={"origin": origin})
            assert sent.status_code == 403
    assert billing.refunds() == []


def test_history_shows_a_redacted_result_in_its_place_and_a_long_one_in_part():
    results = [("secret", "[hidden]"), ("secret", ""), ("x" * 5000, None)]
    uses = tuple(ToolUse(agent="a", tool="t", arguments={}, result=result, redacted=shown) for result, shown in results)
    head = Head(version=1, id="c", user="ann", epoch="e", created=0, updated=0)
    found = Conversation(head=head, turns=[TurnRecord(number=1, at=0, entries=uses)], approvals=[])
    [turn] = views.conversation(found, Caller("ann"))["turns"]
    assert [entry["result"] for entry in turn["entries"]] == [
        "[hidden]",
        "",
        "x" * 4000 + "\n[1,000 more characters are not shown]",
    ]


def test_modes_can_be_chosen_and_labelled(serve):
    offered = httpx2.get(f"{serve(web_modes='delegate:Thorough').url}/api/assistant", headers=headers()).json()["modes"]
    assert [mode["label"] for mode in offered] == ["Thorough"]
    assert views.modes("handoff", ())[0]["name"] == "handoff"
    assert [(mode["name"], mode["label"]) for mode in views.modes("handoff", ["handoff: Quick"])] == [
        ("handoff", "Quick")
    ]
    with pytest.raises(ConfigError, match="Did you mean 'handoff'"):
        views.modes("handoff", ["handof"])
