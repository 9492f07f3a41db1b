"""Two-member handoff workflows, lent to one turn at a time.

The framework connects every pair of members and copies the conversation to each, so a workflow holds only triage and
one specialist. When triage picks someone else, that specialist's workflow runs next.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from agent_framework import Agent, Message, Workflow
from agent_framework_orchestrations import HandoffBuilder

from agent_core.config import TRIAGE

_MOST_IDLE = 200


class Workflows:
    def __init__(self, agent: Callable[[str], Agent[Any]], finished: Callable[[list[Message]], bool]) -> None:
        self._agent = agent
        self._finished = finished
        self._idle: defaultdict[tuple[str, str], list[Workflow]] = defaultdict(list)

    async def run(self, start: str, other: str) -> None:
        """Run the workflow of these two from `start`. One that fails is dropped."""
        idle = self._idle[start, other]
        workflow = idle.pop() if idle else self._build(start, other)
        # Agents take their input from the turn's log, so nothing of the user's need enter the workflow.
        await workflow.run(TRIAGE)
        if len(idle) < _MOST_IDLE:
            for executor in workflow.get_executors_list():
                await executor.on_checkpoint_restore({})
            idle.append(workflow)

    def _build(self, start: str, other: str) -> Workflow:
        first, second = self._agent(start), self._agent(other)
        builder = HandoffBuilder(participants=[first, second], termination_condition=self._finished)
        return builder.with_start_agent(first).build()
