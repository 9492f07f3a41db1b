from dataclasses import replace
from typing import TYPE_CHECKING

import click

from ...errors import TurnError
from ..options import json_option, user_option
from ..output import print_json
from ..project import load_settings, run

if TYPE_CHECKING:
    from ...records import Approval


@click.group("approvals")
def command() -> None:
    """List and decide the tool calls that wait for approval."""


@command.command("list")
@click.option("--all", "closed_too", is_flag=True, help="The audit trail: closed requests too.")
@user_option
@json_option
def list_approvals(closed_too: bool, user: str, as_json: bool) -> None:
    """List what you can decide or wait for, and approved calls with no known outcome."""
    approvals = run(_approvals(user, closed_too))
    if as_json:
        return print_json(approvals)
    from ..views import text_view
    from ..views.approvals import show_approval

    view = text_view(user)
    if not approvals:
        view.line("There are no approvals." if closed_too else "Nothing waits for approval.")
    for approval in approvals:
        show_approval(view, approval)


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
    """Refuse the call, or withdraw your own request, and print the rest of the turn."""
    if not run(_decide(id, False, user, as_json)):
        raise SystemExit(1)


async def _approvals(user: str, closed_too: bool) -> list["Approval"]:
    from ...turn import Caller
    from ..opening import open_conversations

    async with open_conversations(load_settings()) as conversations:
        return await conversations.approvals(Caller(user), closed_too=closed_too)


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
        # The runtime finds the conversation, which may be someone else's.
        chat = Chat(run=lambda turn: runtime.run(replace(turn, conversation=None)), view=view, caller=caller)
        chat.conversation = approval.conversation
        return await chat.decide(approval.id, approve)
