"""Streams and replies as other servers shape them."""

import asyncio
import json
from contextlib import aclosing, asynccontextmanager
from itertools import groupby

import pytest
from agent_framework import Agent
from agent_framework.exceptions import ChatClientException
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_core.models.clients import create_client
from agent_core.models.failures import explain
from agent_core.models.streams import Piece, joined
from agent_core.settings import Settings


def piece_of(event):
    return Piece(event["to"], event, "text") if event["to"] else None


def runs(events):
    return [(to, "".join(event["text"] for event in run)) for to, run in groupby(events, lambda event: event["to"])]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.fixed_dictionaries({"to": st.integers(0, 2), "text": st.text(max_size=3), "gap": st.booleans()})))
def test_joining_keeps_all_text_in_order(events):
    async def source():
        for event in events:
            if event["gap"]:
                await asyncio.sleep(0)
            yield dict(event)

    async def collect():
        return [event async for event in joined(source(), piece_of)]

    assert runs(asyncio.run(collect())) == runs(events)


async def test_held_text_is_joined_and_arrives_while_the_model_stalls(monkeypatch):
    monkeypatch.setattr("agent_core.models.streams._WAITED_SECONDS", 60)

    async def source():
        for text in "abcd":
            yield {"to": 1, "text": text}
            await asyncio.sleep(0.001 if text == "a" else 0)
        await asyncio.Event().wait()

    async with aclosing(joined(source(), piece_of)) as events:
        assert [(await anext(events))["text"] for _ in range(2)] == ["a", "bcd"]


@asynccontextmanager
async def replaying(setting, *replies):
    """Yield an agent whose model sends these bodies or lists of events, the requests, and its tool's arguments."""
    requests, booked = [], []

    async def reply(request):
        requests.append(await request.json())
        body = replies[len(requests) - 1]
        if isinstance(body, dict):
            return web.json_response(body)
        text = "".join(f"data: {json.dumps(event)}\n\n" for event in body)
        return web.Response(text=text, content_type="text/event-stream")

    def book(room: str) -> str:
        booked.append(room)
        return "Booked."

    async with RawTestServer(reply) as server:
        where = {setting: str(server.make_url(""))}
        async with create_client(Settings(**where, azure_openai_api_key="k", model="m")) as client:
            yield Agent(client, tools=[book], default_options={"store": False}), requests, booked


def chunk(finish=None, **delta):
    return {"id": "c", "created": 1, "model": "m", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def call(index, arguments, first=False):
    function = {"arguments": arguments, "name": "book" if first else None}
    return chunk(tool_calls=[{"index": index, "id": f"call_{index}" if first else None, "function": function}])


async def test_interleaved_calls_keep_their_own_arguments():
    calls = [call(0, "", True), call(1, '{"room"', True), call(0, '{"ro'), call(0, 'om"'), call(0, ': "lo')]
    calls += [call(1, ': "den"}'), call(0, 'ft"}'), chunk("tool_calls")]
    answer = [{"choices": []}, chunk(content="Do"), chunk(content="n"), chunk("stop", content="e.")]
    async with replaying("openai_base_url", calls, answer) as (agent, _, booked):
        response = await agent.run("Hi", stream=True).get_final_response()
    assert (sorted(booked), response.text) == (["den", "loft"], "Done.")


CALL = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "book", "arguments": '{"room": "den"}'}


def item_events(*items):
    for index, item in enumerate(items):
        yield {"type": "response.output_item.added", "output_index": index, "item": item}
        if item is CALL:
            yield {**item, "type": "response.function_call_arguments.done", "output_index": index, "item_id": "fc_1"}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}


@pytest.mark.parametrize(
    ("setting", "events", "code"),
    [
        ("openai_base_url", [call(0, CALL["arguments"], True)], "model_unreachable"),
        ("openai_base_url", [call(0, CALL["arguments"], True), chunk("error")], "model_error"),
        ("azure_openai_endpoint", [*item_events(CALL)], "model_unreachable"),
        ("azure_openai_endpoint", [*item_events(CALL), {"type": "error", "code": "too_many_requests"}], "rate_limited"),
        ("azure_openai_endpoint", [*item_events(CALL), {"type": "response.failed", "response": {}}], "model_error"),
    ],
)
async def test_no_tool_runs_from_an_unfinished_stream(setting, events, code):
    async with replaying(setting, events) as (agent, _, booked):
        with pytest.raises(ChatClientException) as caught:
            await agent.run("Hi", stream=True).get_final_response()
    assert (explain(caught.value).code, booked) == (code, [])


@pytest.mark.parametrize("stream", [False, True])
async def test_foundrys_unencrypted_reasoning_goes_back_whole(stream):
    reasoning = {"type": "reasoning", "id": "rs_1", "response_id": "resp_1", "summary": [], "content": []}

    def reply(*items):
        body = {"id": "resp_1", "created_at": 1, "model": "m", "status": "completed", "output": items}
        return [*item_events(*items), {"type": "response.completed", "response": body}] if stream else body

    async with replaying("azure_openai_endpoint", reply(reasoning, CALL), reply()) as (agent, requests, _):
        run = agent.run("Hi", stream=stream)
        await (run.get_final_response() if stream else run)
    assert requests[1]["input"][1] == reasoning


async def test_a_streamed_refusal_is_said_once():
    at = {"output_index": 0, "content_index": 0, "item_id": "msg_1"}
    events = [
        {"type": "response.refusal.delta", "delta": "I cannot.", **at},
        {"type": "response.refusal.done", "refusal": "I cannot.", **at},
        {"type": "response.completed", "response": {"id": "r", "created_at": 1, "status": "completed", "output": []}},
    ]
    async with replaying("azure_openai_endpoint", events) as (agent, _, _):
        assert "".join([update.text async for update in agent.run("Hi", stream=True)]) == "I cannot."
