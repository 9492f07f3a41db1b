"""Turns for each second of a server's CPU, with 200 conversations at once over HTTP."""

import asyncio
import socket
import sys
import time

import aiohttp
import psutil
from arena import OURS, arena
from workload import ANSWER

CONVERSATIONS = 200
TURNS = 6
MODEL_SECONDS = 0.5
MOST_SECONDS = 600


def throughput(contender, specialists, messages):
    """We run `agent-core serve`, with an API key. A peer runs behind one bare Starlette route."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with arena(contender, specialists, messages, delay=MODEL_SECONDS, port=port) as place:
        place.environment["AGENTCORE_API_KEYS"] = "user:key"
        ours = contender == OURS
        server = (
            place.run(sys.executable, "-m", "agent_core", "serve", f"--port={port}") if ours else place.drive("serve")
        )
        url = f"http://127.0.0.1:{port}{'/api/turns' if ours else '/turn'}"
        with server:
            try:
                texts = [text for text, _ in messages[:TURNS]]
                return asyncio.run(asyncio.wait_for(_load(url, psutil.Process(server.pid), texts), MOST_SECONDS))
            finally:
                server.kill()


async def _load(url, server, texts):
    outcomes = []
    connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=200)
    async with aiohttp.ClientSession(connector=connector, headers={"authorization": "Bearer key"}) as http:

        async def converse(conversation, texts):
            for text in texts:
                async with http.post(url, json={"conversation": conversation, "text": text}) as response:
                    outcomes.append(response.ok and (await response.json())["text"] == ANSWER)

        for _ in range(600):
            try:
                await converse("first", texts[:1])
                break
            except aiohttp.ClientConnectorError:
                await asyncio.sleep(0.1)
        await asyncio.gather(*(converse(f"warm-{n}", texts[:1]) for n in range(10)))
        outcomes.clear()
        before, started = sum(server.cpu_times()[:2]), time.perf_counter()
        await asyncio.gather(*(converse(f"c{n}", texts) for n in range(CONVERSATIONS)))
        turns = sum(outcomes)
        return {
            "turns_per_cpu_s": turns / (sum(server.cpu_times()[:2]) - before),
            "turns_per_wall_s": turns / (time.perf_counter() - started),
            "failed": len(outcomes) - turns,
            "memory_mb": server.memory_info().rss / 1e6,
        }
