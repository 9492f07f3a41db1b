"""Routing for a model that cannot do triage: the matcher's word, or else the user's."""

from agent_core.config import TRIAGE
from agent_core.models.embedded.questions import ask_who, tool_asked_for, who_was_picked
from agent_core.models.embedded.words import telling
from agent_core.modes import Matcher
from agent_core.records import Reply
from agent_core.registry import AgentRegistry
from agent_core.scope import TurnScope

CHOICES = 5
SHORT_ANSWER = 3
"""An answer of up to this many words goes to whoever asked for it, whatever it is about."""
OWN_SUBJECT = 2
"""A message with this many telling words has a subject of its own."""


def route_without_triage(scope: TurnScope, registry: AgentRegistry, matcher: Matcher) -> str | None:
    """Route the turn and name the specialist, or ask the user and return None."""
    text, question = scope.turn.text.strip(), _last_reply(scope)
    named = who_was_picked(question, text) or text.lower()
    if named in registry:
        scope.route(named, "match")
        return named
    match = matcher.match(text, scope.previous)
    name = match.agent or match.guess
    if scope.previous and tool_asked_for(question):
        name = match.agent if len(text.split()) > SHORT_ANSWER else None
    elif not name and scope.previous and not match.follow_up and len(telling(text)) >= OWN_SUBJECT:
        # This model cannot hand a message back, so the last specialist gets no head start on one that stands alone.
        name = matcher.match(text).guess
    if name := name or scope.previous or (match.candidates[0] if len(registry) == 1 else None):
        scope.route(name, "stay" if name == scope.previous and name != match.agent else "match")
        return name
    choices = {name: registry[name].config.description for name in match.candidates[:CHOICES]}
    scope.route(TRIAGE, "triage")
    scope.reply(TRIAGE, ask_who(choices, greeted=bool(text) and not telling(text)))
    return None


def _last_reply(scope: TurnScope) -> str:
    earlier = [entry for record in scope.transcript.records[-1:] for entry in record.entries]
    return next((entry.text for entry in reversed([*earlier, *scope.entries]) if isinstance(entry, Reply)), "")
