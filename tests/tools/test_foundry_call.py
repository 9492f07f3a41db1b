import asyncio

import pytest

from agent_core import AgentConfig, McpServer
from agent_core.remote.access import FOUNDRY_CALL_HEADER, foundry_call
from tests.cast.driver import send


@pytest.mark.parametrize("in_project", [True, False])
async def test_each_call_id_goes_with_its_own_tool_call_and_only_to_the_project(start, places, monkeypatch, in_project):
    monkeypatch.setattr("agent_core.remote.link.FIRST_WAIT", 60)
    project = places.url.rpartition("/")[0] + ("" if in_project else "/api/projects/p")
    rooms = AgentConfig(name="rooms", description="Rooms.", tools=[McpServer(name="places", url=places.url)])
    runtime = await start(rooms, provider="openai", foundry_project_endpoint=project)

    async def ask(call):
        foundry_call.set(call)
        return (await send(runtime, "whoami", agent="rooms", conversation=call)).text

    assert await asyncio.gather(ask("one"), ask("two")) == ["ann", "ann"]
    passed = [headers[FOUNDRY_CALL_HEADER] for _, headers in places.requests if FOUNDRY_CALL_HEADER in headers]
    assert sorted(passed) == (["one", "two"] if in_project else [])
