"""Closes the approvals that a turn cannot carry on with, and says what became of them."""

import time

from msgspec.structs import replace

from ..errors import TurnError
from ..middleware.arguments import check_arguments
from ..modes import mode_names
from ..records import Approval, ToolUse
from ..registry import AgentRegistry
from ..scope import TurnScope
from ..scope.desk import result_for_model


def settle(scope: TurnScope, registry: AgentRegistry) -> None:
    """Close what a crash left behind, what has expired or cannot run, and what a new message cancels."""
    refusal = None
    for id, approved in scope.turn.decisions.items():
        if approved and (asked := scope.desk.waiting.get(id)) and not asked.can_approve(scope.desk.decider):
            who = " or ".join(asked.approvers)
            raise TurnError("forbidden", f"Only {who} can approve {asked.tool}. Reject it to withdraw your request.")
    for approval in list(scope.desk.waiting.values()):
        decided_now = approval.id in scope.turn.decisions
        if approval.status != "pending":
            closed = close(scope, approval)
            if not decided_now:
                scope.reply(closed.agent, str(why_closed(closed)))
            error = why_closed(closed)
        elif approval.expires_at < time.time():
            error = why_closed(close(scope, replace(approval, status="expired")))
        elif approval.approvers and not decided_now:
            scope.desk.park(approval)
            continue
        elif not scope.turn.decisions:
            error = why_closed(close(scope, replace(approval, status="cancelled")))
        elif obstacle := _obstacle(approval, registry):
            close(scope, replace(approval, status="cancelled"))
            error = TurnError("approval_closed", f"{obstacle}, so {approval.tool} was not run.")
        else:
            continue
        refusal = error if decided_now else refusal
    if refusal:
        raise refusal


def close(scope: TurnScope, approval: Approval) -> Approval:
    """Close an approval whose call will not be made now, and log that for its agent's model."""
    closed = scope.desk.close(replace(approval, outcome="unknown") if approval.outcome == "running" else approval)
    _log(scope, closed)
    return closed


def close_after_failure(scope: TurnScope, code: str) -> TurnError | None:
    """Close what a failed turn cannot leave open. If it interrupted an approved tool, return the error to report."""
    scope.desk.asked.clear()
    interrupted = None
    for approval in list(scope.desk.waiting.values()):
        if approval.outcome == "running":
            interrupted = why_closed(close(scope, approval))
        elif code == "approval_closed" and approval.agent == scope.agent:
            close(scope, replace(approval, status="cancelled"))
    return interrupted


def tell_of_approvers(scope: TurnScope) -> None:
    """Say in words what now waits for someone else: a door would put an `ApprovalAsked` to the caller."""
    for asked in scope.desk.asked:
        if asked.approvers:
            _log(scope, asked)
            who = " or ".join(asked.approvers)
            scope.reply(asked.agent, f"Request {asked.id} to run {asked.tool} waits for approval by {who}.")


def _log(scope: TurnScope, approval: Approval) -> None:
    result = result_for_model(approval)
    scope.entries.append(ToolUse(agent=approval.agent, tool=approval.tool, arguments=approval.arguments, result=result))


def why_closed(approval: Approval) -> TurnError:
    """Explain an approval that can no longer be decided."""
    subject = f"Approval {approval.id} for {approval.tool}"
    if approval.outcome in ("running", "unknown"):
        return TurnError(
            "outcome_unknown",
            f"{subject} was given, but the tool was interrupted, so its outcome is unknown. "
            "It will not be run again. Check whether it took effect before you ask once more.",
        )
    if approval.status in ("cancelled", "expired"):
        verb = "was cancelled" if approval.status == "cancelled" else "has expired"
        return TurnError("approval_closed", f"{subject} {verb}, and nothing was run. Ask again if you still want it.")
    by = f" by {approval.decided_by}" if approval.approvers else ""
    ran = f" The tool ran once, and returned: {approval.result}" if approval.result is not None else ""
    return TurnError("already_decided", f"{subject} was already decided: {approval.status}{by}.{ran}")


def _obstacle(approval: Approval, registry: AgentRegistry) -> str | None:
    if approval.agent not in registry:
        return f"The specialist {approval.agent!r} is no longer installed"
    if not approval.checkpoint or not (approval.checkpoint.pinned or approval.checkpoint.mode in mode_names()):
        return "The paused turn cannot be restored"
    tool = registry[approval.agent].function_tools.get(approval.tool)
    if tool is None or tool.input_model is None:
        # It may come from a server or a context provider. If it is gone, resuming finds that out.
        return None
    if check_arguments(tool, approval.arguments) or approval.arguments.keys() - tool.parameters()["properties"].keys():
        return "The tool's parameters have changed since it was asked for"
    return None
