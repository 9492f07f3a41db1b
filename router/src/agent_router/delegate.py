"""The delegate mode: one agent asks specialists as tools, several at once, and combines their answers."""

from functools import cache
from typing import Any

from agent_framework import Agent, MiddlewareFailure

from agent_core.config import TRIAGE
from agent_core.errors import ToolError, TurnError, did_you_mean
from agent_core.factory import Team
from agent_core.middleware.logs import log_handoff
from agent_core.records import Handoff, ToolUse
from agent_core.scope import TurnScope, current_turn
from agent_core.scope.turn_scope import storable
from agent_core.tools.binding import bind_tool

from .catalogue import Catalogue, resumed

_INSTRUCTIONS = (
    "You answer by asking specialists, and the user sees only what you write. Ask all that a message needs at once, "
    "then combine their answers, keeping their figures, citations and questions. Add no facts of your own. "
    "For a greeting, or if no one fits, reply briefly in the user's language with what can be asked."
)
_ELSEWHERE = " Some specialists see only the latest message, so put in each request what they need from earlier ones."
_CONSULTED = "Do only the part that triage passes to you."
_ITS_OWN_TROUBLE = ("unavailable", "remote_error", "timeout", "empty_response", "invalid_output", "input_too_long")
"""Failures of one specialist, after which the others' answers are still worth giving."""


class DelegateMode:
    def __init__(self, team: Team) -> None:
        self._team = team
        self._catalogue = Catalogue(team)
        self._ask = bind_tool(self.ask_specialist)
        self._elsewhere = team.registry.delegates(team.settings)
        instructions = _INSTRUCTIONS + (_ELSEWHERE if self._elsewhere else "")
        self._lead = team.agent(self._catalogue.triage(instructions, tools=(self._ask,), context=[self._roster]))
        self._consultant = cache(self._agent)

    async def run(self, scope: TurnScope) -> None:
        if await self._catalogue.answer_without_triage(scope, self._run_alone):
            return
        for name in resumed(scope):
            scope.route(name, "stay")
            answer, arguments = await self._consult(scope, name), {"name": name, "request": "Go on."}
            scope.entries.append(ToolUse(agent=TRIAGE, tool=self._ask.name, arguments=arguments, result=answer))
        scope.route(TRIAGE, "triage", only_if_it_speaks=True)
        await self._lead.run()

    async def ask_specialist(self, name: str, request: str) -> str:
        """Ask a specialist to do one part of the user's request. They can read the conversation."""
        scope, registry = current_turn.get(), self._team.registry
        if name not in registry:
            raise ToolError(f"There is no specialist {name!r}.{did_you_mean(name, registry.names)}")
        if waiting := _waiting(scope, name):
            return waiting
        scope.entries.append(Handoff(agent=TRIAGE, to=name, note=storable(request)))
        log_handoff(TRIAGE, name)
        scope.route(name, "triage")
        scope.route(TRIAGE, "triage", only_if_it_speaks=True)
        try:
            return await self._consult(scope, name)
        except Exception as error:
            if isinstance(error, TurnError) and error.code in _ITS_OWN_TROUBLE:
                raise ToolError(str(error)) from None
            raise MiddlewareFailure from error

    async def _consult(self, scope: TurnScope, name: str) -> str:
        response = await self._consultant(name).run()
        return "\n\n".join(filter(None, [storable(response.text), _waiting(scope, name)]))

    async def _run_alone(self, name: str) -> None:
        remote = self._elsewhere.get(name)
        await (self._team.agent(remote).run() if remote else self._team.run_alone(name))

    async def _roster(self) -> str:
        return "Specialists:\n" + self._catalogue.describe(self._catalogue.offered(current_turn.get()))

    def _agent(self, name: str) -> Agent[Any]:
        specialist = self._elsewhere.get(name) or self._team.registry[name]
        return self._team.agent(specialist, instructions=_CONSULTED, consulted=True)


def _waiting(scope: TurnScope, name: str) -> str:
    tools = [approval.tool for approval in (*scope.desk.waiting.values(), *scope.desk.asked) if approval.agent == name]
    return (
        f"Not done yet: {', '.join(tools)} waits for approval. Tell the user so, and do not ask again." if tools else ""
    )
