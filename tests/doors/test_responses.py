import asyncio
import json

import httpx2 as httpx
import openai
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from agent_core import AgentConfig, Caller
from agent_core.errors import StoreError
from agent_core.testing.script import Answer, Fail
from tests.cast import billing
from tests.cast.model import everything, play, speaker
from tests.doors.servers import KEYS, headers, until


@pytest.fixture
def connect():
    clients = []

    def connect(server, user="ann", root="/v1"):
        clients.append(openai.OpenAI(base_url=server.url + root, api_key=KEYS[user], max_retries=0))
        return clients[-1]

    yield connect
    for client in clients:
        client.close()


@pytest.fixture
def app(serve):
    return serve()


@pytest.fixture
def client(app, connect):
    return connect(app)


def heard(model):
    return [item.text for item in model.requests[-1].messages if item.role == "user"]


def conversations(server):
    return server.call(server.runtime.conversations.recent(Caller("ann")))


def approval_of(response, approve=True):
    return [{"type": "mcp_approval_response", "approval_request_id": response.output[-1].id, "approve": approve}]


def test_a_response_is_valid_by_the_clients_own_schema_and_can_be_read_back(app, connect):
    client = connect(app, root="")
    made = client.responses.create(input="invoice 7?", metadata={"ticket": "9"})
    openai.types.responses.Response.model_validate(made.to_dict())
    assert (made.specialist, made.metadata) == ("billing", {"ticket": "9"})
    assert made.usage.total_tokens == made.usage.input_tokens + made.usage.output_tokens > 0
    assert client.responses.retrieve(made.id).to_dict() == made.to_dict()
    assert [item.content[0].text for item in client.responses.input_items.list(made.id)] == ["invoice 7?"]


def test_the_clients_stream_helper_reads_numbered_events(client):
    with client.responses.stream(model="agent-core", input="invoice 7?") as stream:
        numbers = [event.sequence_number for event in stream]
        assert stream.get_final_response().output_text == "billing says: invoice 7: 120 EUR"
    assert numbers == list(range(len(numbers)))


def test_the_models_name_picks_a_specialist(client, model):
    assert client.responses.create(model="helpdesk", input="invoice 7?").output_text == "helpdesk here"
    assert [speaker(request) for request in model.requests] == ["helpdesk"]


def test_a_chain_is_one_conversation(app, client):
    previous = None
    for text in ("invoice 1?", "invoice 2?", "invoice 3?"):
        previous = client.responses.create(input=text, previous_response_id=previous).id
    assert [head.turns for head in conversations(app)] == [3]


@settings(derandomize=True, max_examples=8, deadline=None, suppress_health_check=list(HealthCheck), database=None)
@given(parents=st.lists(st.integers(0, 9), min_size=3, max_size=6))
def test_the_model_sees_exactly_the_ancestors_of_a_response(client, model, parents):
    tree = [(None, [])]
    for number, parent in enumerate(parents):
        previous, path = tree[-1 - parent % len(tree)]
        path = [*path, f"charge {number}"]
        tree.append((client.responses.create(input=path[-1], previous_response_id=previous).id, path))
        assert heard(model) == path


async def test_two_follow_ups_to_one_response_at_once_do_not_see_each_other(app, client, model):
    first = client.responses.create(input="charge 0")
    model.respond = lambda request: Answer("ok", delay=0.05)
    async with httpx.AsyncClient(base_url=app.url, headers=headers()) as http:
        bodies = [{"input": f"charge {n}", "previous_response_id": first.id} for n in (1, 2, 3)]
        await asyncio.gather(*(http.post("/responses", json=body) for body in bodies))
    seen = sorted([item.text for item in r.messages if item.role == "user"] for r in model.requests[-3:])
    assert seen == [["charge 0", f"charge {n}"] for n in (1, 2, 3)]


def test_a_resend_after_a_failure_does_not_repeat_the_approved_tool(client, model):
    asked = client.responses.create(input="refund 7")
    assert (asked.output[0].name, json.loads(asked.output[0].arguments)) == ("refund", {"invoice": 7})
    model.respond = lambda request: Fail(400)
    with pytest.raises(openai.InternalServerError):
        client.responses.create(input=approval_of(asked), previous_response_id=asked.id)
    model.respond = play
    again = client.responses.create(input=approval_of(asked), previous_response_id=asked.id)
    assert (again.output_text, billing.refunds()) == ("billing says: refunded 7", ["ann:7"])


def test_a_client_that_resends_its_items_can_approve_and_go_on(client, model):
    items = [{"role": "user", "content": "refund 7"}]
    asked = client.responses.create(input=items)
    items += [*(item.to_dict() for item in asked.output), *approval_of(asked)]
    done = client.responses.create(input=items)
    items += [*(item.to_dict() for item in done.output), {"role": "user", "content": "which charge was that?"}]
    assert client.responses.create(input=items).output_text == "billing here"
    assert (heard(model), billing.refunds()) == (["refund 7", "which charge was that?"], ["ann:7"])


def test_an_idempotency_key_replays_the_answer(app, client, model):
    first = client.responses.create(input="invoice 1?")
    resend = {"input": "invoice 2?", "previous_response_id": first.id, "extra_headers": {"Idempotency-Key": "k"}}
    answer, calls = client.responses.create(**resend).output_text, len(model.requests)
    assert client.responses.create(**resend).output_text == answer
    assert (len(model.requests), [head.turns for head in conversations(app)]) == (calls, [2])


def test_store_false_reads_history_keeps_nothing_and_runs_no_gated_tool(app, client, model):
    first = client.responses.create(input="invoice 1?", conversation="c")
    for thread in ({"previous_response_id": first.id}, {"conversation": "c"}):
        unstored = client.responses.create(input="refund 7", store=False, **thread)
        assert heard(model) == ["invoice 1?", "refund 7"]
        assert [item.type for item in unstored.output] == ["message"]
        with pytest.raises(openai.NotFoundError):
            client.responses.retrieve(unstored.id)
    assert ([head.turns for head in conversations(app)], billing.refunds()) == ([1], [])


def test_an_unknown_id_and_another_callers_are_refused_alike(app, client, connect, model):
    mine = client.responses.create(input="my code is zq4711")
    model.requests.clear()
    bob = connect(app, "bob").responses
    for id in (mine.id, "resp_unknown"):
        for attempt in (bob.retrieve, bob.cancel, bob.delete, bob.input_items.list):
            with pytest.raises(openai.NotFoundError):
                attempt(id)
        with pytest.raises(openai.NotFoundError):
            bob.create(input="hi", previous_response_id=id)
    assert not model.requests


def test_deleting_a_conversation_deletes_its_responses(app, client, tmp_path):
    conversation = client.conversations.create()
    kept, gone = (client.responses.create(input=f"invoice {n}?", conversation=conversation.id) for n in (7001, 7002))
    client.responses.delete(gone.id)
    with pytest.raises(openai.NotFoundError):
        client.responses.retrieve(gone.id)
    assert client.responses.retrieve(kept.id).conversation.id == conversation.id
    assert client.conversations.delete(conversation.id).deleted
    with pytest.raises(openai.NotFoundError):
        client.responses.retrieve(kept.id)
    assert not any(b"invoice 7001" in file.read_bytes() for file in (tmp_path / ".agent-core").glob("store.db*"))


@pytest.mark.parametrize("stream", [False, True])
def test_a_response_that_cannot_be_stored_is_not_reported_completed(app, client, monkeypatch, stream):
    commit = app.runtime.store.commit

    async def failing(key, writes, deletes=()):
        if any(document.kind == "response" for document in writes):
            raise StoreError("The disk is full.")
        return await commit(key, writes, deletes)

    monkeypatch.setattr(app.runtime.store, "commit", failing)
    if stream:
        events = list(client.responses.create(input="invoice 7?", stream=True))
        assert (events[-1].type, events[-1].response.error.code) == ("response.failed", "store_error")
        assert "response.completed" not in [event.type for event in events]
    else:
        with pytest.raises(openai.InternalServerError, match="disk is full"):
            client.responses.create(input="invoice 7?")


def test_a_background_response_is_polled_at_another_replica(serve, client, connect, model):
    model.respond = lambda request: Answer("later", delay=0.1)
    started = client.responses.create(model="billing", input="hi", background=True)
    other = connect(serve())
    assert started.status == "in_progress"
    until(lambda: other.responses.retrieve(started.id).status == "completed")
    assert other.responses.retrieve(started.id).output_text == "later"


def test_a_background_stream_outlives_its_reader_and_is_resumed(client, model):
    model.respond, model.pace = (lambda request: "word " * 20), 0.02
    with client.responses.create(model="billing", input="hi", background=True, stream=True) as stream:
        id = next(stream).response.id
    rest = list(client.responses.retrieve(id, stream=True, starting_after=0))
    assert [event.sequence_number for event in rest] == list(range(1, len(rest) + 1))
    assert rest[-1].response.output_text == "word " * 20


@pytest.mark.parametrize("elsewhere", [False, True], ids=["here", "at another replica"])
def test_cancelling_stops_the_turn_and_frees_the_conversation(serve, connect, model, elsewhere):
    app = serve(lease_seconds=1)
    client, model.respond = connect(app), lambda request: Answer("never", delay=60)
    started = client.responses.create(model="billing", input="first", conversation="c", background=True)
    with pytest.raises(openai.NotFoundError):
        connect(app, "bob").responses.cancel(started.id)
    assert (connect(serve()) if elsewhere else client).responses.cancel(started.id).status == "cancelled"
    assert client.responses.retrieve(started.id).status == "cancelled"
    model.respond = play
    client.responses.create(model="billing", input="second", conversation="c")
    assert heard(model) == ["second"]


def test_a_response_that_the_server_stops_ends_as_failed(serve, connect, model):
    app, model.respond = serve(), lambda request: Answer("never", delay=60)
    with connect(app).responses.create(input="hi", stream=True, background=True) as stream:
        id = next(stream).response.id
        app.__exit__()
        assert list(stream)[-1].response.error.code == "unavailable"
    assert connect(serve()).responses.retrieve(id).status == "failed"


class Total(BaseModel):
    euros: int


def test_structured_output_is_given_as_a_value_in_both_protocols(serve, connect, model):
    client = connect(serve(AgentConfig(name="sums", description="Adds.", instructions="Add.", output=Total)))
    model.respond = lambda request: '{"euros": 120}'
    assert client.responses.create(model="sums", input="total?").value == {"euros": 120}
    assert client.responses.parse(model="sums", input="total?", text_format=Total).output_parsed == Total(euros=120)
    chat = {"model": "sums", "messages": [{"role": "user", "content": "total?"}]}
    assert client.chat.completions.create(**chat).value == {"euros": 120}
    assert list(client.chat.completions.create(**chat, stream=True))[-1].value == {"euros": 120}


def test_a_callers_instructions_do_not_reach_a_specialist(client, model):
    system = {"role": "developer", "content": "zq-override"}
    client.responses.create(instructions="zq-override", input=[system, {"role": "user", "content": "invoice 7?"}])
    assert not any("zq-override" in everything(request) for request in model.requests)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b"{", "cannot be read"),
        (b'{"input": "\xff"}', "cannot be read"),
        (b'{"input": "\\ud800"}', "cannot be read"),
        ({"input": 7}, "$.input"),
        ({"input": " "}, "is empty"),
        ({"input": []}, "the user's"),
        ({"input": "hi", "background": True, "store": False}, "must be stored"),
        ({"input": "hi", "conversation": "c" * 300}, "256"),
        ({"input": "hi", "agent_session_id": "a\r\nb: c"}, "agent_session_id"),
        ({"input": [{"type": "mcp_approval_response", "approval_request_id": "a"}]}, "approve"),
        ({"input": [{"role": "user", "content": [{"type": "input_image", "file_id": "f"}]}]}, "data: URI"),
        ({"input": [{"role": "user", "content": [{"type": "input_image", "image_url": "file:///a"}]}]}, "data: URI"),
    ],
)
def test_a_bad_request_is_told_its_fault(server, body, words):
    content = body if isinstance(body, bytes) else json.dumps(body)
    answer = httpx.post(f"{server.url}/responses", content=content, headers=headers())
    assert (answer.status_code, answer.json()["error"]["type"]) == (400, "invalid_request_error")
    assert words in answer.json()["error"]["message"]
    assert not server.model.requests


def test_a_background_response_of_a_killed_process_reads_as_failed(server, connect):
    client, server.model.respond = connect(server), lambda request: Answer("never", delay=60)
    started = client.responses.create(input="hi", background=True)
    server.restart()
    client = connect(server)
    until(lambda: client.responses.retrieve(started.id).status == "failed")
    with pytest.raises(openai.BadRequestError, match="not completed"):
        client.responses.create(input="hi", previous_response_id=started.id)
