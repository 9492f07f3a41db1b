"""CPU and memory of the commands, and CPU of the doors, at one size and at ten times it.

    uv run python -m benchmarks.scale

It needs Linux or macOS. Documents and evaluation cases have benchmarks of their own.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx2
import psutil

from agent_core import AgentRegistry, Caller, Memory, Runtime, Settings, Turn
from agent_core.testing.server import ModelServer
from benchmarks.commands import install, measure
from tests.cast import billing, helpdesk
from tests.cast.model import play
from tests.cast.packages import cast_environment
from tests.doors.servers import ServerProcess, headers

CALL = {"jsonrpc": "2.0", "id": 1}
# A child's peak memory starts at its parent's, so a small process stands in between.
_MEASURE = "import sys; from benchmarks.commands import measure; print(*measure(sys.argv[1:], None, None))"


async def fill(folder, model, size):
    """Store `size` conversations of one turn, one of `size` turns, and a memory of 100 kB for `size` users."""
    settings = Settings(project=folder, openai_base_url=f"{model.url}/v1", model="test")
    async with Runtime(settings, registry=AgentRegistry([billing.config, helpdesk.config])) as runtime:
        for conversation in [*map(str, range(size)), *["long"] * size]:
            turn = Turn(caller=Caller("ann"), conversation=conversation, text="my vpn", agent="helpdesk", stream=False)
            async for _ in runtime.run(turn):
                model.requests.clear()
        for user in range(size):
            await Memory(runtime.store, str(user), "helpdesk").set("notes", "a" * 100_000)


def commands(folder, environment, *lines):
    for line in lines:
        output = subprocess.check_output([sys.executable, "-c", _MEASURE, *line.split()], cwd=folder, env=environment)
        seconds, megabytes = map(float, output.split())
        yield line, f"{seconds * 1000:5.0f} ms {megabytes:4.0f} MB"


def doors(folder, model, requests, expected, **variables):
    """`requests` maps a path to a function from a number to the body, which is None for a GET."""
    accept = {"accept": "application/json, text/event-stream"}
    with (
        ServerProcess(folder, model, **variables) as server,
        httpx2.Client(headers=headers() | accept, timeout=60) as http,
    ):
        process = psutil.Process(server.process.pid)
        yield (
            "serve, until ready",
            f"{sum(process.cpu_times()[:2]) * 1000:5.0f} ms {process.memory_info().rss >> 20:4} MB",
        )
        for path, body in requests.items():
            for number in range(21):
                if number == 1:
                    before = sum(process.cpu_times()[:2])
                reply = http.request("POST" if body(number) else "GET", server.url + path, json=body(number))
                assert reply.is_success and expected in reply.text, (path, reply.text[:300])
            yield path, f"{(sum(process.cpu_times()[:2]) - before) * 50:5.0f} ms"


def turns(text):
    message = {"messageId": "m", "role": "user", "parts": [{"kind": "text", "text": text}]}
    return {
        "/api/turns": lambda _: {"text": text},
        "/v1/responses": lambda _: {"input": text},
        "/v1/chat/completions": lambda _: {"messages": [{"role": "user", "content": text}]},
        "/a2a": lambda n: CALL | {"method": "message/send", "params": {"message": message | {"messageId": str(n)}}},
        "/mcp": lambda _: CALL | {"method": "tools/call", "params": {"name": "ask", "arguments": {"message": text}}},
    }


def conversations(folder, model, size):
    asyncio.run(fill(folder, model, size))
    environment = cast_environment(folder, model)
    reads = dict.fromkeys(["/api/conversations", "/api/conversations/long"], lambda _: None)
    yield from doors(folder, model, reads | turns(("my vpn is down again " * 5 * size)[: 100 * size]), "helpdesk")
    export = [sys.executable, "-m", "agent_core", "conversations", "export", "long", "--user", "ann"]
    (folder / "long.json").write_bytes(subprocess.check_output(export, cwd=folder, env=environment))
    yield from commands(
        folder,
        environment,
        "approvals list --user ann",
        "chat --conversation long -m thanks --user ann",
        *(f"conversations {words} --user ann" for words in ("list", "show long", "export long")),
        "conversations import long.json --user bob",
        "conversations migrate --to copy.db",
        "conversations delete long --user bob",
        "conversations erase --user ann",
    )
    yield from commands(
        folder, environment | {"AGENTCORE_RETENTION_DAYS": "1e-9", "AGENTCORE_STORE": "copy.db"}, "conversations sweep"
    )


def specialists(folder, model, size):
    model.respond = lambda request: "Ask the office."
    environment = cast_environment(folder, model)
    chosen = {"AGENTCORE_AGENTS": ",".join(install(folder / "site", number, 20) for number in range(size))}
    # The first start embeds the examples.
    measure(["route", "hello"], folder, environment | chosen)
    yield from commands(folder, environment | chosen, "list", "route badge", "chat -m badge", "validate", "doctor")
    lists = dict.fromkeys(["/api/assistant", "/v1/models", "/.well-known/agent-card.json"], lambda _: None)
    yield from doors(folder, model, lists | turns("please renew the office badge"), "office", **chosen)


def main():
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for work, size in ((conversations, 99), (specialists, 30)):
        figures = {}
        for times in (1, 10):
            with tempfile.TemporaryDirectory() as name, ModelServer(play) as model:
                for what, figure in work(Path(name), model, size * times):
                    figures.setdefault(what, []).append(figure)
        print(f"{work.__name__:48} {size:<20} {size * 10}")
        for what, (small, large) in figures.items():
            print(f"  {what:46} {small:20} {large}")


if __name__ == "__main__":
    main()
