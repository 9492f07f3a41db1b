"""A2A's tasks, messages and approvals, through the SDK's client."""

import asyncio
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from a2a.types import CancelTaskRequest, GetTaskRequest, ListTasksRequest, Part, SubscribeToTaskRequest, TaskState
from a2a.utils import errors
from google.protobuf.json_format import MessageToDict
from msgspec.structs import replace
from pydantic import BaseModel

from agent_core import AgentConfig, Caller
from agent_core.doors.a2a.tasks import Tasks
from agent_core.testing.script import Answer, Call
from tests.cast import billing
from tests.cast.model import play, said
from tests.doors.clients.a2a_sdk import A2a, OldA2a, data_part, fold, status_data, text_of
from tests.doors.gated import Gated
from tests.doors.servers import KEYS, until
from tests.programs import missing

ANN = Caller("ann")
both_versions = pytest.mark.parametrize("version", [A2a, OldA2a], ids=["1.0", "0.3"])


def client_of(server, user="ann", context="c1", version=A2a):
    return version(server.url, KEYS[user], context)


def state(task):
    return TaskState.Name(task.status.state).removeprefix("TASK_STATE_").lower()


async def get(client, id, **more):
    return await (await client.client()).get_task(GetTaskRequest(id=id, **more))


async def cancel(client, id):
    return await (await client.client()).cancel_task(CancelTaskRequest(id=id))


async def listed(client, **filters):
    return await (await client.client()).list_tasks(ListTasksRequest(**filters))


async def subscribe(client, id):
    return (await client.client(stream=True)).subscribe(SubscribeToTaskRequest(id=id))


@both_versions
async def test_a_task_is_read_at_another_replica_and_goes_with_its_conversation(version, serve):
    first, second = serve(), serve()
    async with client_of(first, version=version) as here, client_of(second, version=version) as there:
        task = await here.send("invoice 7?", stream=True)
        stored = await get(there, task.id)
        assert (state(stored), text_of(stored)) == ("completed", "billing says: invoice 7: 120 EUR")
        assert [message.parts[0].text for message in stored.history] == ["invoice 7?"]
        with pytest.raises(errors.TaskNotCancelableError):
            await cancel(there, task.id)
        first.call(first.runtime.conversations.delete(ANN, "c1"))
        with pytest.raises(errors.TaskNotFoundError):
            await get(there, task.id)


async def test_a_streamed_answer_comes_in_pieces_with_no_write_for_each(serve, model, monkeypatch):
    writes, write = [], Tasks.write
    monkeypatch.setattr(Tasks, "write", lambda *given: writes.append(given[1].state) or write(*given))
    model.respond, model.pace = lambda request: "word " * 40 + "end", 0.002
    async with client_of(serve(billing.config)) as client:
        events = await client.events("hello", stream=True)
    updates = [event.artifact_update for event in events[1:-1]]
    assert text_of(fold(events)) == "word " * 40 + "end"
    assert [update.last_chunk for update in updates] == [False] * (len(updates) - 1) + [True]
    assert len(writes) < len(updates)
    assert writes[-1] == "completed"


async def test_a_message_sent_again_is_answered_without_the_model(serve, model):
    async with client_of(serve(), context="") as client:
        first = await client.send("invoice 7?", id="m1")
        model.requests.clear()
        again = await client.send("invoice 7?", id="m1", stream=True)
        assert (again.context_id, text_of(again), model.requests) == (first.context_id, text_of(first), [])
        assert state(await client.send("invoice 8?", id="m1")) == "failed"
        assert text_of(await get(client, first.id)) == text_of(first)


async def test_another_caller_can_do_nothing_with_my_task(serve):
    server = serve()
    async with client_of(server) as ann, client_of(server, "bob") as bob:
        task = await ann.send("refund 7")
        follow = anext(await subscribe(bob, task.id))
        for attempt in (get(bob, task.id), cancel(bob, task.id), bob.send("approve", task=task.id), follow):
            with pytest.raises(errors.TaskNotFoundError):
                await attempt
        [approval] = status_data(task)["approvals"]
        stolen = await bob.send(data_part({"decisions": {approval["id"]: True}}))
        assert status_data(stolen)["error"]["code"] == "not_found"
        assert [found.id for found in (await listed(bob, context_id="c1")).tasks] == [stolen.id]
        assert (state(await get(ann, task.id)), billing.refunds()) == ("input_required", [])


async def test_tasks_are_listed_latest_first_in_pages_and_by_filter(serve):
    server = serve()
    async with client_of(server) as client, client_of(server, context="c2") as other:
        ids = [(await client.send(f"invoice {n}?")).id for n in range(3)] + [(await other.send("refund 7")).id]
        first = await listed(client, page_size=3)
        rest = await listed(client, page_size=3, page_token=first.next_page_token, include_artifacts=True)
        assert [task.id for task in [*first.tasks, *rest.tasks]] == ids[::-1]
        assert (first.total_size, rest.next_page_token) == (4, "")
        assert [bool(task.artifacts) for task in [*first.tasks, *rest.tasks]] == [False, False, False, True]
        assert (await listed(client, context_id="c1")).total_size == 3
        assert [task.id for task in (await listed(client, status="TASK_STATE_INPUT_REQUIRED")).tasks] == ids[3:]
        assert (await listed(client, status_timestamp_after=first.tasks[1].status.timestamp)).total_size == 2


async def test_only_an_explicit_reply_to_the_task_decides_an_approval(serve):
    async with client_of(serve()) as client:
        for reply, to_task in [("yes", True), ("approve it", True), ("do not approve", True), ("approve", False)]:
            task = await client.send("refund 7")
            assert text_of(await client.send(reply, task=task.id if to_task else "")) == "billing here"
            assert state(await get(client, task.id)) == ("completed" if to_task else "canceled")
        task = await client.send("refund 7")
        [approval] = status_data(task)["approvals"]
        assert (approval["tool"], approval["arguments"]) == ("refund", {"invoice": 7})
        assert 'refund with {"invoice": 7}' in task.status.message.parts[0].text
        yes = data_part({"decisions": {approval["id"]: True}})
        unclear = [[data_part({"decisions": d})] for d in ({approval["id"]: "false"}, {"other": True}, {})]
        for parts in [*unclear, [yes, "reject"], [yes, yes]]:
            with pytest.raises(errors.InvalidParamsError):
                await client.send(*parts, task=task.id)
        assert "rejected" in text_of(await client.send("reject", task=task.id))
        assert billing.refunds() == []
        task = await client.send("refund 8")
        assert text_of(await client.send(" Approve\n", task=task.id)) == "billing says: refunded 8"
        assert billing.refunds() == ["ann:8"]
        assert [len((await get(client, task.id, history_length=n)).history) for n in (0, 1, 5)] == [0, 1, 2]


async def test_an_approval_sent_again_does_not_approve_the_next_request(serve, model):
    async with client_of(serve(billing.config)) as client:
        task = await client.send("refund 7")
        model.respond = lambda request: Answer(calls=[Call("refund", {"invoice": 8})])
        for _ in range(2):
            task = await client.send("approve", task=task.id, id="once")
            assert status_data(task)["approvals"][0]["arguments"] == {"invoice": 8}
        assert billing.refunds() == ["ann:7"]


async def test_cancelling_a_waiting_task_withdraws_its_approval(serve):
    server = serve()
    async with client_of(server) as client:
        task = await client.send("refund 7")
        assert state(await cancel(client, task.id)) == "canceled"
        assert server.call(server.runtime.conversations.approvals(ANN)) == []
        late = await client.send(data_part({"decisions": {status_data(task)["approvals"][0]["id"]: True}}))
        assert (status_data(late)["error"]["code"], billing.refunds()) == ("approval_closed", [])
        assert text_of(await client.send("invoice 7?")) == "billing says: invoice 7: 120 EUR"


async def test_a_subscriber_to_a_waiting_task_sees_it_through(serve):
    async with client_of(serve()) as client:
        task = await client.send("refund 7")
        events = await subscribe(client, task.id)
        first = await anext(events)
        await client.send("approve", task=task.id)
        followed = fold([first, *[event async for event in events]])
        assert (state(followed), text_of(followed)) == ("completed", "billing says: refunded 7")


@pytest.mark.parametrize("elsewhere", [False, True], ids=["here", "at-a-replica"])
async def test_a_working_task_is_cancelled_and_frees_its_conversation(elsewhere, serve):
    gated = Gated()
    server = serve(gated.config, queue_seconds=1, lease_seconds=1.5)
    async with client_of(server) as client, client_of(serve(gated.config) if elsewhere else server) as other:
        task = await client.send("invoice 7?", return_immediately=True)
        until(lambda: gated.entered)
        assert state(await get(other, task.id)) == "working"
        assert state(await cancel(other, task.id)) == "canceled"
        assert gated.left
        assert text_of(await client.send("hello")) == "billing here"


@pytest.mark.parametrize("elsewhere", [False, True], ids=["here", "at-a-replica"])
async def test_a_dropped_stream_is_taken_up_by_subscribing(elsewhere, serve):
    gated = Gated()
    server = serve(gated.config)
    async with client_of(server) as client:
        call = {"message": MessageToDict(client.request("invoice 7?").message)}
        call = {"jsonrpc": "2.0", "id": 1, "method": "SendStreamingMessage", "params": call}
        async with client.http.stream("POST", f"{server.url}/a2a", json=call, headers={"a2a-version": "1.0"}) as sse:
            id = json.loads((await anext(sse.aiter_bytes())).removeprefix(b"data: "))["result"]["task"]["id"]
    async with client_of(serve(gated.config) if elsewhere else server) as client:
        events = await subscribe(client, id)
        first, gated.open = await anext(events), True
        task = fold([first, *[event async for event in events]])
    assert (state(first.task), state(task), text_of(task)) == ("working", "completed", "billing says: found")


async def test_a_client_that_stops_waiting_for_a_new_task_cancels_it(serve):
    gated = Gated()
    async with client_of(serve(gated.config)) as client:
        waiting = asyncio.create_task(client.send("invoice 7?"))
        await asyncio.to_thread(until, lambda: gated.entered)
        waiting.cancel()
        await asyncio.to_thread(until, lambda: gated.left)
        assert text_of(await client.send("hello")) == "billing here"


async def test_a_task_whose_process_died_reads_as_failed(serve):
    server = serve()
    tasks = Tasks(server.runtime, ANN, "")
    left = replace(tasks.new("c1"), alive_until=time.time() - 1)
    server.call(tasks.write(left, None))
    async with client_of(server) as client:
        assert status_data(await get(client, left.id))["error"]["code"] == "unavailable"
        assert (await listed(client, status="TASK_STATE_WORKING")).total_size == 0


class Total(BaseModel):
    euros: int


@both_versions
@pytest.mark.parametrize("stream", [False, True])
async def test_structured_output_is_a_data_part(version, stream, serve, model):
    model.respond = lambda request: '{"euros": 120}'
    async with client_of(serve(AgentConfig(name="sums", description="Adds.", output=Total)), version=version) as client:
        [artifact] = (await client.send("add up", stream=stream)).artifacts
    assert [json.loads(artifact.parts[0].text), MessageToDict(artifact.parts[1].data)] == [{"euros": 120}] * 2


async def test_data_and_text_files_reach_the_model_and_other_files_are_refused(serve, model):
    model.respond = lambda request: "seen"
    async with client_of(serve(billing.config)) as client:
        await client.send("see", data_part({"paid": True}), Part(raw=b"a,b", filename="rows.csv"))
        assert said(model.requests[-1]) == 'see\n\n{"paid":true}\n\nrows.csv:\na,b'
        await client.send("see", Part(raw=b"%PDF", filename="bill.pdf"))
        assert "data:application/pdf;base64,JVBERg==" in str(model.requests[-1].body)
        with pytest.raises(errors.ContentTypeNotSupportedError):
            await client.send("see", Part(raw=b"PK", media_type="application/zip"))


def test_the_javascript_client_holds_a_streamed_conversation(serve, model):
    modules = Path(__file__).parents[2] / ".tools/a2a-js/node_modules"
    if not (shutil.which("node") and modules.is_dir()):
        missing("It needs node, and .ci/install/a2a-js.sh to have run.")
    model.respond, model.pace = play, 0.002
    script, texts = Path(__file__).with_name("a2a_conversation.cjs"), ["invoice 7?", "refund 7", "approve"]
    command = ["node", script, serve().url, KEYS["ann"], *texts]
    ran = subprocess.run(command, env={**os.environ, "NODE_PATH": str(modules)}, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    replies = [json.loads(line) for line in ran.stdout.splitlines()]
    assert [(reply["text"], reply["state"]) for reply in replies] == [
        ("billing says: invoice 7: 120 EUR", "TASK_STATE_COMPLETED"),
        ("", "TASK_STATE_INPUT_REQUIRED"),
        ("billing says: refunded 7", "TASK_STATE_COMPLETED"),
    ]
    assert replies[0]["updates"] > 1
    assert [item.text for item in model.requests[-1].messages if item.role == "user"] == texts[:2]
