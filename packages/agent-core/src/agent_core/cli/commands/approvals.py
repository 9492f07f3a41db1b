from typing import TYPE_CHECKING

import click

from ...errors import TurnError
from ..options import json_option, user_option
from ..output import print_json
from ..project import load_settings, run

if TYPE_CHECKING:
    from ...records import Approval

_OUTCOMES = {
    "running": "Approved, and still running (or interrupted in the last few seconds).",
    "unknown": "Approved, then interrupted: outcome unknown. It will not run again; check whether it took effect.",
}


@click.group("approvals")
def command() -> None:
    """List and decide the tool calls that wait for approval."""


@command.command("list")
@user_option
@json_option
def list_approvals(user: str, as_json: bool) -> None:
    """List what waits for you, and approved calls with no known outcome."""
    approvals = run(_unsettled(user))
    if as_json:
        return print_json(approvals)
    from ..views import text_view, wording

    view = text_view(user)
    if not approvals:
        view.line("Nothing waits for approval.")
    for approval in approvals:
        view.approval(approval)
        view.line(f"Asked {wording.when(approval.requested_at)} in conversation {approval.conversation}.", "dim")
        if approval.outcome:
            view.line(_OUTCOMES[approval.outcome], "yellow")
        else:
            view.how_to_decide(approval.id)
        view.line()


@command.command()
@click.argument("id")
@user_option
@json_option
def approve(id: str, user: str, as_json: bool) -> None:
    """Run the tool, once, and print the rest of the turn."""
    if not run(_decide(id, True, user, as_json)):
        raise SystemExit(1)


@command.command()
@click.argument("id")
@user_option
@json_option
def reject(id: str, user: str, as_json: bool) -> None:
    """Refuse the call, and print the rest of the turn."""
    if not run(_decide(id, False, user, as_json)):
        raise SystemExit(1)


async def _unsettled(user: str) -> list["Approval"]:
    import time

    from msgspec.structs import replace

    from ...turn import Caller
    from ..opening import open_conversations

    caller, now = Caller(user), time.time()
    listed: list[Approval] = []
    async with open_conversations(load_settings()) as conversations:
        for approval in await conversations.approvals(caller, closed_too=True):
            if approval.outcome == "running":
                # A process that is running the tool keeps renewing its lease.
                alive = (await conversations.head(caller, approval.conversation)).lease_until > now
                listed.append(approval if alive else replace(approval, outcome="unknown"))
            elif approval.status == "pending" or (approval.outcome == "unknown" and approval.expires_at > now):
                listed.append(approval)
    return listed


async def _decide(id: str, approve: bool, user: str, as_json: bool) -> bool:
    from ...events import Error
    from ...turn import Caller
    from ..chat.session import Chat
    from ..opening import open_conversations, open_runtime
    from ..views import choose_view

    settings, caller, view = load_settings(), Caller(user), choose_view(as_json, user)
    try:
        async with open_conversations(settings) as conversations:
            approval = await conversations.approval(caller, id)
    except TurnError as error:
        view.show(Error(conversation=None, code=error.code, message=f"{error} `approvals list` shows what waits."))
        return False
    async with open_runtime(settings) as runtime:
        chat = Chat(run=runtime.run, view=view, caller=caller, conversation=approval.conversation)
        return await chat.decide(approval.id, approve)
