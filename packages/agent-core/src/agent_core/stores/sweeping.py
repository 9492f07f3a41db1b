"""Tidying that a store does by itself, in any process that lives long enough."""

import asyncio
import contextvars
import logging
from collections.abc import Awaitable, Callable

from ..errors import StoreError

log = logging.getLogger("agent_core.stores")


class Sweeper:
    def __init__(self, sweep: Callable[[], Awaitable[None]]) -> None:
        self._sweep = sweep
        self._task: asyncio.Task[None] | None = None

    def start(self) -> None:
        # In a context of its own, so that it is not traced as part of the turn that started it.
        self._task = self._task or asyncio.create_task(self._repeat(), context=contextvars.Context())

    async def stop(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _repeat(self) -> None:
        await asyncio.sleep(300)
        while True:
            try:
                await self._sweep()
            except StoreError as error:
                log.warning("The store could not be tidied: %s", error)
            await asyncio.sleep(3_600)
