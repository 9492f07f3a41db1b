from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, BinaryIO, TypeVar

import click

from ...errors import ConfigError
from ..options import json_option, user_option
from ..output import inert, print_json
from ..project import load_settings, run

if TYPE_CHECKING:
    from ...runtime.conversations import Conversations
    from ...turn import Caller

T = TypeVar("T")


@click.group("conversations")
def command() -> None:
    """List, show, move and delete stored conversations."""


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
    if as_json:
        return _print_export(id, user)
    conversation = _ask(user, lambda stored, caller: stored.read(caller, id))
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
    _print_export(id, user)


@command.command("import")
@click.argument("file", type=click.File("rb"))
@click.option("--user", metavar="NAME", help="Who gets it.  [default: its owner]")
@json_option
def import_(file: BinaryIO, user: str | None, as_json: bool) -> None:
    """Store the conversation in an export. FILE may be - for standard input."""
    from ...runtime.exports import parse_export
    from ...runtime.moving import import_conversation

    given = parse_export(file.read(), getattr(file, "name", "The input"))
    head = _ask("", lambda stored, _: import_conversation(stored, given, user)).head
    cancelled = [approval.id for approval in given.approvals if approval.status == "pending"]
    notes = [f"Approval {id} is cancelled in this copy, so that its tool cannot run twice." for id in cancelled]
    result = {"imported": head.id, "user": head.user, "cancelled": cancelled}
    _report(as_json, result, f"Imported conversation {head.id} for {head.user}.", *notes)


@command.command()
@click.option("--to", "store", required=True, metavar="STORE", help="A SQLite path or a Cosmos DB URL.")
@json_option
def migrate(store: str, as_json: bool) -> None:
    """Copy everyone's conversations and memories to another store, and hand pending approvals over."""
    from ...runtime import moving
    from ..opening import open_conversations

    async def copy(source: "Conversations", _: "Caller") -> moving.Migration:
        async with open_conversations(load_settings(store=store)) as target:
            return await moving.migrate(source, target)

    done = _ask("", copy)
    counts = f"Conversations copied: {done.copied:,}. Already there: {done.already_there:,}."
    _report(as_json, done, f"{counts} Memories copied: {done.memories:,}.", *done.problems)
    if done.problems:
        raise SystemExit(1)


@command.command()
@click.argument("id")
@user_option
@json_option
def delete(id: str, user: str, as_json: bool) -> None:
    """Delete a conversation and its approvals, for good."""
    _ask(user, lambda stored, caller: stored.delete(caller, id))
    _report(as_json, {"deleted": id}, f"Deleted conversation {id}.")


@command.command()
@click.option("--user", required=True, metavar="NAME", help="Whose data.")
@json_option
def erase(user: str, as_json: bool) -> None:
    """Erase all that a user owns, for good: conversations, approvals, memory and doors' records."""
    count = _ask(user, lambda stored, caller: stored.erase(caller))
    _report(
        as_json, {"erased": user, "conversations": count}, f"Erased all that {user} owns. Conversations: {count:,}."
    )


@command.command()
@json_option
def sweep(as_json: bool) -> None:
    """Remove everyone's conversations that are older than retention_days."""
    from ...runtime import retention

    if not load_settings().retention_days:
        raise ConfigError("Nothing expires, since retention_days is not set. Set it in agent-core.toml.")
    count = _ask("", lambda stored, _: retention.sweep(stored))
    _report(as_json, {"removed": count}, f"Expired conversations removed: {count:,}.")


def _print_export(id: str, user: str) -> None:
    from ...runtime.moving import export_conversation

    print_json(_ask(user, lambda stored, caller: export_conversation(stored, caller, id)))


def _report(as_json: bool, result: object, *lines: str) -> None:
    if as_json:
        print_json(result)
    else:
        click.echo(inert("\n".join(lines)))


def _ask(user: str, question: Callable[["Conversations", "Caller"], Awaitable[T]]) -> T:
    from ...turn import Caller
    from ..opening import open_conversations

    async def ask() -> T:
        async with open_conversations(load_settings()) as conversations:
            return await question(conversations, Caller(user))

    return run(ask())
