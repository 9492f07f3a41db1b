"""The routes under `/api`."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, asynccontextmanager

from msgspec import Struct
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from ...events import Event
from ...records import Attachment
from ...turn import Turn
from ..bodies import EventStream, frame, json_response
from ..openai_api import parse
from ..refusals import Refusal
from ..service import Service
from . import views
from .files import page_routes
from .live import with_html

LONGEST_PAGE = 200


class Asked(Struct, forbid_unknown_fields=True):
    text: str = ""
    attachments: tuple[Attachment, ...] = ()
    decisions: dict[str, bool] = {}
    conversation: str | None = None
    request_id: str | None = None
    agent: str | None = None
    mode: str | None = None
    stream: bool = False
    html: bool = False


@asynccontextmanager
async def open_routes(service: Service) -> AsyncGenerator[Sequence[BaseRoute]]:
    api = Api(service)
    yield [
        Route("/api/turns", api.run_turn, methods=["POST"]),
        Route("/api/assistant", api.describe),
        Route("/api/conversations", api.list_conversations),
        Route("/api/conversations/{id:path}", api.show_conversation),
        Route("/api/conversations/{id:path}", api.delete_conversation, methods=["DELETE"]),
        Route("/api/approvals", api.list_approvals),
        Route("/api/approvals/{id}", api.show_approval),
        *await asyncio.to_thread(page_routes, service.settings),
    ]


class Api:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._conversations = service.runtime.conversations
        self._assistant = views.assistant(service)

    async def run_turn(self, request: Request) -> Response:
        asked = parse(await request.body(), Asked)
        turn = Turn(
            caller=request.user,
            text=asked.text,
            attachments=asked.attachments,
            decisions=asked.decisions,
            conversation=asked.conversation,
            request_id=asked.request_id,
            agent=asked.agent,
            mode=asked.mode,
        )
        if not asked.stream:
            return json_response(await self._service.answer(turn))
        self._service.check(turn)
        events = self._service.run(turn)
        return EventStream(_frames(with_html(events) if asked.html else events))

    async def describe(self, request: Request) -> Response:
        return _private({**self._assistant, "user": request.user.user_id})

    async def list_conversations(self, request: Request) -> Response:
        start = _number(request, "offset", 0, range(1_000_001))
        end = start + _number(request, "limit", 50, range(1, LONGEST_PAGE + 1))
        heads = await self._conversations.recent(request.user, end + 1)
        listed = [views.summary(head) for head in heads[start:end]]
        return _private({"conversations": listed, "next_offset": end if len(heads) > end else None})

    async def show_conversation(self, request: Request) -> Response:
        found = await self._conversations.read(request.user, request.path_params["id"])
        return _private(await asyncio.to_thread(views.conversation, found, request.user))

    async def delete_conversation(self, request: Request) -> Response:
        await self._conversations.delete(request.user, request.path_params["id"])
        return Response(status_code=204)

    async def list_approvals(self, request: Request) -> Response:
        found = await self._conversations.approvals(request.user)
        return _private({"approvals": [views.approval(approval, request.user) for approval in found]})

    async def show_approval(self, request: Request) -> Response:
        found = await self._conversations.approval(request.user, request.path_params["id"])
        return _private(views.approval(found, request.user))


async def _frames(events: AsyncGenerator[Event | Struct]) -> AsyncGenerator[bytes]:
    async with aclosing(events):
        async for event in events:
            yield frame(event)


def _private(value: object) -> Response:
    response = json_response(value)
    response.headers.update({"cache-control": "no-store", "x-content-type-options": "nosniff"})
    return response


def _number(request: Request, name: str, default: int, allowed: range) -> int:
    given = request.query_params.get(name, str(default))
    if not (given.isdecimal() and len(given) < 10 and int(given) in allowed):
        raise Refusal("bad_request", f"`{name}` must be a whole number from {allowed[0]} to {allowed[-1]:,}.")
    return int(given)
