"""A connection that is opened once, shared by every turn, and opened again after it is lost."""

import asyncio
import contextvars
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Coroutine
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar, cast

log = logging.getLogger("agent_core.remote")
T = TypeVar("T")

OPEN_SECONDS = 60
"""A command may have to download itself first."""
FIRST_WAIT = 10
RETRY_WAIT = 0.5
CHECK_SECONDS = 5
FRESH_SECONDS = 30
LONGEST_PAUSE = 30


class Unavailable(Exception):
    """Nothing was sent, or the other side refused it unread. The text is safe to show after "is unavailable:"."""


class Interrupted(Exception):
    """It was sent and no answer came, so it may have taken effect, and is never sent again."""


@dataclass
class _Open(Generic[T]):
    value: T
    checked: float = field(default_factory=time.monotonic)
    users: int = 0
    released: asyncio.Event = field(default_factory=asyncio.Event)


class Link(ABC, Generic[T]):
    """One task opens, holds and closes each connection, as the SDKs' task groups require."""

    def __init__(self, label: str) -> None:
        self.label = label
        self._open: _Open[T] | None = None
        self._opening: asyncio.Event | None = None
        self._checking: asyncio.Task[None] | None = None
        self._problem: str | None = None
        self._wait_until = self._retry_at = 0.0
        self._tasks: set[asyncio.Task[None]] = set()

    @abstractmethod
    def connect(self) -> AbstractAsyncContextManager[T]: ...

    @abstractmethod
    async def refresh(self, value: T) -> None:
        """Ask the other side again what it offers. Raising drops the connection."""

    @abstractmethod
    def explain(self, error: BaseException) -> str:
        """Word a failure of `connect` or `refresh`, with no secret in it."""

    @asynccontextmanager
    async def use(self, *, insist: bool = False) -> AsyncGenerator[T]:
        """Borrow the connection, or raise `Unavailable`. Unless it `insist`s, a known outage costs next to no time."""
        held = self._open or await self._reopen(insist)
        if time.monotonic() - held.checked > FRESH_SECONDS:
            self._check(held)
        held.users += 1
        try:
            yield held.value
        finally:
            held.users -= 1
            if held is not self._open and not held.users:
                held.released.set()

    def drop(self, value: T) -> None:
        """Lend this connection no more. Calls that are under way on it may finish."""
        if (held := self._open) and held.value is value:
            self._open = None
            if not held.users:
                held.released.set()

    async def problem(self, seconds: float = FIRST_WAIT) -> str | None:
        """Find out now whether the other side answers."""
        try:
            async with asyncio.timeout(seconds):
                if self._open:
                    await asyncio.wait([self._check(self._open)])
                if not self._open:
                    await self._reopen(insist=True)
        except Unavailable as error:
            return str(error)
        except TimeoutError:
            return self._problem or f"it has not answered within {seconds:g} s."
        return None

    async def close(self) -> None:
        if self._open:
            self.drop(self._open.value)
            # Left to end by itself, a connection says goodbye to its server.
            await asyncio.wait(self._tasks, timeout=CHECK_SECONDS)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _reopen(self, insist: bool) -> _Open[T]:
        now = time.monotonic()
        if not self._opening and (insist or now >= self._retry_at):
            self._opening = asyncio.Event()
            self._wait_until = now + (RETRY_WAIT if self._problem else FIRST_WAIT)
            self._start(self._hold(self._opening))
        if self._opening:
            try:
                await asyncio.wait_for(self._opening.wait(), FIRST_WAIT if insist else self._wait_until - now)
            except TimeoutError:
                raise Unavailable(self._problem or "it has not answered yet.") from None
        if not self._open:
            raise Unavailable(self._problem or "it closed the connection.")
        return self._open

    async def _hold(self, opening: asyncio.Event) -> None:
        started, held = time.monotonic(), None
        try:
            async with asyncio.timeout(OPEN_SECONDS) as limit, self.connect() as value:
                limit.reschedule(None)
                if self._problem:
                    log.info("The %s is back.", self.label)
                held = self._open = _Open(value)
                self._problem = self._opening = None
                opening.set()
                await held.released.wait()
        except Exception as error:
            if not held:
                self._failed(error, time.monotonic() - started)
        finally:
            if held:
                self.drop(held.value)
            else:
                self._opening = None
                opening.set()

    def _failed(self, error: BaseException, took: float) -> None:
        while isinstance(error, BaseExceptionGroup):
            error = cast(BaseExceptionGroup[BaseException], error).exceptions[0]
        problem = str(error) if isinstance(error, Unavailable) else self.explain(error)
        if problem != self._problem:
            log.warning("The %s is unavailable: %s", self.label, problem)
        self._problem = problem
        # The pause follows what a try costs, so a refused port is tried again at once and a silent host seldom.
        self._retry_at = time.monotonic() + min(10 * took, LONGEST_PAUSE)

    def _check(self, held: _Open[T]) -> asyncio.Task[None]:
        async def check() -> None:
            try:
                async with asyncio.timeout(CHECK_SECONDS), self.use():
                    await self.refresh(held.value)
            except Exception as error:
                # A server that takes one request at a time is slow to answer while it works on a call.
                if not (isinstance(error, TimeoutError) and held.users):
                    self.drop(held.value)

        held.checked = time.monotonic()
        if not self._checking or self._checking.done():
            self._checking = self._start(check())
        return self._checking

    def _start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        # With the current context, the task would go on speaking for whichever caller came first.
        task = asyncio.create_task(work, context=contextvars.Context())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task
