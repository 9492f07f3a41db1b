"""The default mode: the matcher picks who starts, and agents hand the message on through triage."""

from collections.abc import Awaitable, Callable
from functools import cache, partial
from typing import Any

from agent_framework import Agent, ChatContext, ChatMiddleware, Content, FunctionTool

from agent_core.config import HANDOFF_PREFIX, TRIAGE
from agent_core.factory import Team
from agent_core.scope import TurnScope, current_run

from .catalogue import Catalogue
from .trip import Trip, current_trip, withdraw
from .workflows import Workflows, current_leg

_TRIAGE = (
    "You pass each message to the specialist who can handle it: call that handoff tool, and write nothing. "
    "If the message has parts for several specialists, call each one's tool. Never pass it back to one who has "
    "just declined it. For a greeting, or if no one fits, reply briefly in the user's language with what can be asked."
)
_HAND_BACK = f"If the user asks for something outside your job, call {HANDOFF_PREFIX}{TRIAGE}."


class HandoffMode:
    def __init__(self, team: Team) -> None:
        self._team = team
        self._catalogue = Catalogue(team)
        self._steering = _Steering(team, self._catalogue)
        self._workflows = Workflows(cache(self._agent))

    async def run(self, scope: TurnScope) -> None:
        if await self._catalogue.answer_without_triage(scope):
            return
        trip = Trip(scope, self._catalogue.starters(scope))
        while trip.queue:
            if trip.queue[0][0] == TRIAGE:
                await self._workflows.run(self._catalogue.match(scope).candidates[0])
            else:
                await self._workflows.run_without(trip.next())
        trip.end()

    def _agent(self, name: str) -> Agent[Any]:
        if name == TRIAGE:
            return self._team.agent(self._catalogue.triage(_TRIAGE, model="fast"), steering=[self._steering])
        return self._team.agent(self._team.registry[name], instructions=_HAND_BACK, steering=[self._steering])


class _Steering(ChatMiddleware):
    """Offers this turn's handoff tools, in a fixed order, and queues the handoffs that the model makes."""

    def __init__(self, team: Team, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._tool = cache(partial(_handoff_tool, team))

    async def process(self, context: ChatContext, call_next: Callable[[], Awaitable[None]]) -> None:
        trip, leg = current_trip.get(), current_leg.get()
        names = self._catalogue.offered(trip.scope) if current_run.get().config.name == TRIAGE else [TRIAGE]
        targets = {HANDOFF_PREFIX + name: name for name in names}
        options: dict[str, Any] = dict(context.options or {})
        own = [tool for tool in options.get("tools", ()) if not getattr(tool, "name", "").startswith(HANDOFF_PREFIX)]
        options["tools"] = [*own, *map(self._tool, names)]
        # The workflow turns parallel calls off. Triage needs them for a message with several parts.
        options.pop("allow_multiple_tool_calls", None)
        context.options = options
        await call_next()

        def target_of(call: Content) -> str | None:
            return targets.get(call.name or "")

        calls = trip.take_handoffs(context, target_of)
        # The workflow carries out a handoff to its other member. Any other waits in the queue.
        if calls and trip.queue and trip.queue[0][0] == target_of(calls[0]) in leg.members:
            leg.next_is_due = True
            del calls[0]
        withdraw(context, calls)


def _handoff_tool(team: Team, target: str) -> FunctionTool:
    """Describe a handoff to the model. The framework's own tool of this name takes no note."""
    if target == TRIAGE:
        # The next specialist cannot see this one's tool results.
        note = {"type": "string", "description": "What is left to do, with the facts that you found."}
        description, schema = "Pass the message on.", {"properties": {"note": note}, "required": ["note"]}
    else:
        description = team.registry[target].config.description
        schema = {"properties": {"note": {"type": "string", "description": "Their part, if there are several."}}}
    return FunctionTool(name=HANDOFF_PREFIX + target, description=description, input_model={"type": "object", **schema})
