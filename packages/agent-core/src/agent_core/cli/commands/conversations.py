from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

import click

from ..options import json_option, user_option
from ..output import inert, print_json
from ..project import load_settings, run

if TYPE_CHECKING:
    from ...runtime.conversations import Conversation, Conversations
    from ...turn import Caller

T = TypeVar("T")

EXPORT_FORMAT = "agent-core.conversation"


@click.group("conversations")
def command() -> None:
    """List, show, export and delete stored conversations."""


@command.command("list")
@user_option
@json_option
def list_conversations(user: str, as_json: bool) -> None:
    """List your conversations, the latest first."""
    heads = _ask(user, lambda stored, caller: stored.recent(caller))
    if as_json:
        fields = ("id", "title", "created", "updated", "turns", "agent", "pending")
        return print_json([{field: getattr(head, field) for field in fields} for head in heads])
    from ..views import wording

    if not heads:
        click.echo("There are no conversations yet.")
    for head in heads:
        size = wording.count(head.turns, "turn")
        waits = "  (waits for approval)" if head.pending else ""
        click.echo(inert(f"{head.id}  {wording.when(head.updated)}  {size:>9}  {head.title}{waits}"))


@command.command()
@click.argument("id")
@user_option
@json_option
def show(id: str, user: str, as_json: bool) -> None:
    """Print a conversation as a transcript."""
    conversation = _ask(user, lambda stored, caller: stored.read(caller, id))
    if as_json:
        return print_json(_document(conversation))
    from ..views import text_view
    from ..views.approvals import show_approval

    view = text_view(user)
    for turn in conversation.turns:
        view.replay(turn.entries)
        if turn.error:
            view.line(f"This turn did not finish ({turn.error}).\n", "yellow")
    for approval in conversation.approvals:
        if approval.status == "pending":
            show_approval(view, approval)


@command.command()
@click.argument("id")
@user_option
@json_option
def export(id: str, user: str, as_json: bool) -> None:
    """Print a whole conversation as one JSON document."""
    print_json(_document(_ask(user, lambda stored, caller: stored.read(caller, id))))


@command.command()
@click.argument("id")
@user_option
@json_option
def delete(id: str, user: str, as_json: bool) -> None:
    """Delete a conversation and its approvals, for good."""
    _ask(user, lambda stored, caller: stored.delete(caller, id))
    if as_json:
        print_json({"deleted": id})
    else:
        click.echo(inert(f"Deleted conversation {id}."))


def _document(conversation: "Conversation") -> dict[str, object]:
    return {"format": EXPORT_FORMAT, "version": conversation.head.version, **vars(conversation)}


def _ask(user: str, question: Callable[["Conversations", "Caller"], Awaitable[T]]) -> T:
    from ...turn import Caller
    from ..opening import open_conversations

    async def ask() -> T:
        async with open_conversations(load_settings()) as conversations:
            return await question(conversations, Caller(user))

    return run(ask())
