"""Logs of agent runs and tool calls: names and timings, and no content unless `log_content` is on."""

import logging
import time
import traceback
from collections.abc import Awaitable, Callable

from agent_framework import AgentContext, AgentMiddleware, FunctionInvocationContext, FunctionMiddleware

from ..config import HANDOFF_PREFIX
from ..scope import current_turn
from ..settings import Settings
from .masking import mask

agents_log = logging.getLogger("agent_core.agents")
tools_log = logging.getLogger("agent_core.tools")


def log_failure(log: logging.Logger, what: str, error: BaseException, settings: Settings) -> None:
    """Log where an exception came from. Its text often quotes the user, so that counts as content."""
    text = f": {mask(str(error))!r}" if settings.log_content else " (set AGENTCORE_LOG_CONTENT=true for its text)"
    frames = "".join(traceback.format_tb(error.__traceback__, limit=-5)).rstrip()
    log.error("%s raised %s%s\n%s", what, type(error).__name__, text, frames)


def log_handoff(source: str, target: str) -> None:
    agents_log.info("handoff from=%s to=%s conversation=%r", source, target, _conversation())


class AgentLog(AgentMiddleware):
    async def process(self, context: AgentContext, call_next: Callable[[], Awaitable[None]]) -> None:
        name, started = context.agent.name, time.perf_counter()

        def log(outcome: str = "ended") -> None:
            agents_log.info("run agent=%s %s ms=%.0f conversation=%r", name, outcome, _ms(started), _conversation())

        try:
            await call_next()
        except BaseException as error:
            log(f"failed={getattr(error, 'code', type(error).__name__)}")
            raise
        if context.stream:
            # The model has not been called yet: that happens as the stream is read.
            context.stream_cleanup_hooks.append(log)
        else:
            log()


class FunctionLog(FunctionMiddleware):
    def __init__(self, agent: str, settings: Settings) -> None:
        self._agent = agent
        self._content = settings.log_content

    async def process(self, context: FunctionInvocationContext, call_next: Callable[[], Awaitable[None]]) -> None:
        name = context.function.name
        if name.startswith(HANDOFF_PREFIX) or not tools_log.isEnabledFor(logging.INFO):
            return await call_next()
        started, outcome = time.perf_counter(), "ended"
        try:
            await call_next()
        except BaseException as error:
            outcome = f"failed={type(error).__name__}"
            raise
        finally:
            if self._content:
                result = [part.text for part in context.function.parse_result(context.result)]
                outcome += f" arguments={mask(dict(context.arguments))!r} result={mask(result)!r}"
            tools_log.info("tool agent=%s tool=%s %s ms=%.0f", self._agent, name, outcome, _ms(started))


def _ms(since: float) -> float:
    return (time.perf_counter() - since) * 1000


def _conversation() -> str | None:
    scope = current_turn.get(None)
    return scope.conversation if scope else None
