"""What every mode asks of the specialists as a whole: who starts, and whom a model is told about."""

from collections.abc import Awaitable, Callable

from agent_framework import FunctionTool

from agent_core.config import FIND_AGENTS, TRIAGE, AgentConfig
from agent_core.events import RoutedBy
from agent_core.factory import Team
from agent_core.modes import Match, load_matcher
from agent_core.records import Handoff, UserMessage
from agent_core.scope import TurnScope, current_turn
from agent_core.specialist import Specialist
from agent_core.telemetry import span

from .asking import route_without_triage

SMALL = 10
"""Up to this many specialists, a model is offered them all, and its prompt never changes."""
SHORTLIST = 5
MOST_OFFERED = 100
"""Model APIs accept 128 tools, and searches add some."""
SEARCH = f" There are more specialists than you are shown: if none fits, search with {FIND_AGENTS}, in English."


class Catalogue:
    def __init__(self, team: Team) -> None:
        self._team = team
        self._matcher = load_matcher([specialist.config for specialist in team.registry], team.settings)
        self.is_large = len(team.registry) > SMALL
        schema = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
        self.search_tool = FunctionTool(
            name=FIND_AGENTS, description="Find specialists for a task.", func=self._search, input_model=schema
        )

    def triage(self, instructions: str, *, tools: tuple[FunctionTool, ...] = (), **fields: object) -> Specialist:
        """Describe the agent that stands in front of the specialists. It accepts whatever one of them would."""
        turns = max((specialist.config.max_conversation_turns for specialist in self._team.registry), default=1)
        config = AgentConfig(
            name=TRIAGE,
            description="Finds the right specialist.",
            instructions=instructions + (SEARCH if self.is_large else ""),
            max_input_length=self._team.max_input_length,
            max_conversation_turns=turns,
        )
        tools = (*tools, self.search_tool) if self.is_large else tools
        return Specialist(config=config.model_copy(update=fields), checked_tools=tools)

    async def answer_without_triage(
        self, scope: TurnScope, run: Callable[[str], Awaitable[None]] | None = None
    ) -> bool:
        """Take the turn, and return True, if there is no one to route to or the model cannot route."""
        run = run or self._team.run_alone
        if not len(self._team.registry):
            scope.route(TRIAGE, "triage")
            scope.reply(TRIAGE, "No specialist is installed. Add one with `agent-core scaffold NAME`.")
        elif self._team.can_route:
            return False
        elif names := resumed(scope):
            for name in names:
                scope.route(name, "stay")
                await run(name)
        elif name := route_without_triage(scope, self._team.registry, self._matcher):
            await run(name)
        return True

    def starters(self, scope: TurnScope) -> list[tuple[str, RoutedBy]]:
        """Those who have something to finish; else a confident match; else who answered last; else triage."""
        if names := resumed(scope):
            return [(name, "stay") for name in names]
        previous = scope.previous
        # With no model of its own to hand a message back, a specialist keeps only what reads like a reply.
        keeps_any = previous and not self._team.registry[previous].config.is_relayed
        if previous and keeps_any and self._matcher.is_bare_reply(_latest_message(scope)):
            return [(previous, "stay")]
        match = self.match(scope)
        if match.agent:
            return [(match.agent, "match")]
        if previous and (keeps_any or match.follow_up):
            return [(previous, "stay")]
        return [(TRIAGE, "triage")]

    def match(self, scope: TurnScope) -> Match:
        if "match" not in scope.routing:
            with span("route") as traced:
                match = scope.routing["match"] = self._matcher.match(_latest_message(scope), scope.previous)
                traced.set_attribute("agent_core.match", match.agent or "")
        return scope.routing["match"]

    def offered(self, scope: TurnScope) -> list[str]:
        """Name the specialists that a model may choose among now, in a fixed order."""
        if not self.is_large:
            return self._team.registry.names
        candidates, last = self.match(scope).candidates, scope.entries[-1] if scope.entries else None
        # A note says what is left to do, which may be for someone whom the message itself does not suggest.
        noted = self._best(last.note) if isinstance(last, Handoff) and last.note else []
        unsure = set(self._matcher.unsure_of)
        unknown = [name for name in candidates if name in unsure] if unsure else []
        names = [*candidates[:SHORTLIST], *noted, *filter(None, [scope.previous]), *unknown][:MOST_OFFERED]
        offered: list[str] = scope.routing.setdefault("offered", [])
        offered[:] = list(dict.fromkeys([*offered, *names]))[: MOST_OFFERED + SHORTLIST]
        return sorted({*offered, *scope.routing.get("found", ())})

    def describe(self, names: list[str]) -> str:
        return "\n".join(f"- {name}: {self._team.registry[name].config.description}" for name in names)

    async def _search(self, query: str) -> str:
        routing, names = current_turn.get().routing, self._best(query)
        routing["found"] = [*names, *routing.get("found", ())][: 4 * SHORTLIST]
        return self.describe(names)

    def _best(self, text: str) -> list[str]:
        return list(self._matcher.match(text).candidates[:SHORTLIST])


def resumed(scope: TurnScope) -> list[str]:
    """Name the specialists whose paused call is being decided, or whose failed turn is being sent again."""
    return scope.desk.deciding() or ([scope.previous] if scope.retry and scope.previous else [])


def _latest_message(scope: TurnScope) -> str:
    for entries in (scope.entries, *(record.entries for record in reversed(scope.transcript.records[-20:]))):
        for entry in reversed(entries):
            if isinstance(entry, UserMessage):
                return entry.text
    return ""
