"""A stored approval: the request, what became of it, and what this user can do about it."""

from ...records import Approval
from . import wording
from .text import TextView

_UNSURE = {
    "running": "It is still running (or was interrupted in the last few seconds).",
    "unknown": "It was interrupted: outcome unknown. It will not run again; check whether it took effect.",
}


def show_approval(view: TextView, approval: Approval) -> None:
    view.approval(approval)
    where = f" in conversation {approval.conversation}" if approval.conversation else ""
    view.line(f"Asked by {approval.requested_by} {wording.when(approval.requested_at)}{where}.", "dim")
    if approval.status != "pending":
        by = f" by {approval.decided_by} {wording.when(approval.decided_at)}" if approval.decided_at else ""
        outcome = _UNSURE.get(approval.outcome, f"The tool {approval.outcome}.") if approval.outcome else "Nothing ran."
        view.line(f"{approval.status.capitalize()}{by}. {outcome}", "yellow" if approval.outcome in _UNSURE else "")
    elif approval.can_approve(view.user):
        view.how_to_decide(approval.id)
    else:
        view.line(f"Waits for {' or '.join(approval.approvers)}, until {wording.when(approval.expires_at)}.")
        view.command("To withdraw:", "approvals", "reject", approval.id)
    view.line()
