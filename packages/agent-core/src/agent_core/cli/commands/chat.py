from pathlib import Path

import click

from ..options import json_option, user_option
from ..project import load_settings, run


@click.command("chat")
@click.option("-m", "--message", metavar="TEXT", help="Send this one message and leave.")
@click.option("--conversation", metavar="ID", help="Continue this conversation. An unused ID starts one.")
@click.option("--resume", is_flag=True, help="Continue your latest conversation.")
@click.option("--agent", metavar="NAME", help="Talk to this specialist alone, with no routing.")
@click.option(
    "--attach",
    "files",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Send an image or PDF with the first message. May be repeated.",
)
@click.option("--no-stream", is_flag=True, help="Ask the model for whole replies.")
@click.option(
    "--remote",
    is_flag=False,
    flag_value="",
    metavar="[URL]",
    help="Talk to what azd deployed, or to the server at this URL or with this service's name.",
)
@click.option("--approve", metavar="ID", help="With --remote and --conversation: approve this request and leave.")
@click.option("--reject", metavar="ID", help="With --remote and --conversation: reject this request and leave.")
@user_option
@json_option
def command(
    message: str | None,
    conversation: str | None,
    resume: bool,
    agent: str | None,
    files: tuple[Path, ...],
    no_stream: bool,
    remote: str | None,
    approve: str | None,
    reject: str | None,
    user: str,
    as_json: bool,
) -> None:
    """Talk to the assistant.

    Piped input is a turn a line, and never approves a tool. The line /new starts another conversation.
    """
    if resume and conversation is not None:
        raise click.UsageError("Give --conversation or --resume, not both.")
    if resume and remote is not None:
        raise click.UsageError("A deployment does not list its conversations. Give --conversation ID.")
    decision = (approve, True) if approve else (reject, False) if reject else None
    if decision and (remote is None or conversation is None or message is not None or (approve and reject)):
        raise click.UsageError("Give one of --approve and --reject, with --remote and --conversation, and no message.")
    from contextlib import aclosing
    from functools import partial

    from ...turn import Caller
    from ..chat.attachments import attach
    from ..chat.local import converse, latest_conversation
    from ..chat.session import Chat
    from ..opening import open_runtime
    from ..views import choose_view

    settings, caller, view = load_settings(), Caller(user), choose_view(as_json, user)
    attachments = [attach(file) for file in files]
    new_chat = partial(Chat, view=view, caller=caller, agent=agent, stream=not no_stream, attachments=attachments)

    async def talk_to_deployment(where: str) -> bool:
        from ..chat.remote import Deployment, converse_with
        from ..chat.targets import find_target

        deployment = Deployment(find_target(settings, where, user), settings, conversation)
        chat = new_chat(run=deployment.run, remote=("--remote", where) if where else ("--remote",))
        chat.conversation = conversation or chat.conversation
        async with aclosing(deployment.client):
            return await converse_with(deployment, chat, message, decision)

    async def talk() -> bool:
        id = await latest_conversation(settings, caller) if resume else conversation
        async with open_runtime(settings) as runtime:
            chat = new_chat(run=runtime.run)
            if id is not None:
                chat.conversation = id
            return await converse(runtime, chat, message)

    if not run(talk() if remote is None else talk_to_deployment(remote)):
        raise SystemExit(1)
