"""A message's way through the agents in one turn: who is offered what, and who goes next."""

from collections import deque
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, cast

from agent_framework import ChatContext, ChatMiddleware, ChatResponse, Content, FunctionTool

from agent_core.config import HANDOFF_PREFIX, TRIAGE
from agent_core.events import RoutedBy
from agent_core.middleware.logs import log_handoff
from agent_core.records import Handoff
from agent_core.scope import TurnScope, current_run
from agent_core.scope.turn_scope import storable


@dataclass(kw_only=True)
class Trip:
    scope: TurnScope
    shortlist: Callable[[], list[str]]
    """Works out whom triage should be offered. Most turns never ask."""
    queue: deque[tuple[str, RoutedBy]] = field(default_factory=deque[tuple[str, RoutedBy]])
    found: list[str] = field(default_factory=list[str])
    """Specialists that triage's searches turned up."""
    members: tuple[str, ...] = ()
    """Of the workflow that is running."""
    unserved: list[str] = field(default_factory=list[str])
    """Handoffs that came after the limit."""
    handoffs: int = 0
    handed_back: bool = False
    next_is_due: bool = False
    """The workflow has been told to run the agent at the head of the queue."""

    def finished(self) -> bool:
        """The workflow asks this before an agent runs, and again if the agent ends without handing off."""
        if not self.next_is_due:
            return True
        self.next_is_due = False
        name, by = self.queue.popleft()
        self.scope.route(name, by, only_if_it_speaks=name == TRIAGE)
        return False

    def hand_off(self, source: str, target: str, note: str) -> None:
        if any(target == queued for queued, _ in self.queue):
            return
        if self.handoffs >= self.scope.settings.max_handoffs:
            self.unserved.append(target)
            return
        self.handoffs += 1
        self.handed_back |= target == TRIAGE
        self.queue.append((target, "handoff" if self.handed_back and target != TRIAGE else "triage"))
        self.scope.entries.append(Handoff(agent=source, to=target, note=storable(note)))
        log_handoff(source, target)


current_trip: ContextVar[Trip] = ContextVar("current_trip")


class Steering(ChatMiddleware):
    """Offers this turn's handoff tools, in a fixed order, and queues the handoffs that the model makes."""

    def __init__(self, tool: Callable[[str], FunctionTool]) -> None:
        self._tool = tool

    async def process(self, context: ChatContext, call_next: Callable[[], Awaitable[None]]) -> None:
        trip, run = current_trip.get(), current_run.get()
        source = run.config.name
        targets = sorted({*trip.shortlist(), *trip.found}) if source == TRIAGE else [TRIAGE]
        options: dict[str, Any] = dict(context.options or {})
        own = [tool for tool in options.get("tools", ()) if not getattr(tool, "name", "").startswith(HANDOFF_PREFIX)]
        options["tools"] = [*own, *map(self._tool, targets)]
        # The workflow turns parallel calls off. Triage needs them for a message with several parts.
        options.pop("allow_multiple_tool_calls", None)
        context.options = options
        await call_next()

        messages = cast(ChatResponse[Any], context.result).messages
        calls = [
            content
            for message in messages
            for content in message.contents
            if content.type == "function_call" and _target_of(content) in targets
        ]
        for call in calls:
            trip.hand_off(source, _target_of(call), str((call.parse_arguments() or {}).get("note") or ""))
            run.yielded = True
        # The workflow carries out a handoff to its other member. Any other waits for a workflow of its own.
        if calls and trip.queue and trip.queue[0][0] == _target_of(calls[0]) in trip.members:
            trip.next_is_due = True
            del calls[0]
        for message in messages:
            message.contents = [content for content in message.contents if all(content is not c for c in calls)]


def _target_of(call: Content) -> str:
    name = call.name or ""
    return name.removeprefix(HANDOFF_PREFIX) if name.startswith(HANDOFF_PREFIX) else ""
