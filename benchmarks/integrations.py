"""CPU for one stored turn that uses an MCP tool or a remote agent, beside the same turn with neither.

The model, the MCP server and the A2A agent run in another process, and are not counted.
"""

import asyncio
import multiprocessing
import statistics
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

from agent_core import AgentConfig, AgentRegistry, Caller, McpServer, RemoteAgent, Runtime, Settings, Turn
from agent_core.events import Done, ToolReturned
from agent_core.testing.script import Answer, Call
from agent_core.testing.server import ModelServer

WORDS = ["word "] * 20
TURNS = 40


async def geocode(place: str) -> str:
    """Find a place."""
    return "41.9 12.5"


def respond(request):
    calls = [Call("geocode", {"place": "Rome"}), Call("weather", {"message": "Rome?"})]
    calls = [call for call in calls if call.name in request.tools and request.messages[-1].role == "user"]
    return Answer(calls=calls) if calls else "".join(WORDS)


def mcp_app(url, tools):
    from mcp.server.mcpserver import MCPServer

    server = MCPServer("places", log_level="ERROR")
    for name in ["geocode", *(f"other_{number}" for number in range(tools - 1))]:
        server.add_tool(geocode, name=name)
    return server.streamable_http_app()


def a2a_app(url):
    from a2a import types
    from a2a.server.agent_execution import AgentExecutor
    from a2a.server.request_handlers import DefaultRequestHandler
    from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
    from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
    from starlette.applications import Starlette

    class Weather(AgentExecutor):
        async def execute(self, context, queue):
            await queue.enqueue_event(
                types.Task(id=context.task_id, context_id=context.context_id, status={"state": "TASK_STATE_WORKING"})
            )
            task = TaskUpdater(queue, context.task_id, context.context_id)
            for number, word in enumerate(WORDS):
                await task.add_artifact([types.Part(text=word)], "answer", append=number > 0)
            await task.complete()

        async def cancel(self, context, queue):
            pass

    interface = types.AgentInterface(url=f"{url}/a2a", protocol_binding="JSONRPC", protocol_version="1.0")
    card = types.AgentCard(name="Weather", supported_interfaces=[interface], capabilities={"streaming": True})
    handler = DefaultRequestHandler(Weather(), InMemoryTaskStore(), card)
    return Starlette(routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/a2a")])


def serve(pipe):
    import socket
    import threading

    import uvicorn

    def host(make, *arguments):
        listener = socket.create_server(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = uvicorn.Server(uvicorn.Config(make(url, *arguments), log_level="error"))
        threading.Thread(target=server.run, args=[[listener]], daemon=True).start()
        return url

    with ModelServer(respond) as model:
        pipe.send([model.url, host(mcp_app, 1), host(mcp_app, 100), host(a2a_app)])
        pipe.recv()


async def cost(runtime, conversation, calls):
    turn = Turn(caller=Caller("ann"), text="Rome?", conversation=conversation, agent="guide")
    start = time.process_time()
    events = [event async for event in runtime.run(turn)]
    spent = time.process_time() - start
    results = [event.result for event in events if isinstance(event, ToolReturned)]
    assert isinstance(events[-1], Done) and events[-1].text.split() == ["word"] * 20, events[-1]
    assert len(results) == calls and not any("Error" in result for result in results), results
    return spent * 1000


async def compare(model, small, large, agent):
    cases = {
        "no tool": ({}, 0),
        "local tool": ({"tools": [geocode]}, 0),
        "MCP tool, 1 offered": ({"tools": [McpServer(name="places", url=f"{small}/mcp")]}, 0),
        "MCP tool, 100 offered": ({"tools": [McpServer(name="places", url=f"{large}/mcp")]}, 0),
        "remote agent as a tool": ({"tools": [RemoteAgent(name="weather", url=agent)]}, 0),
        "remote specialist": ({"remote": agent}, 0),
        "remote specialist, after 200 turns": ({"remote": agent}, 200),
    }
    async with AsyncExitStack() as stack:
        runtimes, costs = {}, {name: [] for name in cases}
        for name, (fields, earlier) in cases.items():
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            settings = Settings(project=folder, model="m", openai_base_url=f"{model}/v1")
            registry = AgentRegistry([AgentConfig(name="guide", description="Trips.", **fields)])
            runtimes[name] = await stack.enter_async_context(Runtime(settings, registry=registry))
            for _ in range(earlier):
                await cost(runtimes[name], "long", 0)
        # The cases take turns, so that other load on the machine falls on all alike.
        for number in range(TURNS):
            for name, (fields, earlier) in cases.items():
                costs[name].append(await cost(runtimes[name], "long" if earlier else f"c{number}", "tools" in fields))
    for name in cases:
        print(f"{name:36} {statistics.median(costs[name]):5.1f} ms")


if __name__ == "__main__":
    here, there = multiprocessing.Pipe()
    servers = multiprocessing.Process(target=serve, args=[there])
    servers.start()
    try:
        asyncio.run(compare(*here.recv()))
    finally:
        here.send("stop")
        servers.join()
