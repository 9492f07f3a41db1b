"""A scripted model behind a real HTTP server, which refuses what the real APIs refuse."""

import asyncio
import json
import socket
import threading
from collections.abc import AsyncIterator, Callable, Iterable
from itertools import takewhile
from typing import Any, Literal, Self

import uvicorn
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from .script import Answer, Cut, Fail, ModelRequest, Reply
from .wire import Json, Refusal, error_body, require
from .wire_chat import ChatWire
from .wire_responses import ResponsesWire

ROOTS = ("", "/v1", "/openai/v1", "/api/projects/{project}/openai/v1")


class ModelServer:
    """Serves Chat Completions and Responses on 127.0.0.1 while it is entered.

    `respond` runs on the server's one thread, so it waits with `Answer(delay=...)` and never by blocking.
    A stream carries `chunk_size` characters in each chunk, with `pace` seconds between chunks.
    """

    def __init__(self, respond: Callable[[ModelRequest], Reply], *, chunk_size: int = 5, pace: float = 0.0) -> None:
        self.respond = respond
        self.chunk_size = chunk_size
        self.pace = pace
        self.url = ""
        self.requests: list[ModelRequest] = []
        """Every request that was not refused."""
        self.refusals: list[str] = []
        """Why each of the others was."""
        self._errors: list[BaseException] = []
        self._wires = {"chat": ChatWire(), "responses": ResponsesWire()}

    def __enter__(self) -> Self:
        routes = [
            Route(f"{root}/{api}", self._handle, methods=["POST"])
            for root in ROOTS
            for api in ("chat/completions", "responses")
        ]
        config = uvicorn.Config(
            Starlette(routes=routes), lifespan="off", ws="none", log_config=None, timeout_keep_alive=3600
        )
        config.load()
        self._server = uvicorn.Server(config)
        self._server.lifespan = config.lifespan_class(config)
        # asyncio turns off the delay on small writes only where a socket names its protocol.
        listener = socket.socket(proto=socket.IPPROTO_TCP)
        listener.bind(("127.0.0.1", 0))
        listener.listen(config.backlog)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self._loop, self._stop = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._loop.run_until_complete, args=[self._serve(listener)], daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()
        self._loop.close()
        self.check()

    def check(self) -> None:
        """Raise the first exception that `respond` has raised since the last check. Leaving the server checks too."""
        errors, self._errors = self._errors, []
        if errors:
            raise errors[0]

    async def _serve(self, listener: socket.socket) -> None:
        # Server.serve() would do, but for the fifth of a second that it takes to stop.
        await self._server.startup([listener])
        await self._stop.wait()
        for server in self._server.servers:
            server.close()
        while self._server.server_state.connections or len(asyncio.all_tasks()) > 1:
            self._drop()
            await asyncio.sleep(0.001)

    def _drop(self, client: tuple[str, int] | None = None) -> None:
        for connection in list(self._server.server_state.connections):
            if client in (None, connection.transport.get_extra_info("peername")):
                connection.transport.close()

    async def _handle(self, http: Request) -> Response:
        try:
            request = self._read(http, await http.body())
        except ClientDisconnect:
            return Response()
        except Refusal as refusal:
            self.refusals.append(str(refusal))
            return _json(error_body(str(refusal)), 400)
        self.requests.append(request)
        try:
            reply: Any = self.respond(request)
            if not isinstance(reply, Reply):
                raise TypeError(f"A script must return an Answer, a Fail, a Cut or text, not {reply!r}.")
        except BaseException as error:  # pytest.fail() raises no Exception.
            error.add_note(f"The model's script raised this when asked {request.messages[-1:]} with {request.tools}.")
            self._errors.append(error)
            return _json(error_body(f"The model's script raised {error!r}.", "script_error"), 400)
        if isinstance(reply, Fail):
            return self._fail(request, reply)
        if isinstance(reply, Cut):
            return self._cut(request, reply, http)
        answer = Answer(reply) if isinstance(reply, str) else reply
        if answer.delay:
            hung_up = asyncio.ensure_future(http.receive())
            await asyncio.wait([hung_up], timeout=answer.delay)
            hung_up.cancel()
        wire = self._wires[request.api]
        if request.stream:
            return self._stream(map(_frame, wire.events(request, answer, self.chunk_size, cut=False)))
        return _json(wire.whole(request, answer))

    def _read(self, http: Request, raw: bytes) -> ModelRequest:
        api: Literal["responses", "chat"] = "responses" if http.url.path.endswith("responses") else "chat"
        try:
            body = json.loads(raw)
            require(body.get("model"), "'model' is missing.")
            items, tools = self._wires[api].read(body)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise Refusal(f"The request is malformed: {error!r}.") from error
        instructions = [item.text for item in takewhile(lambda item: item.role == "system", items)]
        return ModelRequest(
            api=api,
            model=body["model"],
            instructions="\n".join(instructions),
            messages=items[len(instructions) :],
            tools=tools,
            stream=bool(body.get("stream")),
            body=body,
            headers=dict(http.headers),
            path=http.url.path,
            size=len(raw),
        )

    def _fail(self, request: ModelRequest, fail: Fail) -> Response:
        error = error_body(fail.message, fail.code)
        if fail.status == 200:
            failed = self._wires[request.api].failed(request, error)
            response = self._stream(map(_frame, failed)) if request.stream else _json(failed[0])
        else:
            response = _json(error, fail.status)
        # The SDK takes a wait of zero to mean its own, which is half a second.
        response.headers["retry-after-ms"] = str(max(1, round(fail.retry_after * 1000)))
        return response

    def _cut(self, request: ModelRequest, cut: Cut, http: Request) -> Response:
        wire, answer = self._wires[request.api], Answer(cut.text)
        drop = None if cut.clean else http
        if request.stream:
            return self._stream(map(_frame, wire.events(request, answer, self.chunk_size, cut=True)), drop)
        return self._stream([json.dumps(wire.whole(request, answer))[:-20]], drop, "application/json")

    def _stream(self, chunks: Iterable[str], drop: Request | None = None, kind: str = "text/event-stream") -> Response:
        async def paced() -> AsyncIterator[str]:
            for chunk in chunks:
                yield chunk
                await asyncio.sleep(self.pace)
            if drop:
                self._drop(drop.client)
                await drop.receive()

        return StreamingResponse(paced(), media_type=kind)


def _json(body: Json, status: int = 200) -> Response:
    return Response(json.dumps(body), status, media_type="application/json")


def _frame(event: Json | str) -> str:
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
