"""The transport to an agent in a Foundry project."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from ..errors import TurnError
from ..services import FOUNDRY_SCOPE, FoundryAgent
from ..settings import Settings
from .access import Access
from .link import FIRST_WAIT, Unavailable
from .responses import Failed, NotFound, Response, ResponsesClient
from .transport import Keep, Request, Update

_PROBE = "agent-core-probe"


class FoundryLink:
    def __init__(self, agent: FoundryAgent, settings: Settings) -> None:
        self.label = agent.label
        self._agent = agent
        url = agent.url or settings.foundry_project_endpoint or ""
        service = agent.model_copy(update={"url": url, "entra_scope": FOUNDRY_SCOPE})
        self._responses = (
            ResponsesClient(Access(service, settings), None if agent.is_ours else agent.name) if url else None
        )

    async def send(self, request: Request) -> AsyncGenerator[Update]:
        state: dict[str, Any] = request.state or {}
        try:
            for is_new in (not state, True):
                if is_new:
                    state = {"conversation": await self._client.new_conversation(request.caller.user_id)}
                    yield Keep(state)
                try:
                    async with aclosing(self._respond(request, state)) as updates:
                        async for update in updates:
                            yield update
                    return
                except NotFound:
                    # Foundry may have let the conversation go. The message was then not read.
                    if is_new or request.decisions:
                        raise
        except Failed as error:
            if request.decisions and error.code in ("approval_closed", "not_found"):
                raise Unavailable("it no longer waits for this approval. Ask again.") from None
            # Many agents put an exception's text in their message. Ours never do.
            why = error.message if self._agent.is_ours else f"{error.code[:60]!r}. Its own log says why."
            raise TurnError("remote_error", f"The {self.label} failed: {why}") from None

    async def _respond(self, request: Request, state: dict[str, Any]) -> AsyncGenerator[Update]:
        waiting = [id for id in state.get("waiting", ()) if id not in request.decisions]
        # A message cancels what waits at our own server. Other agents take none until that is answered.
        decisions = request.decisions or dict.fromkeys(waiting, False)
        conversation, user = state["conversation"], request.caller.user_id
        replies = self._client.respond(
            conversation, user, text=request.text, attachments=request.attachments, decisions=decisions
        )
        async with aclosing(replies):
            async for reply in replies:
                if not isinstance(reply, Response):
                    yield reply
                elif reply.specialist is None:
                    asked = [*(id for id in waiting if id not in decisions), *(ask.id for ask in reply.asks)]
                    yield Keep({"conversation": conversation, "waiting": list(dict.fromkeys(asked))})

    async def problem(self, seconds: float = FIRST_WAIT) -> str | None:
        """Start a conversation and delete it, which tries the address and the roles without calling a model."""
        try:
            async with asyncio.timeout(seconds):
                await self._client.forget(await self._client.new_conversation(_PROBE), _PROBE)
        except Unavailable as error:
            return str(error)
        except TimeoutError:
            return f"it has not answered within {seconds:g} s."
        return None

    async def close(self) -> None:
        if self._responses:
            await self._responses.aclose()

    @property
    def _client(self) -> ResponsesClient:
        if self._responses is None:
            raise Unavailable("FOUNDRY_PROJECT_ENDPOINT is not set. Set it to the project's URL.")
        return self._responses
