"""One response while it is being made."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, suppress
from typing import Any

from ...errors import AgentCoreError, StoreError
from ...events import ApprovalAsked, Done, Error, Text
from ...middleware.logs import log_failure
from ...stores.base import ANY, Conflict
from ...turn import Turn
from ..bodies import frame
from ..openai_api import Transcripts
from ..refusals import Refusal
from ..service import Service
from .records import Record, Records
from .rendering import Rendering, error_event, failed

log = logging.getLogger("agent_core.doors")


class Run:
    """Runs in a task of its own, so that any number of requests can follow or cancel it."""

    def __init__(
        self, service: Service, records: Records, transcripts: Transcripts, turn: Turn, opening: dict[str, Any]
    ) -> None:
        self._service = service
        self._records = records
        self._transcripts = transcripts
        self._turn = turn
        self._events: list[Mapping[str, Any]] = []
        self._news = asyncio.Event()
        self._rendering = Rendering(opening, self._emit)
        self._limit: asyncio.Timeout | None = None
        self._cancelled = False
        self.background: bool = opening["background"]
        self.response = self._rendering.start()
        self.refusal: Refusal | None = None
        self.accepted = asyncio.Event()
        """Set once a background response can be read from any replica, or has ended."""
        self.task = service.spawn(self._run())

    def cancel(self) -> None:
        """Stop the turn. One that has just been stored goes on to complete."""
        if self._limit and not self._cancelled:
            self._limit.reschedule(0)
        self._cancelled = True

    async def frames(self, after: int = -1) -> AsyncGenerator[bytes]:
        """Yield the events after that sequence number. Those that are ready together go out together."""
        sent = after + 1
        while True:
            self._news.clear()
            ended = self.response["status"] != "in_progress"
            if ready := self._events[sent:]:
                sent += len(ready)
                yield b"".join([frame(event, event["type"]) for event in ready])
            elif ended:
                return
            else:
                await self._news.wait()

    def _emit(self, event: Mapping[str, Any]) -> None:
        self._events.append(event)
        self._news.set()

    async def _run(self) -> None:
        try:
            done = await self._answer()
            last = self._rendering.completed(done)
            self._transcripts.remember(self._turn.caller, done)
            if self._turn.persist:
                record = Record(conversation=done.conversation, response=last["response"], turn=done.turn)
                await self._records.write(self._turn.caller, record)
        except (Exception, asyncio.CancelledError) as error:
            self.refusal = self._explain(error)
            last = failed(self.response, self.refusal, len(self._events) + 1)
            if self.background:
                # If this fails too, the record's life runs out, and it reads as failed.
                with suppress(StoreError):
                    await self._records.write(self._turn.caller, self._record(last["response"]))
            # Clients hang up at this event, so it waits until the failure is stored.
            self._emit(error_event(self.refusal, len(self._events)))
        self.response = last["response"]
        self._emit(last)
        self.accepted.set()

    async def _answer(self) -> Done:
        pulse = None
        try:
            if self.background:
                pulse = asyncio.create_task(self._keep_alive(await self._beat()))
                self.accepted.set()
            async with asyncio.timeout(0 if self._cancelled else None) as self._limit:
                return await self._render()
        finally:
            self._limit = None
            if pulse:
                pulse.cancel()

    async def _render(self) -> Done:
        async with aclosing(self._service.run(self._turn)) as events:
            async for event in events:
                if isinstance(event, Text):
                    self._rendering.text(event.delta)
                elif isinstance(event, ApprovalAsked):
                    self._rendering.approval(event)
                elif isinstance(event, Error):
                    raise Refusal.of(event)
                elif isinstance(event, Done):
                    if self._limit and not self._limit.expired():
                        self._limit.reschedule(None)
                    self._limit = None
                    return event
        raise AssertionError("A turn ends with Done or Error.")

    async def _keep_alive(self, etag: str) -> None:
        """Another replica cancels the response by changing its record, which the next beat then finds."""
        while True:
            await asyncio.sleep(min(1, self._service.settings.lease_seconds / 3))
            try:
                etag = await self._beat(etag)
            except Conflict:
                return self.cancel()
            except StoreError:
                continue

    async def _beat(self, etag: str = ANY) -> str:
        until = time.time() + self._service.settings.lease_seconds
        return await self._records.write(self._turn.caller, self._record(self.response, until), etag)

    def _record(self, response: dict[str, Any], alive_until: float = 0) -> Record:
        return Record(conversation=self._turn.conversation or "", response=response, alive_until=alive_until)

    def _explain(self, error: BaseException) -> Refusal:
        if isinstance(error, AgentCoreError):
            return Refusal.of(error)
        if isinstance(error, asyncio.CancelledError):
            return Refusal("unavailable", "The server stopped before this response ended. Send it again.")
        if self._cancelled:
            return Refusal("cancelled", "The response was cancelled.")
        log_failure(log, "A response", error, self._service.settings)
        return Refusal("internal_error", "The response failed unexpectedly. The server's log says where.")
