"""The MCP door, through the SDK's client."""

import asyncio
import logging
import signal
import sys

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.types import ElicitResult
from pydantic import BaseModel

from agent_core import AgentConfig, Caller
from agent_core.doors.mcp.tools import Tools
from agent_core.testing.script import Answer, Call
from tests.cast import billing
from tests.cast.model import speaker
from tests.cast.packages import cast_environment, install
from tests.doors.clients.mcp_sdk import connected, ignore
from tests.doors.gated import Gated
from tests.doors.servers import KEYS, ServerProcess, headers, until

both_versions = pytest.mark.parametrize("mode", ["auto", "legacy"])
YES = ElicitResult(action="accept", content={"approve": True})


def ann_at(server, **options):
    return connected(server.url, KEYS["ann"], **options)


def person(*replies):
    """Fills in each form with the next reply, and keeps the questions in `asked`."""

    async def fill(context, params):
        fill.asked.append(params.message)
        return replies[len(fill.asked) - 1]

    fill.asked = []
    return fill


@both_versions
async def test_the_assistant_and_each_specialist_are_tools_that_continue_at_any_replica(mode, serve, model):
    async with ann_at(serve(), mode=mode) as here, ann_at(serve(), mode=mode) as there:
        assert [tool.name for tool in (await here.list_tools()).tools] == ["ask", "ask_billing", "ask_helpdesk"]
        steps = []

        async def progress(done, total, message):
            steps.append(message)

        first = await here.call_tool("ask", {"message": "invoice 7?"}, progress_callback=progress)
        conversation = first.structured_content["conversation"]
        assert first.structured_content["specialist"] == "billing"
        assert [part.text for part in first.content] == [
            "billing says: invoice 7: 120 EUR",
            f"conversation: {conversation}",
        ]
        assert steps[-2:] == ["billing is answering", "billing is calling lookup"]
        await there.call_tool("ask_helpdesk", {"message": "that charge?", "conversation": conversation})
    last = model.requests[-1]
    assert (speaker(last), last.messages[0].text) == ("helpdesk", "invoice 7?")


class Line(BaseModel):
    euros: int


class Bill(BaseModel):
    lines: list[Line]


async def test_structured_output_fits_the_schema_of_its_tool(serve, model):
    model.respond = lambda request: '{"lines": [{"euros": 120}]}'
    async with ann_at(serve(AgentConfig(name="sums", description="Adds.", output=Bill))) as client:
        [tool] = (await client.list_tools()).tools
        result = await client.call_tool("ask_sums", {"message": "add up"})
    assert list(tool.output_schema["properties"]["value"]["properties"]) == ["lines"]
    assert result.structured_content["value"] == {"lines": [{"euros": 120}]}


async def test_the_person_decides_by_a_form_and_only_a_yes_runs_the_tool(serve):
    server = serve()
    for reply, outcome in [
        (ElicitResult(action="decline"), "rejected"),
        (ElicitResult(action="accept", content={"approve": False}), "rejected"),
        (ElicitResult(action="cancel"), "Not run yet"),
        (ElicitResult(action="accept", content={}), "Not run yet"),
        (ElicitResult(action="accept", content={"approve": "false"}), "Not run yet"),
        (YES, "refunded 7"),
    ]:
        assert billing.refunds() == []
        async with ann_at(server, elicitation_callback=(fill := person(reply))) as client:
            assert outcome in (await client.call_tool("ask", {"message": "refund 7"})).content[0].text
        assert fill.asked == ['billing asks to run refund with {"invoice": 7}. Do you approve?']
    assert billing.refunds() == ["ann:7"]


async def test_each_of_two_requests_is_decided_by_itself(serve, model):
    calls = [Call("refund", {"invoice": number}) for number in (7, 8)]
    model.respond = lambda request: "Done." if request.messages[-1].role == "tool" else Answer("One moment.", calls)

    async def only_seven(context, params):
        return YES if "7" in params.message else ElicitResult(action="decline")

    async with ann_at(serve(billing.config), elicitation_callback=only_seven) as client:
        result = await client.call_tool("ask_billing", {"message": "refund both"})
    assert (result.structured_content["text"], billing.refunds()) == ("One moment.\n\nDone.", ["ann:7"])


@both_versions
async def test_without_forms_an_approval_waits_and_the_calling_model_cannot_give_it(mode, serve):
    server = serve()
    async with ann_at(server, mode=mode) as client:
        result = await client.call_tool("ask", {"message": "refund 7", "conversation": "c"})
        [waiting] = server.call(server.runtime.conversations.approvals(Caller("ann")))
        assert result.structured_content["pending"][0]["id"] == waiting.id
        assert "web chat, or with `agent-core approvals approve ID --user ann`" in result.content[0].text
        for extra in ({"decisions": {waiting.id: True}}, {"inputResponses": {waiting.id: YES.model_dump()}}):
            assert (await client.call_tool("ask", {"message": "ok", "conversation": "c", **extra})).is_error
        await client.call_tool("ask", {"message": "approve", "conversation": "c"})
    assert billing.refunds() == []


@both_versions
@pytest.mark.parametrize("progress", [None, ignore], ids=["whole", "streamed"])
async def test_a_client_that_leaves_stops_its_turn_and_frees_the_conversation(mode, progress, serve):
    gated = Gated()
    server = serve(gated.config)
    async with ann_at(server, mode=mode) as client:
        arguments = {"message": "invoice 7?", "conversation": "c"}
        call = asyncio.create_task(client.call_tool("ask_billing", arguments, progress_callback=progress))
        await asyncio.to_thread(until, lambda: gated.entered)
        call.cancel()
    await asyncio.to_thread(until, lambda: gated.left)
    async with ann_at(server, mode=mode) as client:
        result = await client.call_tool("ask_billing", {"message": "hello", "conversation": "c"})
    assert result.content[0].text == "billing here"


async def test_an_approved_tool_finishes_after_its_client_has_left(serve):
    gated = Gated(approval_mode="always_require")
    server = serve(gated.config)
    async with ann_at(server, elicitation_callback=person(YES)) as client:
        call = asyncio.create_task(client.call_tool("ask_billing", {"message": "invoice 7?", "conversation": "c"}))
        await asyncio.to_thread(until, lambda: gated.entered)
        call.cancel()
    async with ann_at(server) as client:
        gated.open = True
        await client.call_tool("ask_billing", {"message": "hello", "conversation": "c"})
    [approval] = server.call(server.runtime.conversations.approvals(Caller("ann"), closed_too=True))
    assert approval.outcome == "succeeded"


@both_versions
async def test_failures_name_their_cause_and_neither_quote_nor_log_content(mode, serve, monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    server = serve()
    async with ann_at(server, mode=mode) as client:
        with pytest.raises(MCPError, match="Did you mean 'ask_billing'"):
            await client.call_tool("ask_biling", {"message": "zq4711"})
        for arguments, cause in [({"message": ["zq4711"]}, "message"), ({"message": "a", "images": ["zq4711"]}, "URL")]:
            [text] = (await client.call_tool("ask", arguments)).content
            assert (cause in text.text, "zq4711" in text.text) == (True, False)
        monkeypatch.setattr(Tools, "turn", lambda *given: int(given[-1]["message"]))
        [text] = (await client.call_tool("ask", {"message": "zq4711"})).content
        assert text.text.startswith("internal_error")
    assert "zq4711" not in text.text + caplog.text
    assert httpx2.post(f"{server.url}/mcp", json={}).status_code == 401


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM.")
def test_a_call_that_is_running_when_the_server_is_told_to_stop_is_answered(tmp_path, model):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    call["params"] = {"name": "ask_billing", "arguments": {"message": "hello"}, "_meta": {"progressToken": 1}}
    with ServerProcess(tmp_path, model) as server:
        model.respond = lambda request: server.process.send_signal(signal.SIGTERM) or Answer("Still here.", delay=1)
        accept = {"accept": "application/json, text/event-stream"}
        assert "Still here." in httpx2.post(f"{server.url}/mcp", json=call, headers=headers() | accept, timeout=60).text


NOISY = """
import os
from tests.cast import billing

print("noise on import")

def lookup(invoice: int) -> str:
    \"""Look up an invoice.\"""
    print("noise in a tool")
    os.write(1, b"noise on the descriptor\\n")
    return "found"

config = billing.config.model_copy(update={"tools": [lookup, billing.refund]})
"""


@both_versions
async def test_stdio_serves_one_user_with_forms_and_keeps_prints_off_the_protocol(mode, tmp_path, model):
    variables, faults = {**cast_environment(tmp_path, model), "AGENTCORE_AGENTS": "noisy"}, []
    install(tmp_path / "site", "noisy", files={"noisy.py": NOISY})

    async def watch(message):
        faults.extend([message] if isinstance(message, Exception) else [])

    arguments = ["-m", "agent_core", "mcp", "--project", str(tmp_path), "--user", "ann"]
    command = StdioServerParameters(command=sys.executable, args=arguments, env=variables, cwd=tmp_path.parent)
    with (tmp_path / "stderr").open("w") as stderr:
        options = {"mode": mode, "elicitation_callback": person(YES), "message_handler": watch}
        async with Client(stdio_client(command, stderr), **options) as client:
            said = [await client.call_tool("ask_billing", {"message": text}) for text in ("invoice 7?", "refund 7")]
    assert [result.content[0].text for result in said] == ["billing says: found", "billing says: refunded 7"]
    assert (billing.refunds(), faults) == (["ann:7"], [])
    assert (tmp_path / "stderr").read_text().count("noise") == 3
