"""Context providers: an author's extra instructions, and the seat of our chat middleware."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from agent_framework import ChatContext, ChatMiddleware, ContextProvider, SessionContext

from ..config import is_routing_tool
from ..errors import ConfigError
from ..scope import current_run
from ..tools.injection import with_injection


class Instructions(ContextProvider):
    """Adds what a `context=` function returns to the agent's instructions."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(f"context.{getattr(function, '__name__', 'function')}")
        self._function = with_injection(function)

    async def before_run(self, *, context: SessionContext, **kwargs: Any) -> None:
        if text := await self._function():
            context.extend_instructions(self.source_id, text)


class InnerMiddleware(ContextProvider):
    """Installs chat middleware inside the framework's history handling, where it sees the whole request.

    Passed to `Agent(middleware=...)` it would run outside that, and see only the newest messages.
    """

    def __init__(self, middleware: Sequence[Any]) -> None:
        super().__init__("middleware")
        self._middleware = list(middleware)

    async def before_run(self, *, context: SessionContext, **kwargs: Any) -> None:
        context.extend_middleware(self.source_id, [_RefuseRoutingNames(context), *self._middleware])


class _RefuseRoutingNames(ChatMiddleware):
    """The router's tools pass no approval or guardrail, so a provider's must not be taken for one."""

    def __init__(self, provided: SessionContext) -> None:
        self._provided = provided

    async def process(self, context: ChatContext, call_next: Callable[[], Awaitable[None]]) -> None:
        for tool in self._provided.tools:
            if is_routing_tool(name := getattr(tool, "name", None) or getattr(tool, "__name__", "")):
                has = f"A context provider of {current_run.get().config.name!r} has a tool named {name!r}"
                raise ConfigError(f"{has}, which the platform uses. Rename it.")
        await call_next()
