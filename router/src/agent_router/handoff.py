"""The default mode: the matcher picks who starts, and agents hand the message on through triage."""

from functools import cache, partial
from typing import Any

from agent_framework import Agent

from agent_core.config import TRIAGE
from agent_core.events import RoutedBy
from agent_core.factory import Team
from agent_core.modes import Match, load_matcher
from agent_core.records import Handoff, UserMessage
from agent_core.scope import TurnScope
from agent_core.telemetry import span

from .asking import route_without_triage
from .triage import HAND_BACK, handoff_tool, triage_specialist
from .trip import Steering, Trip, current_trip
from .workflows import Workflows

SMALL_CATALOGUE = 10
"""Up to this many specialists, triage is offered them all, and its prompt never changes."""
SHORTLIST = 5
MOST_OFFERED = 100
"""Model APIs accept 128 tools, and searches add some."""


class HandoffMode:
    def __init__(self, team: Team) -> None:
        self._team = team
        self._matcher = load_matcher([specialist.config for specialist in team.registry], team.settings)
        self._is_large = len(team.registry) > SMALL_CATALOGUE
        self._steering = Steering(cache(partial(handoff_tool, team)))
        self._workflows = Workflows(cache(self._agent), lambda _: current_trip.get().finished())

    async def run(self, scope: TurnScope) -> None:
        names = self._team.registry.names if not self._is_large else []
        if not len(self._team.registry):
            scope.route(TRIAGE, "triage")
            return scope.reply(TRIAGE, "No specialist is installed. Add one with `agent-core scaffold NAME`.")
        match = cache(partial(self._match, scope))
        resumed = scope.desk.deciding() or ([scope.previous] if scope.retry and scope.previous else [])
        if not getattr(self._team.client, "can_route", True):
            for name in resumed:
                scope.route(name, "stay")
                await self._team.run_alone(name)
            if not resumed and (name := route_without_triage(scope, self._team.registry, self._matcher)):
                await self._team.run_alone(name)
            return
        trip = Trip(scope=scope, shortlist=lambda: names or self._shortlist(match(), scope))
        trip.queue += [(name, "stay") for name in resumed] or [_first(match(), scope.previous)]
        current_trip.set(trip)
        while trip.queue:
            start = trip.queue[0][0]
            trip.members = (start, match().candidates[0] if start == TRIAGE else TRIAGE)
            trip.next_is_due = True
            await self._workflows.run(*trip.members)
        if trip.unserved:
            scope.route(TRIAGE, "triage")
            scope.reply(TRIAGE, _give_up(trip))

    def _match(self, scope: TurnScope) -> Match:
        with span("route") as traced:
            match = self._matcher.match(_latest_message(scope), scope.previous)
            traced.set_attribute("agent_core.match", match.agent or "")
        return match

    def _agent(self, name: str) -> Agent[Any]:
        if name == TRIAGE:
            triage = triage_specialist(self._team, self._find_agents if self._is_large else None)
            return self._team.agent(triage, steering=[self._steering])
        return self._team.agent(self._team.registry[name], instructions=HAND_BACK, steering=[self._steering])

    def _shortlist(self, match: Match, scope: TurnScope) -> list[str]:
        last = scope.entries[-1] if scope.entries else None
        # A note says what is left to do, which may be for someone whom the message itself does not suggest.
        noted = self._matcher.match(last.note).candidates[:SHORTLIST] if isinstance(last, Handoff) and last.note else ()
        unsure = set(self._matcher.unsure_of)
        unknown = [name for name in match.candidates if name in unsure] if unsure else []
        return [*match.candidates[:SHORTLIST], *noted, *filter(None, [scope.previous]), *unknown][:MOST_OFFERED]

    async def _find_agents(self, query: str) -> str:
        trip = current_trip.get()
        names = self._matcher.match(query).candidates[:SHORTLIST]
        trip.found = [*names, *trip.found][: 4 * SHORTLIST]
        return "You can now hand off to: " + ", ".join(names)


def _first(match: Match, previous: str | None) -> tuple[str, RoutedBy]:
    if match.agent:
        return match.agent, "match"
    return (previous, "stay") if previous else (TRIAGE, "triage")


def _latest_message(scope: TurnScope) -> str:
    for entries in (scope.entries, *(record.entries for record in reversed(scope.transcript.records[-20:]))):
        for entry in reversed(entries):
            if isinstance(entry, UserMessage):
                return entry.text
    return ""


def _give_up(trip: Trip) -> str:
    if trip.handed_back:
        return "I could not work out who should handle the rest of this. Could you clarify what you need?"
    return f"I have not got to the parts for {', '.join(trip.unserved)}. Please ask for those next."
