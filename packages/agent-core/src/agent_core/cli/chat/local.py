"""Chats with a runtime in this process."""

import sys
from typing import TYPE_CHECKING

import click

from ...errors import AgentCoreError, TurnError
from ...events import ApprovalAsked
from ...models.endpoints import provider_of
from ...records import TurnRecord
from ...settings import Settings
from ...turn import Caller
from ..opening import open_conversations
from .session import Chat

if TYPE_CHECKING:
    from ...runtime.turns import Runtime

_PROVIDERS = {"foundry": "Foundry", "azure": "Azure OpenAI", "openai": "OpenAI-compatible"}


async def latest_conversation(settings: Settings, caller: Caller) -> str:
    async with open_conversations(settings) as conversations:
        for head in await conversations.recent(caller, limit=1):
            return head.id
    raise AgentCoreError(f"User {caller.user_id!r} has no conversation to resume. Leave out --resume to start one.")


async def converse(runtime: "Runtime", chat: Chat, message: str | None) -> bool:
    """Send the message; or, without one, whatever is typed or piped. Say whether it went well."""
    if chat.agent:
        chat.agent = runtime.registry[chat.agent].name
    settings = runtime.settings
    if (provider := provider_of(settings)) == "embedded":
        model = await _load_embedded_model(runtime)
    else:
        model = f"{settings.deployment(None)} ({_PROVIDERS[provider]})"
    if message is not None:
        return await chat.say(message)
    if not (view := chat.terminal):
        return await chat.say_each_line()

    from .interactive import InteractiveChat

    terminal = InteractiveChat(chat, view)
    terminal.welcome(model, [chat.agent] if chat.agent else runtime.registry.names)
    if turns := await _catch_up(runtime, chat):
        terminal.recap(turns)
    await terminal.run()
    return True


async def _load_embedded_model(runtime: "Runtime") -> str:
    """Load it before the first turn, whose time limit and spinner would both get in the way of a download."""
    from ...models.embedded.weights import DEFAULT_MODEL

    if sys.stderr.isatty():
        click.secho("Loading the embedded model…", err=True, dim=True)
    await runtime.prepare()
    return f"{runtime.settings.embedded_model or DEFAULT_MODEL} (embedded)"


async def _catch_up(runtime: "Runtime", chat: Chat) -> list[TurnRecord]:
    try:
        stored = await runtime.conversations.read(chat.caller, chat.conversation)
    except TurnError:
        return []
    chat.stored = True
    chat.pending = [
        ApprovalAsked.of(approval)
        for approval in stored.approvals
        if approval.status == "pending" and approval.can_approve(chat.caller.user_id)
    ]
    return stored.turns
