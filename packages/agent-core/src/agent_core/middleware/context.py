"""Context providers: an author's extra instructions, and the seat of our chat middleware."""

from collections.abc import Callable, Sequence
from typing import Any

from agent_framework import ContextProvider, SessionContext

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
        context.extend_middleware(self.source_id, self._middleware)
