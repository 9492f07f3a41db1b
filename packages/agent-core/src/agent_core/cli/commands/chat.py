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
@user_option
@json_option
def command(
    message: str | None,
    conversation: str | None,
    resume: bool,
    agent: str | None,
    files: tuple[Path, ...],
    no_stream: bool,
    user: str,
    as_json: bool,
) -> None:
    """Talk to the assistant.

    Piped input is a turn a line, and never approves a tool. The line /new starts another conversation.
    """
    if resume and conversation is not None:
        raise click.UsageError("Give --conversation or --resume, not both.")
    from ...turn import Caller
    from ..chat.attachments import attach
    from ..chat.local import converse, latest_conversation
    from ..chat.session import Chat
    from ..opening import open_runtime
    from ..views import choose_view

    settings, caller, view = load_settings(), Caller(user), choose_view(as_json, user)
    attachments = [attach(file) for file in files]

    async def talk() -> bool:
        id = await latest_conversation(settings, caller) if resume else conversation
        async with open_runtime(settings) as runtime:
            chat = Chat(
                run=runtime.run, view=view, caller=caller, agent=agent, stream=not no_stream, attachments=attachments
            )
            if id is not None:
                chat.conversation = id
            return await converse(runtime, chat, message)

    if not run(talk()):
        raise SystemExit(1)
