"""The A2A transport: one checked card and one HTTP client for each remote agent."""

import asyncio
import base64
import secrets
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, cast

import httpx2
from a2a.client import A2AClientError, Client, ClientCallContext, ClientConfig, ClientFactory
from a2a.types import (
    AgentCard,
    CancelTaskRequest,
    GetTaskRequest,
    Message,
    Part,
    Role,
    SendMessageRequest,
    StreamResponse,
    TaskState,
)
from a2a.utils.errors import A2AError, InvalidParamsError, TaskNotFoundError, UnsupportedOperationError
from google.protobuf.json_format import ParseDict

from ..errors import TurnError, causes
from ..records import Attachment
from ..services import RemoteAgent
from ..settings import Settings
from .a2a_card import check_card, fetch_card
from .a2a_reply import ReplyReader, data_in
from .access import Access, caller_header, never_sent
from .link import Interrupted, Link, Unavailable
from .transport import Ask, Declined, Keep, Request, Update

_TASK_IS_OVER = (TaskNotFoundError, UnsupportedOperationError, InvalidParamsError)
_ANSWERED = (TaskState.TASK_STATE_COMPLETED, TaskState.TASK_STATE_INPUT_REQUIRED)


@dataclass
class _Error:
    """As agent-core servers report it, in words that are safe to show."""

    code: str
    message: str


@dataclass
class Peer:
    http: httpx2.AsyncClient
    card: AgentCard = field(init=False)
    client: Client = field(init=False)


class A2aLink(Link[Peer]):
    def __init__(self, agent: RemoteAgent, settings: Settings) -> None:
        super().__init__(agent.label)
        self._agent = agent
        self._access = Access(agent, settings)

    async def send(self, request: Request) -> AsyncGenerator[Update]:
        state: dict[str, Any] = request.state or {}
        context = state.get("context", request.context)
        # A new message withdraws a request for approval, whose task it does not continue.
        task = state.get("task", "") if request.decisions or not state.get("approval") else ""
        reader = ReplyReader(state.get("seen", ()) if task else ())
        async with self.use() as peer:
            headers = await self._access.credentials() | caller_header(request.caller.user_id)
            call = ClientCallContext(service_parameters=headers | self._access.call_header())
            try:
                async with aclosing(_events(peer.client, _message(request, context, task), call)) as events:
                    async for event in events:
                        for update in reader.read(event):
                            yield update
                pause, deadline = 0.05, time.monotonic() + self._agent.timeout_seconds
                while reader.is_busy:
                    if time.monotonic() > deadline:
                        raise TimeoutError
                    await asyncio.sleep(pause := min(pause * 1.5, 1))
                    for update in reader.read_task(
                        await peer.client.get_task(GetTaskRequest(id=reader.task), context=call)
                    ):
                        yield update
            except (asyncio.CancelledError, GeneratorExit):
                # An approved tool is left to finish.
                if reader.is_busy and not request.decisions:
                    self._start(self._cancel(reader.task, call))
                raise
            except Exception as error:
                self.drop(peer)
                raise self._failure(error, begun=bool(reader.task)) from None
        self._check_end(reader, request)
        last = list(reader.finish())
        kept: dict[str, Any] = {"context": now} if (now := reader.context or context) != request.context else {}
        if reader.status.state == TaskState.TASK_STATE_INPUT_REQUIRED:
            kept |= {"task": reader.task, "seen": reader.seen, "approval": any(isinstance(u, Ask) for u in last)}
        for update in (Keep(kept or None), *last):
            yield update

    @asynccontextmanager
    async def connect(self) -> AsyncGenerator[Peer]:
        async with self._access.client() as http:
            await self.refresh(peer := Peer(http))
            yield peer

    async def refresh(self, value: Peer) -> None:
        agent = self._agent
        card = await fetch_card(value.http, agent, await self._access.credentials() if agent.private_card else {})
        check_card(card, agent, self._access.settings)
        config = ClientConfig(httpx_client=value.http, supported_protocol_bindings=["JSONRPC", "HTTP+JSON"])
        try:
            value.card, value.client = card, ClientFactory(config).create(card)
        except ValueError:
            raise Unavailable("its card offers neither JSONRPC nor HTTP+JSON.") from None

    def explain(self, error: BaseException) -> str:
        return self._access.explain(error)

    async def close(self) -> None:
        await super().close()
        await self._access.close()

    async def _cancel(self, task: str, call: ClientCallContext) -> None:
        with suppress(Exception):
            async with self.use() as peer:
                await peer.client.cancel_task(CancelTaskRequest(id=task), context=call)

    def _failure(self, error: Exception, *, begun: bool) -> Exception:
        statuses = [cause.response.status_code for cause in causes(error) if isinstance(cause, httpx2.HTTPStatusError)]
        if not begun and (never_sent(error) or any(status < 500 for status in statuses)):
            return Unavailable(self.explain(error))
        if isinstance(error, A2AError) and not isinstance(error, A2AClientError):
            return TurnError("remote_error", f"The {self.label} answered with {type(error).__name__}.")
        return Interrupted(self.explain(error))

    def _check_end(self, reader: ReplyReader, request: Request) -> None:
        state = reader.status.state
        if state == TaskState.TASK_STATE_REJECTED:
            raise Declined
        if state == TaskState.TASK_STATE_UNSPECIFIED:
            raise Interrupted("it ended its reply without a result.")
        if state not in _ANSWERED and (error := data_in(reader.status.message, "error", _Error)):
            if request.decisions and error.code in ("approval_closed", "not_found"):
                raise Unavailable("it no longer waits for this approval. Ask again.")
            raise TurnError("remote_error", f"The {self.label} failed: {error.message[:500]}")
        if state not in _ANSWERED:
            # Its own words stay out: many agents put an exception's text there.
            how = TaskState.Name(state).removeprefix("TASK_STATE_").lower().replace("_", "-")
            raise TurnError("remote_error", f"The {self.label} ended its task as {how!r}. Its own log says why.")


async def _events(client: Client, message: Message, call: ClientCallContext) -> AsyncGenerator[StreamResponse]:
    for task in dict.fromkeys([message.task_id, ""]):
        message.task_id, begun = task, False
        events = client.send_message(SendMessageRequest(message=message), context=call)
        try:
            async with aclosing(cast(AsyncGenerator[StreamResponse], events)) as stream:
                async for event in stream:
                    begun = True
                    yield event
            return
        except _TASK_IS_OVER:
            # After a restart the agent may have forgotten the task. It has then refused the message unread.
            if begun or not task:
                raise


def _message(request: Request, context: str, task: str) -> Message:
    parts = [Part(text=request.text)] if request.text else []
    if request.decisions:
        parts.append(ParseDict({"data": {"decisions": dict(request.decisions)}}, Part()))
    parts += map(_file, request.attachments)
    return Message(message_id=secrets.token_hex(16), role=Role.ROLE_USER, context_id=context, task_id=task, parts=parts)


def _file(file: Attachment) -> Part:
    head, _, data = file.uri.partition(",")
    if head.startswith("data:") and head.endswith(";base64"):
        return Part(raw=base64.b64decode(data), media_type=file.media_type, filename=file.name)
    return Part(url=file.uri, media_type=file.media_type, filename=file.name)
