"""Copies of values in Redis. Nothing here is trusted: the reader checks each against the store's pointer."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable
from typing import Any

from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import RedisError

from ...errors import ConfigError, StoreError
from ...telemetry import span
from ..base import Key
from .pointers import Pointer

log = logging.getLogger("agent_core.stores")

KEEP_SECONDS = 3_600
WAIT_SECONDS = 0.25
REST_SECONDS = 5
_BYTES_A_SECOND = 10_000_000


class HotTier:
    def __init__(self, url: str) -> None:
        client: Any = Redis
        try:
            # One retry replaces a connection that was closed while it lay idle.
            self._redis: Any = client.from_url(url, retry=Retry(NoBackoff(), 1), socket_timeout=5)
        except ValueError:
            raise ConfigError("AGENTCORE_REDIS_URL should read like rediss://:PASSWORD@HOST:PORT.") from None
        self._rest_until = -math.inf

    async def get(self, key: Key, id: str, pointer: Pointer) -> bytes | None:
        with span("memory.hot") as current:
            data = await self._try(lambda: self._redis.get(_name(*key, id)), pointer.size)
            hit = data is not None and pointer.matches(data)
            current.set_attribute("agent_core.hit", hit)
            return data if hit else None

    async def put(self, key: Key, id: str, data: bytes) -> bool:
        with span("memory.hot"):
            return bool(await self._try(lambda: self._redis.set(_name(*key, id), data, ex=KEEP_SECONDS), len(data)))

    async def drop(self, key: Key, id: str) -> None:
        with span("memory.hot"):
            await self._try(lambda: self._redis.unlink(_name(*key, id)), 0)

    async def erase(self, scope: str, part: str | None) -> None:
        """This alone does not fail open: whoever erases must know if copies are left."""
        with span("memory.hot"):
            try:
                async for name in self._redis.scan_iter(_name(scope, part or "*", "*"), count=5_000):
                    await self._redis.unlink(name)
            except (RedisError, OSError) as error:
                raise StoreError(
                    f"All is erased but the copies in Redis ({type(error).__name__}). They expire within an hour. "
                    "To remove them sooner, check AGENTCORE_REDIS_URL and erase again."
                ) from None

    async def close(self) -> None:
        await self._redis.aclose()

    async def _try(self, command: Callable[[], Awaitable[Any]], size: int) -> Any:
        if time.monotonic() < self._rest_until:
            return None
        try:
            async with asyncio.timeout(WAIT_SECONDS + size / _BYTES_A_SECOND):
                return await command()
        except (RedisError, OSError) as error:
            self._rest_until = time.monotonic() + REST_SECONDS
            log.warning("Memory goes on without Redis (%s). Check AGENTCORE_REDIS_URL.", type(error).__name__)
            return None


def _name(*parts: str) -> str:
    return ":".join(["agent-core", *parts])
