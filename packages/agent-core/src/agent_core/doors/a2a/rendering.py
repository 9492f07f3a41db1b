"""Tasks and their updates in the JSON of version 1.0. Built as plain data: by way of protobuf it costs far more."""

from datetime import UTC, datetime
from typing import Any

from ...records import Attachment, Reply, TurnRecord, UserMessage
from ...stores.base import digest
from ..approvals import wording
from .tasks import Record, State, Task

Json = dict[str, Any]

_HOW_TO_DECIDE = 'Reply to this task with "approve" or "reject". Any other message cancels the request.'


def state_name(state: State) -> str:
    return f"TASK_STATE_{state.upper().replace('-', '_')}"


def task_json(task: Task, history: int | None = None, *, artifacts: bool = True) -> Json:
    """`history` is how many of the latest messages to show."""
    record = task.record
    shown: Json = {"id": record.id, "contextId": record.context, "status": _status(task)}
    if artifacts and (answers := [answer for id, turn in task.turns.items() if (answer := artifact(id, turn))]):
        shown["artifacts"] = answers
    if history != 0 and task.turns:
        said = [_message(record, id, "ROLE_USER", _asked(turn)) for id, turn in task.turns.items()]
        shown["history"] = said[-history:] if history else said
    return shown


def artifact(message_id: str, turn: TurnRecord) -> Json | None:
    parts: list[Json] = [{"text": turn.text}] if turn.text else []
    if turn.value is not None:
        parts.append({"data": turn.value, "mediaType": "application/json"})
    parts += [_file(file) for e in turn.entries[turn.start :] if isinstance(e, Reply) for file in e.attachments]
    return answer(message_id, turn.agent, parts) if parts else None


def answer(message_id: str, agent: str, parts: list[Json]) -> Json:
    return {"artifactId": digest(message_id)[:16], "name": "answer", "parts": parts, "metadata": {"specialist": agent}}


def artifact_update(record: Record, artifact: Json, *, append: bool, last: bool) -> Json:
    ids = {"taskId": record.id, "contextId": record.context}
    return {"artifactUpdate": {**ids, "artifact": artifact, "append": append, "lastChunk": last}}


def status_update(task: Task) -> Json:
    return {"statusUpdate": {"taskId": task.record.id, "contextId": task.record.context, "status": _status(task)}}


def _status(task: Task) -> Json:
    record, parts = task.record, list[Json]()
    at = datetime.fromtimestamp(record.at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    status: Json = {"state": state_name(record.state), "timestamp": at}
    if record.error:
        code, message = record.error
        parts = [{"text": message}, {"data": {"error": {"code": code, "message": message}}}]
    elif record.state == "input-required":
        listed = [{"id": a.id, "agent": a.agent, "tool": a.tool, "arguments": a.arguments} for a in task.approvals]
        parts = [{"text": "\n".join([*map(wording, task.approvals), _HOW_TO_DECIDE])}, {"data": {"approvals": listed}}]
    if parts:
        status["message"] = _message(record, digest(f"{record.id} {at}"), "ROLE_AGENT", parts)
    return status


def _message(record: Record, id: str, role: str, parts: list[Json]) -> Json:
    return {"messageId": id, "contextId": record.context, "taskId": record.id, "role": role, "parts": parts}


def _asked(turn: TurnRecord) -> list[Json]:
    """The message as the conversation keeps it, which is after guardrails. Its files are named, not sent back."""
    for entry in turn.entries[turn.start :]:
        if isinstance(entry, UserMessage):
            texts = [entry.text, *(f"[{file.name or file.media_type}]" for file in entry.attachments)]
            return [{"text": text} for text in texts if text]
    return [{"text": "[decision]"}]


def _file(file: Attachment) -> Json:
    content = {"raw": file.uri.partition(",")[2]} if file.uri.startswith("data:") else {"url": file.uri}
    return {**content, "mediaType": file.media_type, **({"filename": file.name} if file.name else {})}
