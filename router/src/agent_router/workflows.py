"""Two-member handoff workflows, lent to one turn at a time.

The framework connects every pair of members and copies the conversation to each, so a workflow holds only triage and
the likeliest specialist. When triage picks someone else, that specialist runs next, alone.
"""

from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from agent_framework import (
    Agent,
    FunctionInvocationContext,
    FunctionMiddleware,
    FunctionTool,
    Message,
    MiddlewareTermination,
    Workflow,
)
from agent_framework_orchestrations import HandoffBuilder

from agent_core.config import HANDOFF_PREFIX, TRIAGE

from .trip import current_trip

_MOST_IDLE = 200


@dataclass
class Leg:
    """One run of one workflow, or of a specialist outside any."""

    members: tuple[str, str]
    next_is_due: bool = True
    """The workflow has been told to run the agent at the head of the trip's queue."""


current_leg: ContextVar[Leg] = ContextVar("current_leg")


class Workflows:
    def __init__(self, agent: Callable[[str], Agent[Any]]) -> None:
        self._agent = agent
        self._idle: defaultdict[str, list[Workflow]] = defaultdict(list)
        self._hand_back = FunctionTool(name=HANDOFF_PREFIX + TRIAGE, func=lambda: None, input_model={"type": "object"})

    async def run(self, specialist: str) -> None:
        """Run the workflow of triage and this specialist, from triage. One that fails is dropped."""
        idle = self._idle[specialist]
        workflow = idle.pop() if idle else self._build(specialist)
        current_leg.set(Leg((TRIAGE, specialist)))
        # Agents take their input from the turn's log, so nothing of the user's need enter the workflow.
        await workflow.run("start")
        if len(idle) < _MOST_IDLE:
            for executor in workflow.get_executors_list():
                await executor.on_checkpoint_restore({})
            idle.append(workflow)

    async def run_without(self, specialist: str) -> None:
        """Run a specialist until it answers or hands back. Most turns do only this, so it needs no workflow."""
        current_leg.set(Leg((TRIAGE, specialist)))
        await self._agent(specialist).run(tools=[self._hand_back], middleware=[_EndAtHandBack()])

    def _build(self, specialist: str) -> Workflow:
        triage = self._agent(TRIAGE)
        builder = HandoffBuilder(participants=[triage, self._agent(specialist)], termination_condition=_finished)
        return builder.with_start_agent(triage).build()


class _EndAtHandBack(FunctionMiddleware):
    """Ends the run as a workflow would: after any tools called beside the handoff, with no more model calls."""

    async def process(self, context: FunctionInvocationContext, call_next: Callable[[], Awaitable[None]]) -> None:
        if context.function.name == HANDOFF_PREFIX + TRIAGE:
            context.result = "Passed on."
            raise MiddlewareTermination(result=context.result)
        await call_next()


def _finished(_: list[Message]) -> bool:
    """The workflow asks this before an agent runs, and again if the agent ends without handing off."""
    leg = current_leg.get()
    if not leg.next_is_due:
        return True
    leg.next_is_due = False
    current_trip.get().next()
    return False
