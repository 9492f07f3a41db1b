"""Holds an approved call to one run, and notes how that went, whatever the middleware around it does."""

from collections.abc import Awaitable, Callable

from agent_framework import FunctionInvocationContext, MiddlewareFailure

from ..errors import ToolError
from ..records import Outcome

APPROVED = "agent_core.approved"
"""The key of an `ApprovedCall` in its context's metadata."""


class ApprovedCall:
    def __init__(self) -> None:
        self.outcome: Outcome | None = None
        """None until the tool is reached. It stays `running` if the tool is interrupted."""
        self._result: object = None
        self._error: Exception = ToolError("an approved call runs only once.")

    async def make(self, context: FunctionInvocationContext, call: Callable[[], Awaitable[None]]) -> None:
        """Run the tool the first time. Middleware that tries again gets the same result or error."""
        if self.outcome is None:
            self.outcome = "running"
            try:
                await call()
            except MiddlewareFailure:
                raise
            except Exception as error:
                self.outcome, self._error = "failed", error
            else:
                self.outcome, self._result = "succeeded", context.result
        if self.outcome != "succeeded":
            raise self._error
        context.result = self._result
