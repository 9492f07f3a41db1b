"""CPU of the commands and doors that read or take a lot, at one size and at ten times it.

uv run python -m benchmarks.scale
"""

import asyncio
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx2
import psutil

from agent_core import AgentRegistry, Caller, Runtime, Settings, Turn
from agent_core.testing.server import ModelServer
from tests.cast import billing, helpdesk
from tests.cast.model import play
from tests.cast.packages import cast_environment
from tests.doors.servers import ServerProcess, headers


async def fill(folder, model, size):
    """Store `size` conversations of one turn, and one of `size` turns."""
    settings = Settings(project=folder, openai_base_url=f"{model.url}/v1", model="test")
    async with Runtime(settings, registry=AgentRegistry([billing.config, helpdesk.config])) as runtime:
        for conversation in [*map(str, range(size)), *["long"] * size]:
            turn = Turn(caller=Caller("ann"), conversation=conversation, text="my vpn", agent="helpdesk", stream=False)
            async for _ in runtime.run(turn):
                model.requests.clear()


def commands(folder, model):
    for words in (
        "conversations list",
        "conversations show long",
        "conversations export long",
        "approvals list",
        "chat --conversation long -m thanks",
    ):
        before = sum(os.times()[2:4])
        command = [sys.executable, "-m", "agent_core", *words.split(), "--user", "ann"]
        subprocess.run(command, cwd=folder, env=cast_environment(folder, model), check=True, capture_output=True)
        yield words, (sum(os.times()[2:4]) - before) * 1000


def doors(folder, model, size):
    text = ("my vpn is down again " * 5 * size)[: 100 * size]
    message = {"messageId": "m", "role": "user", "parts": [{"kind": "text", "text": text}]}
    call = {"jsonrpc": "2.0", "id": 1}
    requests = {
        "/api/conversations": lambda _: None,
        "/api/conversations/long": lambda _: None,
        "/api/turns": lambda _: {"text": text},
        "/v1/responses": lambda _: {"input": text},
        "/v1/chat/completions": lambda _: {"messages": [{"role": "user", "content": text}]},
        "/a2a": lambda n: call | {"method": "message/send", "params": {"message": message | {"messageId": str(n)}}},
        "/mcp": lambda _: call | {"method": "tools/call", "params": {"name": "ask", "arguments": {"message": text}}},
    }
    accept = {"accept": "application/json, text/event-stream"}
    with ServerProcess(folder, model) as server, httpx2.Client(headers=headers() | accept, timeout=60) as http:
        process = psutil.Process(server.process.pid)
        for path, body in requests.items():
            for number in range(11):
                if number == 1:
                    before = sum(process.cpu_times()[:2])
                reply = http.request("POST" if body(number) else "GET", server.url + path, json=body(number))
                assert reply.is_success and "helpdesk" in reply.text, reply.text[:300]
            yield path, (sum(process.cpu_times()[:2]) - before) * 100


figures = {}
for size in (99, 990):
    with tempfile.TemporaryDirectory() as name, ModelServer(play) as model:
        asyncio.run(fill(Path(name), model, size))
        for what, milliseconds in (*commands(Path(name), model), *doors(Path(name), model, size)):
            figures.setdefault(what, []).append(milliseconds)
for what, (small, large) in figures.items():
    print(f"{what:36} {small:6.0f} {large:6.0f} ms")
