"""Reads one reply out of A2A's events, whichever of messages, artifacts and statuses the agent puts it in."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from a2a.types import Artifact, Message, Part, Role, StreamResponse, Task, TaskState, TaskStatus
from google.protobuf.json_format import MessageToDict

from ..records import Attachment, data_uri
from ..stores.base import digest
from .transport import Ask, Update

T = TypeVar("T")
_BUSY = (TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING)


class ReplyReader:
    def __init__(self, seen: Collection[str] = ()) -> None:
        self.context = self.task = ""
        self.status = TaskStatus()
        self._seen = seen
        self._artifacts: dict[str, list[Update]] = {}
        self._speaking: str | None = None
        self._remarks: Sequence[Part] = ()

    @property
    def is_busy(self) -> bool:
        return self.status.state in _BUSY

    @property
    def seen(self) -> list[str]:
        """Marks of what has been shown. A task that goes on in the next turn will list its artifacts again."""
        return sorted({*self._seen, *(_mark(id, parts) for id, parts in self._artifacts.items())})

    def read(self, event: StreamResponse) -> Iterator[Update]:
        match event.WhichOneof("payload"):
            case "message":
                self.context = event.message.context_id or self.context
                self.status = TaskStatus(state=TaskState.TASK_STATE_COMPLETED, message=event.message)
            case "task":
                yield from self.read_task(event.task)
            case "status_update":
                self._note(event.status_update.context_id, event.status_update.task_id, event.status_update.status)
            case _:
                yield from self._artifact(event.artifact_update.artifact, event.artifact_update.append)

    def read_task(self, task: Task) -> Iterator[Update]:
        if task.history and task.history[-1].role == Role.ROLE_AGENT:
            self._remarks = task.history[-1].parts
        self._note(task.context_id, task.id, task.status)
        for artifact in task.artifacts:
            if _mark(artifact.artifact_id, _updates(artifact.parts)) not in self._seen:
                yield from self._artifact(artifact, append=False)

    def finish(self) -> Iterator[Update]:
        """The last status is the reply if there was no other, and is part of it if it asks for something."""
        asks = data_in(self.status.message, "approvals", list[Ask])
        waits = self.status.state == TaskState.TASK_STATE_INPUT_REQUIRED
        if asks and waits:
            # Its text tells a person how to decide over A2A, which is not how it is done here.
            yield from asks
        elif self._speaking is None:
            yield from _updates(self.status.message.parts or self._remarks)
        elif waits and _text(said := _updates(self.status.message.parts)) != _text(self._artifacts[self._speaking]):
            yield from ["\n\n", *said]

    def _note(self, context: str, task: str, status: TaskStatus) -> None:
        self.context, self.task, self.status = context or self.context, task or self.task, status
        if self.is_busy and status.message.parts and status.message.role != Role.ROLE_USER:
            self._remarks = status.message.parts

    def _artifact(self, artifact: Artifact, append: bool) -> Iterator[Update]:
        id, new = artifact.artifact_id, _updates(artifact.parts)
        shown = self._artifacts.setdefault(id, [])
        if not append and shown:
            # The whole artifact again, usually longer.
            before, text = _text(shown), _text(new)
            files = [part for part in new if not isinstance(part, str) and part not in shown]
            self._artifacts[id] = new
            new = [text[len(before) :] if text.startswith(before) else f"\n\n{text}", *files]
        else:
            shown += new
        if new := [part for part in new if part]:
            yield from ["\n\n", *new] if self._speaking not in (None, id) else new
            self._speaking = id


def data_in(message: Message, key: str, shape: type[T]) -> T | None:
    """Find what an agent-core server puts in a status under `key`."""
    for part in message.parts:
        if part.HasField("data") and key in part.data.struct_value:
            with suppress(msgspec.ValidationError):
                return msgspec.convert(_data(part)[key], shape)
    return None


def _updates(parts: Sequence[Part]) -> list[Update]:
    updates: list[Update] = []
    has_text = any(part.text for part in parts)
    for part in parts:
        kind, name = part.media_type or "application/octet-stream", part.filename or None
        if part.text:
            updates.append(part.text)
        elif part.HasField("data") and not has_text:
            updates.append(json.dumps(_data(part), ensure_ascii=False))
        elif part.raw or part.url.startswith(("https://", "http://")):
            uri = part.url or data_uri(kind, part.raw)
            updates.append(Attachment(uri=uri, media_type=kind, name=name))
    return updates


def _data(part: Part) -> Any:
    return json.loads(json.dumps(MessageToDict(part.data)), parse_float=_number)


def _number(text: str) -> float:
    """Protobuf has only floats, and turns invoice 7 into 7.0. One that it may have rounded is left looking so."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _text(parts: Sequence[Update]) -> str:
    return "".join(part for part in parts if isinstance(part, str))


def _mark(id: str, parts: Sequence[Update]) -> str:
    return digest(f"{id}\n{_text(parts)}")[:12]
