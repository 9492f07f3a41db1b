"""`/a2a`, `/a2a/{name}` and their cards.

The SDK's dispatcher is not used: it answers with the text of exceptions and logs what requests hold.
"""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, asynccontextmanager
from typing import Literal

import msgspec
from a2a.utils.error_handlers import build_error_details
from a2a.utils.errors import (
    JSON_RPC_ERROR_CODE_MAP,
    A2AError,
    ContentTypeNotSupportedError,
    InternalError,
    InvalidParamsError,
    InvalidRequestError,
)
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from ...errors import AgentCoreError
from ..bodies import EventStream, frame, json_response
from ..refusals import Refusal
from ..service import Service
from . import CARDS
from .cards import Cards
from .messages import Address
from .methods import Methods, Running
from .rendering import Json
from .versions import read_call, result_for

_NOT_JSON = {"jsonrpc": "2.0", "id": None, "error": {"code": -32700, "message": "The request is not JSON."}}


class Call(msgspec.Struct):
    jsonrpc: Literal["2.0"]
    method: str
    id: str | int | None = None
    params: Json = {}


@asynccontextmanager
async def open_routes(service: Service) -> AsyncGenerator[Sequence[BaseRoute]]:
    cards, running = Cards(service), Running()

    async def serve(request: Request) -> Response:
        methods, id = Methods(service, running, request.user, Address.of(request)), None
        try:
            call = await _read(request)
            id = call.id
            return await _answer(call, request.headers.get("a2a-version", ""), methods)
        except (msgspec.DecodeError, UnicodeDecodeError):
            return json_response(_NOT_JSON)
        except A2AError as error:
            return json_response(_failure(id, error))
        except Refusal as refusal:
            # The others keep their HTTP status, which tells clients and proxies to try again.
            if refusal.status != 400:
                raise
            return json_response(_failure(id, InvalidParamsError(refusal.message, {"code": refusal.code})))

    yield [
        *(Route(path, serve, methods=["POST"]) for path in ("/a2a", "/a2a/", "/a2a/{name}", "/a2a/{name}/")),
        *(Route(path, cards.serve) for path in CARDS),
    ]


async def _read(request: Request) -> Call:
    if "json" not in request.headers.get("content-type", "json").lower():
        raise ContentTypeNotSupportedError("Send the request as application/json.")
    try:
        return msgspec.json.decode(await request.body(), type=Call)
    except msgspec.ValidationError:
        raise InvalidRequestError("A request is one JSON-RPC 2.0 object, with a method and named parameters.") from None


async def _answer(call: Call, version: str, methods: Methods) -> Response:
    method, asked = read_call(call.method, call.params, version)
    match method:
        case "SendMessage" | "SendStreamingMessage":
            data = [part.get("data") if isinstance(part, dict) else None for part in call.params["message"]["parts"]]
            result = await (methods.send if method == "SendMessage" else methods.stream)(asked, data)
        case "GetTask":
            result = await methods.get(asked)
        case "ListTasks":
            result = await methods.list(asked)
        case "CancelTask":
            result = await methods.cancel(asked)
        case _:
            result = await methods.subscribe(asked)
    return json_response(_success(call, result)) if isinstance(result, dict) else EventStream(_frames(call, result))


async def _frames(call: Call, events: AsyncGenerator[Json]) -> AsyncGenerator[bytes]:
    try:
        async with aclosing(events):
            async for event in events:
                yield frame(_success(call, event))
    except A2AError as error:
        yield frame(_failure(call.id, error))
    except AgentCoreError as error:
        yield frame(_failure(call.id, InternalError(str(error), {"code": error.code})))


def _failure(id: str | int | None, error: A2AError) -> Json:
    code = JSON_RPC_ERROR_CODE_MAP[type(error)]
    return {
        "jsonrpc": "2.0",
        "id": id,
        "error": {"code": code, "message": str(error), "data": build_error_details(error)},
    }


def _success(call: Call, result: Json) -> Json:
    return {"jsonrpc": "2.0", "id": call.id, "result": result_for(call.method, result)}
