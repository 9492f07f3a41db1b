"""What each of A2A's methods does, for one caller at one endpoint."""

import asyncio
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

from a2a.types import (
    CancelTaskRequest,
    GetTaskRequest,
    ListTasksRequest,
    SendMessageRequest,
    SubscribeToTaskRequest,
    TaskState,
)
from a2a.utils.constants import DEFAULT_LIST_TASKS_PAGE_SIZE
from a2a.utils.errors import (
    InvalidParamsError,
    PushNotificationNotSupportedError,
    TaskNotCancelableError,
    UnsupportedOperationError,
)
from a2a.utils.task import (
    HistoryLengthConfig,
    ListTasksCursor,
    decode_list_tasks_cursor,
    encode_list_tasks_cursor,
    validate_history_length,
    validate_page_size,
)
from msgspec import structs

from ...stores.base import Conflict
from ...turn import Caller
from ..service import Service
from .messages import Address, as_reply, turn_of
from .rendering import Json, artifact, artifact_update, state_name, status_update, task_json
from .runs import Run
from .tasks import Record, Task, Tasks

_POLL_SECONDS, _LONGEST_POLL_SECONDS = 0.1, 2

Running = WeakValueDictionary[tuple[Caller, str, str], Run]
"""This process's runs, by caller, endpoint and task."""


class Methods:
    def __init__(self, service: Service, running: Running, caller: Caller, address: Address) -> None:
        self._service = service
        self._running = running
        self._caller = caller
        self._address = address
        self._tasks = Tasks(service.runtime, caller, address.endpoint)

    async def send(self, request: SendMessageRequest, data: Sequence[Any]) -> Json:
        history, waits = _history(request.configuration), not request.configuration.return_immediately
        run = await self._start(request, data, watched=not waits)
        if isinstance(run, Task):
            return {"task": task_json(run, history)}
        try:
            return {"task": task_json(await run.ended() if waits else run.task, history)}
        except asyncio.CancelledError:
            # The client has gone, and never learnt a new task's id. An approved tool is still left to finish.
            if not (request.message.task_id or run.turn.decisions):
                run.cancel()
            raise

    async def stream(self, request: SendMessageRequest, data: Sequence[Any]) -> AsyncGenerator[Json]:
        history = _history(request.configuration)
        run = await self._start(request, data, watched=True)
        return self._follow_stored(run) if isinstance(run, Task) else run.follow(history)

    async def get(self, request: GetTaskRequest) -> Json:
        history = _history(request)
        return task_json(await self._load(request.id), history)

    async def subscribe(self, request: SubscribeToTaskRequest) -> AsyncGenerator[Json]:
        if run := self._run_of(request.id):
            return run.follow()
        task = await self._load(request.id)
        if task.record.state not in ("working", "input-required"):
            raise UnsupportedOperationError(_already(task.record))
        return self._follow_stored(task, past=task.record)

    async def cancel(self, request: CancelTaskRequest) -> Json:
        task, asked = await self._load(request.id), False
        while (record := task.record).state in ("working", "input-required"):
            asked = True
            if run := self._run_of(record.id):
                run.cancel()
                await run.ended()
            elif record.state == "input-required":
                await self._tasks.withdraw(record)
            else:
                # Any write that is not its own stops the process that runs it.
                with suppress(Conflict):
                    await self._tasks.write(*await self._tasks.read(record.id))
                await asyncio.sleep(_POLL_SECONDS)
            task = await self._load(record.id)
        if not asked or record.state != "canceled":
            raise TaskNotCancelableError(_already(record))
        return task_json(task)

    async def list(self, request: ListTasksRequest) -> Json:
        history = _history(request)
        validate_page_size(size := request.page_size if request.HasField("page_size") else DEFAULT_LIST_TASKS_PAGE_SIZE)
        since = request.status_timestamp_after.ToMilliseconds() / 1000
        records = [record for record in await self._tasks.all(request.context_id) if record.at >= since]
        if request.status:
            records = [(await self._tasks.load(r)).record if r.state == "input-required" else r for r in records]
            records = [record for record in records if state_name(record.state) == TaskState.Name(request.status)]
        rest = sorted(records, key=lambda record: _cursor(record).sort_key(), reverse=True)
        if request.page_token:
            if not (after := decode_list_tasks_cursor(request.page_token)):
                raise InvalidParamsError("The page token is not one that this server gave.")
            rest = [record for record in rest if _cursor(record).sort_key() < after.sort_key()]
        page = [await self._tasks.load(record) for record in rest[:size]]
        return {
            "tasks": [task_json(task, history, artifacts=request.include_artifacts) for task in page],
            "nextPageToken": encode_list_tasks_cursor(_cursor(rest[size - 1])) if rest[size:] else "",
            "pageSize": size,
            "totalSize": len(records),
        }

    async def _start(self, request: SendMessageRequest, data: Sequence[Any], *, watched: bool) -> Run | Task:
        """A `watched` task is stored before it starts. A message that its task has answered starts nothing."""
        if request.configuration.HasField("task_push_notification_config"):
            raise PushNotificationNotSupportedError
        message, etag = request.message, None
        turn = replace(turn_of(message, data, self._caller, self._address), stream=watched)
        if message.task_id:
            record, etag = await self._tasks.read(message.task_id)
            if message.context_id not in ("", record.context):
                raise InvalidParamsError("That task belongs to another context.")
            task = await self._tasks.load(record)
            if message.message_id in record.messages:
                return task
            if task.record.state != "input-required":
                raise UnsupportedOperationError(f"{_already(task.record)} Send a new message without its id.")
            turn = as_reply(replace(turn, conversation=record.context), task.record.pending)
            task = Task(record.now("working"), task.turns)
        else:
            task = Task(self._tasks.new(turn.conversation or ""))
        self._service.check(turn)
        if watched or etag:
            alive = structs.replace(task.record, alive_until=time.time() + self._service.settings.lease_seconds)
            try:
                etag = await self._tasks.write(alive, etag)
            except Conflict:
                raise UnsupportedOperationError("Another message has already continued this task.") from None
        run = Run(self._service, self._tasks, task, turn, etag)
        self._running[self._caller, self._address.endpoint, task.record.id] = run
        return run

    async def _follow_stored(self, task: Task, past: Record | None = None) -> AsyncGenerator[Json]:
        """Follow a task through the store while it works, or still waits as in `past`. Its answer comes whole."""
        yield {"task": task_json(task)}
        known, pause = task.turns, _POLL_SECONDS
        while task.record.state == "working" or task.record == past:
            await asyncio.sleep(pause := min(pause * 1.2, _LONGEST_POLL_SECONDS))
            task = await self._load(task.record.id)
        for id, turn in task.turns.items():
            if id not in known and (whole := artifact(id, turn)):
                yield artifact_update(task.record, whole, append=False, last=True)
        yield status_update(task)

    async def _load(self, id: str) -> Task:
        return await self._tasks.load((await self._tasks.read(id))[0])

    def _run_of(self, id: str) -> Run | None:
        run = self._running.get((self._caller, self._address.endpoint, id))
        return run if run and not run.job.done() else None


def _history(request: HistoryLengthConfig) -> int | None:
    validate_history_length(request)
    return request.history_length if request.HasField("history_length") else None


def _cursor(record: Record) -> ListTasksCursor:
    return ListTasksCursor(timestamp_ns=round(record.at * 1000) * 1_000_000, task_id=record.id)


def _already(record: Record) -> str:
    return f"The task is already {record.state}."
