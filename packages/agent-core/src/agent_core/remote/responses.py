"""A client for an agent's Responses endpoint: on Foundry, or an agent-core server anywhere."""

import re
from collections.abc import AsyncGenerator, Generator, Mapping, Sequence
from contextlib import AsyncExitStack, contextmanager, suppress
from typing import Any, cast
from urllib.parse import quote

import httpx2
import msgspec
from msgspec import Struct, field
from openai import APIError, APIStatusError, AsyncOpenAI, AsyncStream, RequestOptions

from ..records import Attachment, Usage
from ..services import FOUNDRY_SCOPE
from ..stores.base import digest
from ..turn import CALLER_HEADER
from .access import Access, caller_header, explain_status, never_sent
from .link import Interrupted, Unavailable
from .transport import Ask

_USER_ON_FOUNDRY = "x-ms-user-identity"
_OUR_HEADERS = {
    *("host", "accept", "accept-encoding", "content-type", "content-length", "user-agent", "authorization"),
    *("foundry-features", _USER_ON_FOUNDRY, CALLER_HEADER.lower()),
}
_ON_FOUNDRY = {
    403: "Foundry refused this identity (HTTP 403). It needs the role Foundry Agent Consumer and, to call for a user, "
    "UserIdentityImpersonation. A new role can take minutes to work.",
    404: "Foundry has no such agent (HTTP 404). Check its name, and that it is deployed.",
    424: "its container did not become ready (HTTP 424). `azd ai agent monitor` shows its log.",
}


class Problem(Struct):
    code: str | None = None
    message: str = ""


class Failed(Exception):
    """The agent took the request, or read it, and says why it has no answer."""

    def __init__(self, problem: Problem) -> None:
        self.code, self.message = problem.code or "error", problem.message[:500]


class NotFound(Unavailable):
    """The agent, or the conversation."""


class _Part(Struct):
    text: str | None = None
    refusal: str | None = None


class _Item(Struct):
    type: str
    id: str | None = None
    name: str | None = None
    arguments: Any = None
    content: list[_Part] | None = None


class Response(Struct):
    output: list[_Item] = field(default_factory=list[_Item])
    usage: Usage | None = None
    error: Problem | None = None
    specialist: str | None = None
    """Only an agent-core server gives this, and `value`."""
    value: Any = None

    @property
    def text(self) -> str:
        messages = [item.content or () for item in self.output if item.type == "message"]
        return "\n\n".join("".join(part.text or part.refusal or "" for part in parts) for parts in messages)

    @property
    def asks(self) -> list[Ask]:
        return [
            Ask(id=item.id, tool=item.name, arguments=msgspec.json.decode(item.arguments or "{}", type=dict[str, Any]))
            for item in self.output
            if item.type == "mcp_approval_request" and item.id and item.name
        ]


class ResponsesClient:
    """Nothing is sent twice. Its methods raise `Unavailable`, `Interrupted` or `Failed`."""

    def __init__(self, access: Access, agent: str | None = None) -> None:
        """The service's URL is the endpoint or, with the name of an `agent`, its Foundry project."""
        self._agent = agent
        self._access = access
        self._on_foundry = access.service.entra_scope == FOUNDRY_SCOPE
        self._opened = AsyncExitStack()
        self._opened.push_async_callback(access.close)
        self._sdk: AsyncOpenAI | None = None

    async def new_conversation(self, user: str | None) -> str:
        try:
            with self._failures():
                made = await self._open().post("/conversations", body={}, cast_to=object, options=await self._as(user))
                return msgspec.convert(cast(Any, made)["id"], str)
        except Interrupted as error:
            raise Unavailable(str(error)) from None
        except Failed as error:
            raise Unavailable(f"it would not start a conversation ({error.code}).") from None

    async def forget(self, conversation: str, user: str | None) -> None:
        """Delete a conversation, if the other side lets us."""
        with suppress(Unavailable, Interrupted, Failed), self._failures():
            path = f"/conversations/{quote(conversation, safe='')}"
            await self._open().delete(path, cast_to=object, options=await self._as(user))

    async def health(self) -> Any:
        with self._failures():
            return await self._open().get("/health", cast_to=object, options=await self._as(None))

    async def respond(
        self,
        conversation: str,
        user: str | None,
        *,
        text: str = "",
        attachments: Sequence[Attachment] = (),
        decisions: Mapping[str, bool],
        model: str | None = None,
    ) -> AsyncGenerator[str | Ask | Response]:
        """Yield the answer's text as it comes, then its requests for approval, and last the whole response."""
        items: list[Any] = [
            {"type": "mcp_approval_response", "approval_request_id": id, "approve": approve}
            for id, approve in decisions.items()
        ]
        if content := [*([{"type": "input_text", "text": text}] if text else []), *map(_file, attachments)]:
            items.append({"type": "message", "role": "user", "content": content})
        body = {"input": items, "conversation": conversation, "stream": True, **({"model": model} if model else {})}
        speaking = None
        with self._failures():
            events = await self._open().post(
                "/responses",
                body=body,
                cast_to=object,
                options=await self._as(user),
                stream=True,
                stream_cls=AsyncStream[Any],
            )
            async with events:
                async for event in events:
                    match event:
                        case {"type": "response.output_text.delta" | "response.refusal.delta", "delta": str(delta)}:
                            yield delta if speaking in (None, event.get("item_id")) else f"\n\n{delta}"
                            speaking = event.get("item_id", "")
                        case {"type": "response.completed", "response": whole}:
                            response = msgspec.convert(whole, Response)
                            for last in (response.text if speaking is None else "", *response.asks, response):
                                yield last
                            return
                        case {"type": "response.failed" | "response.incomplete" as kind, "response": whole}:
                            unfinished = Problem(kind.removeprefix("response."), "The response was not finished.")
                            raise Failed(msgspec.convert(whole, Response).error or unfinished)
                        case {"type": "error"}:
                            raise Failed(msgspec.convert(event, Problem))
                        case _:
                            pass
        raise Interrupted("it ended its reply without a result.")

    async def aclose(self) -> None:
        await self._opened.aclose()

    def _open(self) -> AsyncOpenAI:
        if self._sdk is None:
            service, http = self._access.service, self._access.client()
            self._opened.push_async_callback(http.aclose)
            http.event_hooks = {"request": [_keep_our_headers]}
            options: Any = {"api_key": "none", "http_client": http, "max_retries": 0, "timeout": http.timeout}
            if self._agent:
                from azure.ai.projects.aio import AIProjectClient

                project = AIProjectClient(service.url, self._access.credential, allow_preview=True)
                self._opened.push_async_callback(project.close)
                self._sdk = project.get_openai_client(agent_name=self._agent, **options)
            else:
                url = httpx2.URL(service.url)
                root = url.copy_with(path=url.path.rstrip("/").removesuffix("/responses"), query=None)
                query = ({"api-version": "v1"} if self._on_foundry else {}) | dict(url.params)
                self._sdk = AsyncOpenAI(base_url=root, default_query=query, **options)
        return self._sdk

    async def _as(self, user: str | None) -> RequestOptions:
        headers = {"Authorization": "Bearer none"} | await self._access.credentials()
        if user is not None and self._on_foundry:
            # Foundry takes these characters and ':', which is left to mark a digest.
            is_plain = re.fullmatch(r"[\w.@-]{1,256}", user, re.ASCII)
            headers[_USER_ON_FOUNDRY] = user if is_plain else f"digest:{digest(user)}"
        elif user is not None:
            headers |= caller_header(user)
        return {"headers": headers}

    @contextmanager
    def _failures(self) -> Generator[None]:
        try:
            yield
        except APIStatusError as error:
            raise self._refusal(error.status_code, error.body) from None
        except (APIError, httpx2.HTTPError, ValueError, KeyError, TypeError) as error:
            raise (Unavailable if never_sent(error) else Interrupted)(self._access.explain(error)) from None

    def _refusal(self, status: int, body: object) -> Exception:
        why = (self._on_foundry and _ON_FOUNDRY.get(status)) or explain_status(status)
        if status in (400, 409, 413):
            with suppress(msgspec.ValidationError):
                return Failed(msgspec.convert(body, Problem))
        if status == 404:
            return NotFound(why)
        return Interrupted(why) if status in (408, 500, 502, 504) else Unavailable(why)


async def _keep_our_headers(request: httpx2.Request) -> None:
    """The SDK adds what OPENAI_CUSTOM_HEADERS and the like hold, which is for OpenAI."""
    for name in set(request.headers) - _OUR_HEADERS:
        del request.headers[name]


def _file(file: Attachment) -> dict[str, Any]:
    if file.media_type.startswith("image/"):
        return {"type": "input_image", "image_url": file.uri, "detail": "auto"}
    if file.uri.startswith("data:"):
        return {"type": "input_file", "file_data": file.uri, "filename": file.name or "file"}
    return {"type": "input_file", "file_url": file.uri}
