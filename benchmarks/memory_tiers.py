"""Time `Memory.get` in each tier, on loopback servers. Run `python -m benchmarks.memory_tiers` from the root."""

import asyncio
import base64
import random
import secrets
import statistics
import tempfile
import time
from pathlib import Path

from agent_core import Memory, Settings
from agent_core.stores import open_store
from tests.programs import free_port
from tests.stores.tiers import connection_string, running_azurite, running_redis

SIZES = (100, 50_000, 500_000, 5_000_000)


async def cpu_milliseconds(settings: Settings, size: int) -> float:
    store = open_store(settings)
    memory, key = Memory(store, "ann", "billing"), secrets.token_hex(4)
    await memory.set(key, base64.b64encode(random.Random(size).randbytes(size * 3 // 4)).decode())
    times: list[float] = []
    for _ in range(21):
        started = time.process_time()
        await memory.get(key)
        times.append((time.process_time() - started) * 1000)
    await store.close()
    return statistics.median(times)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, running_redis(folder, free_port()) as redis, running_azurite() as url:
        cold = {"blob_connection_string": connection_string(url)}
        print("Characters", *SIZES, sep=" | ")
        for name, tiers in {
            "SQLite": {},
            "With Blob": cold,
            "With Blob and Redis": cold | {"redis_url": redis},
        }.items():
            settings = Settings(project=Path(folder), **tiers)
            print(name, *(f"{asyncio.run(cpu_milliseconds(settings, size)):.1f}" for size in SIZES), sep=" | ")


if __name__ == "__main__":
    main()
