"""One task while it is working."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress

from msgspec.structs import replace

from ...errors import AgentCoreError, StoreError
from ...events import Done, Error, Text
from ...middleware.logs import log_failure
from ...stores.base import ANY, Conflict
from ...turn import Turn
from ..service import Service
from .rendering import Json, answer, artifact, artifact_update, status_update, task_json
from .tasks import STOPPED, Record, Task, Tasks

log = logging.getLogger("agent_core.doors")


class Run:
    """Runs apart from the request that began it, so that any number of requests can follow or cancel it."""

    def __init__(self, service: Service, tasks: Tasks, task: Task, turn: Turn, etag: str | None) -> None:
        """`etag` is that of the task's record, if it is stored yet."""
        self.task = task
        self._service = service
        self._tasks = tasks
        self.turn = turn
        self._message_id = turn.request_id or ""
        self._etag = etag
        self._deltas: list[str] = []
        self._agent = ""
        self._news = asyncio.Event()
        self._answering = asyncio.create_task(self._answer())
        self.job = service.spawn(self._run())

    def cancel(self) -> None:
        if not self._answering.cancelling():
            self._answering.cancel()

    async def ended(self) -> Task:
        await asyncio.wait([self.job])
        return self.task

    async def follow(self, history: int | None = None) -> AsyncGenerator[Json]:
        """Yield the task, its answer from the start, and how it ended. Text that is ready together goes together."""
        yield {"task": task_json(self.task, history)}
        sent = 0
        while self.task.record.state == "working":
            self._news.clear()
            if ready := self._deltas[sent:]:
                piece = answer(self._message_id, self._agent, [{"text": "".join(ready)}])
                update = artifact_update(self.task.record, piece, append=sent > 0, last=False)
                sent += len(ready)
                yield update
            else:
                await self._news.wait()
        turn = self.task.turns.get(self._message_id)
        if turn and (whole := artifact(self._message_id, turn)):
            shown = "".join(self._deltas[:sent])
            append = sent > 0 and whole["parts"] == [{"text": turn.text}] and turn.text.startswith(shown)
            rest = {**whole, "parts": [{"text": turn.text[len(shown) :]}]} if append else whole
            yield artifact_update(self.task.record, rest, append=append, last=True)
        yield status_update(self.task)

    async def _run(self) -> None:
        try:
            record = await self._outcome()
            await self._tasks.write(record, ANY)
            self.task = await self._tasks.load(record)
        except (Exception, asyncio.CancelledError) as error:
            self.cancel()
            self.task = Task(self.task.record.now("failed", self._explain(error)), self.task.turns)
            # If this fails too, the record's life runs out, and it reads as failed.
            with suppress(StoreError):
                await self._tasks.write(self.task.record, ANY)
        finally:
            self._news.set()

    async def _outcome(self) -> Record:
        """Wait for the turn. Another replica cancels it by changing its record, which the next beat finds."""
        record, life = self.task.record, self._service.settings.lease_seconds
        while not (await asyncio.wait([self._answering], timeout=min(1, life / 3)))[0]:
            try:
                self._etag = await self._tasks.write(replace(record, alive_until=time.time() + life), self._etag)
            except Conflict:
                self.cancel()
            except StoreError:
                continue
        if self._answering.cancelled():
            return record.now("canceled")
        if isinstance(last := self._answering.result(), Error):
            return record.now("failed", (last.code, last.message))
        record = record.now("input-required" if last.pending else "completed")
        return replace(record, messages=(*record.messages, self._message_id), pending=last.pending)

    async def _answer(self) -> Done | Error:
        async with aclosing(self._service.run(self.turn)) as events:
            async for event in events:
                if isinstance(event, Text):
                    self._agent = event.agent
                    self._deltas.append(event.delta)
                    self._news.set()
                elif isinstance(event, Done | Error):
                    return event
        raise AssertionError("A turn ends with Done or Error.")

    def _explain(self, error: BaseException) -> tuple[str, str]:
        if isinstance(error, AgentCoreError):
            return error.code, str(error)
        if isinstance(error, asyncio.CancelledError):
            return STOPPED
        log_failure(log, "An A2A task", error, self._service.settings)
        return "internal_error", "The task failed unexpectedly. The server's log says where."
