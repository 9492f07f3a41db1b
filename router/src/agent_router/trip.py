"""A message's way through the agents in one turn: who goes next, up to the limit on handoffs."""

from collections import deque
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any, cast

from agent_framework import ChatContext, ChatResponse, Content

from agent_core.config import TRIAGE
from agent_core.events import RoutedBy
from agent_core.middleware.logs import log_handoff
from agent_core.middleware.model_calls import contents_of
from agent_core.records import Handoff
from agent_core.scope import TurnScope, current_run
from agent_core.scope.turn_scope import storable


class Trip:
    def __init__(self, scope: TurnScope, starters: Iterable[tuple[str, RoutedBy]]) -> None:
        self.scope = scope
        self.queue = deque(starters)
        self._unserved: list[str] = []
        self._handoffs = 0
        self._passed_on = False
        current_trip.set(self)

    def next(self) -> str:
        name, by = self.queue.popleft()
        self.scope.route(name, by, only_if_it_speaks=name == TRIAGE)
        return name

    def take_handoffs(self, context: ChatContext, target_of: Callable[[Content], str | None]) -> list[Content]:
        """Queue the handoffs among the model's calls, and return those calls."""
        run, calls = current_run.get(), list[Content]()
        for content in contents_of(cast(ChatResponse[Any], context.result)):
            if content.type == "function_call" and (target := target_of(content)):
                self._hand_off(run.config.name, target, str((content.parse_arguments() or {}).get("note") or ""))
                run.yielded = True
                calls.append(content)
        return calls

    def end(self) -> None:
        """Tell the user about whatever the limit on handoffs left undone."""
        if not self._unserved:
            return
        self.scope.route(TRIAGE, "triage")
        if self._passed_on:
            text = "I could not work out who should handle the rest of this. Could you clarify what you need?"
        else:
            text = f"I have not got to the parts for {', '.join(self._unserved)}. Please ask for those next."
        self.scope.reply(TRIAGE, text)

    def _hand_off(self, source: str, target: str, note: str) -> None:
        if any(target == queued for queued, _ in self.queue):
            return
        self._passed_on |= source != TRIAGE
        if self._handoffs >= self.scope.settings.max_handoffs:
            self._unserved.append(target)
            return
        self._handoffs += 1
        self.queue.append((target, "handoff" if self._passed_on and target != TRIAGE else "triage"))
        self.scope.entries.append(Handoff(agent=source, to=target, note=storable(note)))
        log_handoff(source, target)


current_trip: ContextVar[Trip] = ContextVar("current_trip")


def withdraw(context: ChatContext, calls: list[Content]) -> None:
    """Take calls out of the model's response, so that the framework does not make them."""
    for message in cast(ChatResponse[Any], context.result).messages:
        message.contents = [content for content in message.contents if all(content is not call for call in calls)]
