"""The two versions on the wire. Inside the door everything is 1.0. The SDK reads the requests of both."""

from collections.abc import Callable
from typing import Any

from a2a import types
from a2a.compat.v0_3 import conversions
from a2a.compat.v0_3 import types as old
from a2a.utils.errors import (
    InvalidParamsError,
    MethodNotFoundError,
    PushNotificationNotSupportedError,
    UnsupportedOperationError,
    VersionNotSupportedError,
)
from a2a.utils.proto_utils import validate_proto_required_fields
from google.protobuf.json_format import ParseDict, ParseError
from pydantic import BaseModel, ValidationError

from .rendering import Json

_REQUESTS = {
    "SendMessage": types.SendMessageRequest,
    "SendStreamingMessage": types.SendMessageRequest,
    "GetTask": types.GetTaskRequest,
    "ListTasks": types.ListTasksRequest,
    "CancelTask": types.CancelTaskRequest,
    "SubscribeToTask": types.SubscribeToTaskRequest,
}
_OLD_REQUESTS: dict[str, tuple[str, type[BaseModel], Callable[[Any], Any]]] = {
    "message/send": ("SendMessage", old.SendMessageRequest, conversions.to_core_send_message_request),
    "message/stream": (
        "SendStreamingMessage",
        old.SendStreamingMessageRequest,
        conversions.to_core_send_message_request,
    ),
    "tasks/get": ("GetTask", old.GetTaskRequest, conversions.to_core_get_task_request),
    "tasks/cancel": ("CancelTask", old.CancelTaskRequest, conversions.to_core_cancel_task_request),
    "tasks/resubscribe": (
        "SubscribeToTask",
        old.TaskResubscriptionRequest,
        conversions.to_core_subscribe_to_task_request,
    ),
}
_OLD_FILE_FIELDS = {"raw": "bytes", "url": "uri", "mediaType": "mimeType", "filename": "name"}


def read_call(method: str, params: Json, version: str) -> tuple[str, Any]:
    """Return the method's name and its request, as in 1.0. `version` is the `A2A-Version` header."""
    if "pushnotificationconfig" in method.lower():
        raise PushNotificationNotSupportedError
    if method in ("GetExtendedAgentCard", "agent/getAuthenticatedExtendedCard"):
        raise UnsupportedOperationError("There is no extended card.")
    if method not in _REQUESTS and method not in _OLD_REQUESTS:
        raise MethodNotFoundError
    needed = "1.0" if method in _REQUESTS else "0.3"
    if (version or "0.3").partition(".")[0] != needed[0]:
        raise VersionNotSupportedError(f"This server speaks 1.0 and 0.3. Send {method} with 'A2A-Version: {needed}'.")
    try:
        if method in _REQUESTS:
            request = ParseDict(params, _REQUESTS[method](), ignore_unknown_fields=True)
        else:
            method, shape, convert = _OLD_REQUESTS[method]
            request = convert(shape.model_validate({"id": 0, "params": params}))
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"]))
        raise InvalidParamsError(f"{where} is missing or not valid.") from None
    except (ParseError, ValueError, TypeError, KeyError, OverflowError):
        raise InvalidParamsError(f"The parameters are not those of {method}.") from None
    validate_proto_required_fields(request)
    return method, request


def result_for(method: str, result: Json) -> Json:
    """Put a result or a stream's event in the version that the client's method is of."""
    if method in _REQUESTS:
        return result
    match result:
        case {"statusUpdate": update}:
            # Each of our streams has one status, its last.
            return {**update, "kind": "status-update", "status": _old_status(update["status"]), "final": True}
        case {"artifactUpdate": update}:
            return {**update, "kind": "artifact-update", "artifact": _with_old_parts(update["artifact"])}
        case _:
            task = result.get("task", result)
            artifacts, history = map(_with_old_parts, task.get("artifacts", ())), task.get("history", ())
            lists = {"artifacts": list(artifacts), "history": list(map(_old_message, history))}
            return {**task, "kind": "task", "status": _old_status(task["status"]), **lists}


def _old_status(status: Json) -> Json:
    message = {"message": _old_message(status["message"])} if "message" in status else {}
    return {**status, "state": status["state"].removeprefix("TASK_STATE_").lower().replace("_", "-"), **message}


def _old_message(message: Json) -> Json:
    return {**_with_old_parts(message), "kind": "message", "role": message["role"].removeprefix("ROLE_").lower()}


def _with_old_parts(holder: Json) -> Json:
    return {**holder, "parts": list(map(_old_part, holder["parts"]))}


def _old_part(part: Json) -> Json:
    if "text" in part:
        return {"kind": "text", "text": part["text"]}
    if "data" in part:
        return {"kind": "data", "data": part["data"] if isinstance(part["data"], dict) else {"value": part["data"]}}
    return {"kind": "file", "file": {_OLD_FILE_FIELDS[name]: value for name, value in part.items()}}
