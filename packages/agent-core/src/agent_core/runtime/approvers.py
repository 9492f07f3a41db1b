"""Decisions by someone other than the requester, who must learn nothing else of the conversation."""

import logging
from collections.abc import Awaitable, Callable

from ..errors import AgentCoreError, ConfigError, TurnError, did_you_mean
from ..events import Done, Event, Route, Text, ToolCalled
from ..records import Approval, Usage
from ..registry import AgentRegistry
from ..settings import Settings
from ..turn import Caller, Turn
from .conversations import Conversations
from .settling import why_closed

log = logging.getLogger("agent_core.runtime")

_UNSURE = ("running", "unknown")

RunAs = Callable[[Turn, str], Awaitable[Done]]
"""Runs the requester's turn, unseen, with the decisions of this user."""


def check_approvers(settings: Settings, registry: AgentRegistry) -> None:
    """A misspelt name must not leave the tool that was meant unguarded."""
    for key, names in settings.approvers.items():
        agent, _, tool = key.partition(".")
        if not (tool and names):
            raise ConfigError(f'The approvers setting has {key!r}. Write specialist.tool = ["user", ...].')
        if agent not in registry:
            if hint := did_you_mean(agent, registry.names):
                raise ConfigError(f"The approvers setting names {agent!r}, which is not a specialist.{hint}")
            log.warning("The approvers setting names %r, which is not loaded.", agent)
        elif registry[agent].config.remote:
            raise ConfigError(f"The approvers setting names {agent!r}, which is remote. Set approvers on its server.")
        elif tool not in (known := registry[agent].function_tools) and not registry[agent].services:
            raise ConfigError(f"The approvers setting names {key!r}, which is not a tool.{did_you_mean(tool, known)}")


async def decide_for_requester(
    turn: Turn, approval: Approval, conversations: Conversations, run: RunAs, emit: Callable[[Event], None]
) -> Done:
    if len(turn.decisions) > 1:
        raise TurnError("bad_request", "Decide other people's requests one at a time.")
    approver = turn.caller.user_id
    theirs = Turn(
        caller=Caller(approval.requested_by),
        decisions=turn.decisions,
        conversation=approval.conversation,
        # No id of the requester's own holds a line break.
        request_id=turn.request_id and f"{approver}\n{turn.request_id}",
        stream=False,
    )
    failure = None
    try:
        await run(theirs, approver)
    except AgentCoreError as error:
        # Its message may tell of the conversation.
        failure = error.code
    after = await conversations.approval(turn.caller, approval.id)
    if after.status == "pending":
        raise TurnError(failure or "internal_error", f"Approval {after.id} still waits: nothing was run. Try again.")
    as_asked = after.status == ("approved" if turn.decisions[after.id] else "rejected")
    if not as_asked or after.decided_by != approver or failure == "already_decided" or after.outcome in _UNSURE:
        raise why_closed(after)
    emit(Route(agent=after.agent, by="stay"))
    if after.outcome:
        emit(ToolCalled(agent=after.agent, tool=after.tool, arguments=after.arguments))
    ended = f"ran for {after.requested_by}, and {after.outcome}" if after.outcome else "was not run"
    text = f"{after.status.capitalize()}: {after.tool} {ended}."
    emit(Text(agent=after.agent, delta=text))
    return Done(
        conversation="", agent=after.agent, text=text, pending=(), usage=Usage(), value=None, model=None, turn=0
    )
