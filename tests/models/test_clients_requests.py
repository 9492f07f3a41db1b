"""What whole turns send to a model's service, and how they meet its ways of failing."""

import re

import pytest
from agent_framework import Content

from agent_core import AgentConfig
from agent_core.records import Attachment
from agent_core.testing.script import Answer, Call, Fail
from tests.cast import billing
from tests.cast.driver import decide, send
from tests.cast.model import everything, play

either_api = pytest.mark.parametrize("api", ["chat", "responses"])


def desk(*tools):
    return AgentConfig(name="desk", description="Helps.", instructions="You are desk.", tools=list(tools))


@either_api
async def test_a_pdf_with_no_name_is_given_one(start, model, api):
    runtime, model.respond = await start(desk(), api=api), lambda request: "Seen."
    file = Attachment(uri="data:application/pdf;base64,JVBERi0=", media_type="application/pdf")
    assert (await send(runtime, "Read this", attachments=[file], agent="desk")).text == "Seen."
    assert file.uri in everything(model.requests[0])


@pytest.mark.parametrize(("api", "sent"), [("responses", "'file_url': 'https://"), ("chat", "cannot be shown")])
async def test_a_pdf_at_a_url_is_not_sent_as_its_data(start, model, api, sent):
    runtime, model.respond = await start(desk(), api=api), lambda request: "Seen."
    file = Attachment(uri="https://files.example/a.pdf", media_type="application/pdf", name="a.pdf")
    assert (await send(runtime, "Read this", attachments=[file], agent="desk")).text == "Seen."
    assert sent in everything(model.requests[0])


@either_api
@pytest.mark.parametrize(
    ("kind", "data", "sent"),
    [
        ("text/csv", "\ufeffcafé,12".encode(), "(text/csv)]\\ncafé,12"),
        ("application/json", b'{"seats": 12}', '{"seats": 12}'),
        ("text/plain", b"\xff\xfe", "cannot be shown"),
        ("image/svg+xml", b"<svg/>", "cannot be shown"),
        ("audio/wav", b"RIFF", "cannot be shown"),
        ("application/zip", b"PK", "(application/zip): it cannot be shown"),
    ],
)
async def test_a_tools_file_is_read_out_or_named_in_this_turn_and_the_next(start, model, api, kind, data, sent):
    def export():
        """Export the rooms."""
        return [Content.from_data(data, kind)]

    replies = iter([Answer(calls=[Call("export")]), "Seen.", "Still here."])
    runtime, model.respond = await start(desk(export), api=api), lambda request: next(replies)
    assert [(await send(runtime, text, agent="desk")).text for text in ("Export", "More")] == ["Seen.", "Still here."]
    assert [sent in everything(request) for request in model.requests] == [False, True, True]


@either_api
@pytest.mark.parametrize(("refusals", "last"), [(2, "Done"), (3, "Error")])
async def test_a_rate_limit_inside_a_stream_is_retried_like_any_other(start, model, api, refusals, last):
    replies = iter([*[Fail(200, "rate_limit_exceeded")] * refusals, "At last."])
    runtime, model.respond = await start(desk(), api=api), lambda request: next(replies)
    result = await send(runtime, "Hello", agent="desk", stream=True)
    assert (type(result.events[-1]).__name__, len(model.requests)) == (last, 3)
    assert last == "Done" or result.code == "rate_limited"


@pytest.mark.parametrize("reply", [Fail(200, "rate_limit_exceeded", retry_after=3600), Fail(200, "content_filter")])
async def test_a_failure_that_will_not_pass_soon_is_reported_at_once(start, model, reply):
    runtime, model.respond = await start(desk(), api="responses"), lambda request: reply
    result = await send(runtime, "Hello", agent="desk", stream=True)
    assert (result.code in ("rate_limited", "content_filtered"), len(model.requests)) == (True, 1)


@either_api
@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("calls", [[], [Call("purge", '{"older_than": 3')]], ids=["reasoning alone", "half a call"])
async def test_running_out_of_output_runs_no_tool_and_names_the_limit(start, model, api, stream, calls):
    purged = []

    def purge(older_than: int = 0):
        """Delete old files."""
        purged.append(older_than)

    runtime = await start(desk(purge), api=api)
    model.respond = lambda request: Answer(calls=calls, reasoning=True, finish="length")
    result = await send(runtime, "Purge", agent="desk", stream=stream)
    assert (purged, "max_output_tokens" in result.message) == ([], True)


@pytest.mark.parametrize("stream", [False, True])
async def test_words_before_a_call_are_replayed_before_it(start, model, stream):
    first = Answer("Let me look.", calls=[Call("lookup", {"invoice": n}) for n in (1, 2)], reasoning=True)
    replies = iter([first, "Found."])
    runtime, model.respond = await start(api="responses"), lambda request: next(replies)
    await send(runtime, "Look", agent="billing", stream=stream)
    kinds = [item["type"] for item in model.requests[1].body["input"]]
    assert kinds == ["message", "reasoning", "message", *["function_call"] * 2, *["function_call_output"] * 2]


async def test_an_approval_is_answered_by_a_deployment_that_cannot_read_the_reasoning(start, model):
    def respond(request):
        reasons = any(item["type"] == "reasoning" for item in request.body["input"])
        return Fail(400, "invalid_encrypted_content") if reasons else play(request, reasoning=True)

    runtime, model.respond = await start(api="responses"), respond
    asked = await send(runtime, "refund 7", agent="billing")
    assert (await decide(runtime, asked.pending[0])).text == "billing says: refunded 7"
    assert (billing.refunds(), len(model.requests)) == (["ann:7"], 3)


@either_api
async def test_history_that_was_converted_earlier_is_sent_unchanged(start, model, api, monkeypatch):
    async def converse(conversation):
        runtime = await start(api=api)
        model.requests.clear()
        file = Attachment(uri="data:text/csv;base64,YSxi", media_type="text/csv")
        await send(runtime, "invoice 7", conversation=conversation, attachments=[file])
        for text in ("my vpn", "invoice 8", "and invoice 9"):
            await send(runtime, text, conversation=conversation)
        # The model's own ids for its calls are random.
        return [re.sub(r"(call|fc|msg)_[0-9a-zA-Z]+'", "", everything(request)) for request in model.requests]

    remembered = await converse("first")
    monkeypatch.setattr("agent_core.scope.transcript.mark_final", lambda message: None)
    assert remembered == await converse("second")
    assert "a,b" in remembered[-1]
