"""`/responses` and `/conversations`, with and without `/v1`."""

import asyncio
import secrets
import time
from collections import Counter
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, asynccontextmanager, nullcontext, suppress
from typing import Any

from msgspec.structs import replace
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from ...records import TurnRecord, UserMessage
from ...remote.access import FOUNDRY_CALL_HEADER, foundry_call
from ...runtime.documents import HEAD, TURN, conversation_key, read_head
from ...stores.base import Conflict, Key
from ...turn import Caller, Turn
from ..bodies import EventStream, json_response
from ..openai_api import ROUTER, Transcripts, parse, specialist_named
from ..refusals import Refusal
from ..service import Service
from .asking import Asked, Planner
from .foundry import FoundryConversations
from .headers import with_headers
from .ids import is_well_formed, new_response_id
from .records import Records
from .runs import Run


@asynccontextmanager
async def open_routes(service: Service) -> AsyncGenerator[Sequence[BaseRoute]]:
    settings = service.settings
    hosted = settings.foundry_hosting_environment and settings.foundry_project_endpoint
    door = Responses(service, foundry := FoundryConversations(settings) if hosted else None)
    table = [
        ("POST", "/responses", door.create),
        ("GET", "/responses/{id}", door.get),
        ("DELETE", "/responses/{id}", door.delete),
        ("POST", "/responses/{id}/cancel", door.cancel),
        ("GET", "/responses/{id}/input_items", door.input_items),
        ("POST", "/conversations", door.create_conversation),
        ("DELETE", "/conversations/{id:path}", door.delete_conversation),
    ]
    async with aclosing(foundry) if foundry else nullcontext():
        yield [
            Route(root + path, with_headers(endpoint, settings.foundry_session_id), methods=[method])
            for method, path, endpoint in table
            for root in ("", "/v1")
        ]


class Responses:
    def __init__(self, service: Service, foundry: FoundryConversations | None) -> None:
        self._foundry = foundry
        self._service = service
        self._settings = service.settings
        self._records = Records(service.runtime.conversations)
        self._transcripts = Transcripts(service)
        self._runs: dict[tuple[Caller, str], Run] = {}
        self._busy = Counter[Key]()
        self._planner = Planner(service, self._records, self._transcripts, self._busy)

    async def create(self, request: Request) -> Response:
        foundry_call.set(request.headers.get(FOUNDRY_CALL_HEADER) if self._foundry else None)
        asked = await self._with_foundrys_items(parse(await request.body(), Asked), request)
        chosen = self._id_from_foundry(asked, request)
        turn = Turn(
            caller=request.user,
            request_id=request.headers.get("idempotency-key") or chosen,
            agent=specialist_named(asked.model, self._service),
            stream=bool(asked.stream),
            persist=asked.store is not False,
        )
        turn = await self._planner.plan(asked, turn)
        self._service.check(turn)
        run = self._start(asked, turn, chosen)
        if run.background:
            await run.accepted.wait()
        if asked.stream:
            response = EventStream(run.frames() if run.background else _while_read(run))
        else:
            try:
                await asyncio.wait([run.task], timeout=0 if run.background else None)
            except asyncio.CancelledError:
                if not run.background:
                    run.cancel()
                raise
            if run.refusal and not run.background:
                raise run.refusal
            response = json_response(run.response)
        if session := run.response.get("agent_session_id"):
            response.headers["x-agent-session-id"] = session
        return response

    def _start(self, asked: Asked, turn: Turn, chosen: str | None) -> Run:
        key = conversation_key(turn.caller.user_id, turn.conversation or "")
        id = chosen or new_response_id(key)
        if (turn.caller, id) in self._runs:
            raise Refusal("busy", "A response with this id is still running.")
        run = Run(self._service, self._records, self._transcripts, turn, self._opening(asked, turn, id))
        self._runs[turn.caller, id] = run
        self._busy[key] += 1

        def forget(_: object) -> None:
            del self._runs[turn.caller, id]
            self._busy[key] -= 1
            if not self._busy[key]:
                del self._busy[key]

        run.task.add_done_callback(forget)
        return run

    def _opening(self, asked: Asked, turn: Turn, id: str) -> dict[str, Any]:
        optional = {
            "conversation": asked.conversation_id and {"id": asked.conversation_id},
            "agent_reference": asked.agent_reference,
            "agent_session_id": asked.agent_session_id or self._settings.foundry_session_id,
        }
        return {
            "id": id,
            "created_at": int(time.time()),
            "model": self._service.alone or turn.agent or ROUTER,
            "background": bool(asked.background),
            "store": turn.persist,
            "previous_response_id": asked.previous_response_id,
            "metadata": asked.metadata or {},
            "tools": [],
            "tool_choice": "auto",
            **{name: value for name, value in optional.items() if value},
        }

    async def _with_foundrys_items(self, asked: Asked, request: Request) -> Asked:
        """A conversation that is new to us may have been created with items, the question among them."""
        conversation, call_id = asked.conversation_id, foundry_call.get()
        if not (self._foundry and conversation and call_id):
            return asked
        found = await self._service.runtime.store.get(conversation_key(request.user.user_id, conversation), HEAD)
        if found and read_head(found).turns:
            return asked
        return replace(asked, input=[*await self._foundry.items(conversation, call_id), *asked.items])

    def _id_from_foundry(self, asked: Asked, request: Request) -> str | None:
        if not self._settings.foundry_hosting_environment:
            return None
        id = request.headers.get("x-agent-response-id") or asked.response_id
        if id and not is_well_formed(id):
            raise Refusal("bad_request", "The x-agent-response-id header, or response_id, is not a response id.")
        return id or None

    async def get(self, request: Request) -> Response:
        run = self._runs.get((request.user, request.path_params["id"]))
        streamed = request.query_params.get("stream", "").lower() == "true"
        if run and streamed:
            after = request.query_params.get("starting_after", "")
            return EventStream(run.frames(int(after[:9]) if after.isdecimal() else -1))
        if run:
            return json_response(run.response)
        record, _ = await self._records.read(request.user, request.path_params["id"])
        if streamed:
            raise Refusal("bad_request", "This response is not running here. Get it without stream=true.")
        return json_response(record.shown())

    async def cancel(self, request: Request) -> Response:
        """Answer once the response has ended, with how it did: it may complete first."""
        caller, id = request.user, request.path_params["id"]
        if run := self._runs.get((caller, id)):
            run.cancel()
            await asyncio.wait([run.task])
            return json_response(run.response)
        while True:
            record, etag = await self._records.read(caller, id)
            if not record.running:
                return json_response(record.shown())
            if not record.cancel:
                with suppress(Conflict):
                    await self._records.write(caller, replace(record, cancel=True), etag)
            await asyncio.sleep(0.1)

    async def delete(self, request: Request) -> Response:
        record, _ = await self._records.read(request.user, request.path_params["id"])
        if record.running:
            raise Refusal("bad_request", "This response is still running. Cancel it first.")
        await self._records.delete(request.user, record)
        return json_response({"id": record.response["id"], "object": "response", "deleted": True})

    async def input_items(self, request: Request) -> Response:
        """List the user's message that the response answered."""
        record, _ = await self._records.read(request.user, request.path_params["id"])
        key = conversation_key(request.user.user_id, record.conversation)
        found = await self._service.runtime.store.scan(key, TURN, after=record.turn - 1) if record.turn else []
        turns = [document.read(TurnRecord) for document in found[:1]]
        said = [entry for turn in turns for entry in turn.entries[turn.start :] if isinstance(entry, UserMessage)]
        id = f"msg_{record.response['id'].partition('_')[2]}" if said else None
        item = {"id": id, "type": "message", "role": "user", "status": "completed"}
        data = [item | {"content": _parts(message)} for message in said]
        return json_response({"object": "list", "data": data, "first_id": id, "last_id": id, "has_more": False})

    async def create_conversation(self, request: Request) -> Response:
        """Only an id is made: a conversation is stored with its first turn."""
        if parse(await request.body() or b"{}", dict[str, Any]).get("items"):
            raise Refusal("bad_request", "A conversation starts empty. Send the items as its first response's input.")
        id = f"conv_{secrets.token_hex(25)}"
        return json_response({"id": id, "object": "conversation", "created_at": int(time.time()), "metadata": {}})

    async def delete_conversation(self, request: Request) -> Response:
        id = request.path_params["id"]
        await self._service.runtime.conversations.delete(request.user, id)
        return json_response({"id": id, "object": "conversation.deleted", "deleted": True})


async def _while_read(run: Run) -> AsyncGenerator[bytes]:
    try:
        async with aclosing(run.frames()) as frames:
            async for body in frames:
                yield body
    finally:
        run.cancel()


def _parts(message: UserMessage) -> list[dict[str, str | None]]:
    parts: list[dict[str, str | None]] = [{"type": "input_text", "text": message.text}] if message.text else []
    for file in message.attachments:
        if file.media_type.startswith("image/"):
            parts.append({"type": "input_image", "image_url": file.uri, "detail": "auto"})
        else:
            field = "file_data" if file.uri.startswith("data:") else "file_url"
            parts.append({"type": "input_file", field: file.uri, "filename": file.name})
    return parts
