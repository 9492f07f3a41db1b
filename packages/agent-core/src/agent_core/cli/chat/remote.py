"""Chats with a deployment, over its Responses endpoint."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from ...events import ApprovalAsked, Done, Error, Event, Text
from ...records import Usage
from ...remote.access import Access
from ...remote.link import Interrupted, Unavailable
from ...remote.responses import Failed, Response, ResponsesClient
from ...remote.transport import Ask
from ...settings import Settings
from ...turn import Turn
from ..views.text import TextView
from .session import Chat
from .targets import Target

_UNNAMED = "assistant"
"""The protocol says who answered only at the end."""
_SIGN_IN = "Check api_key, headers or entra_scope."


async def converse_with(
    deployment: "Deployment", chat: Chat, message: str | None, decision: tuple[str, bool] | None
) -> bool:
    """Send the decision or the message; or, without one, whatever is typed or piped. Say whether it went well."""
    if message is None and not decision and (terminal := chat.terminal):
        from .interactive import InteractiveChat

        typed = InteractiveChat(chat, terminal)
        typed.welcome_to(deployment.target.url.partition("?")[0])
        await typed.run()
        return True
    if isinstance(chat.view, TextView):
        # It would offer the commands that decide in this machine's store.
        chat.view.shows_approvals = False
    if decision:
        succeeded = await chat.decide(*decision)
    else:
        succeeded = await (chat.say_each_line() if message is None else chat.say(message))
    if isinstance(chat.view, TextView):
        for asked in chat.pending:
            chat.view.approval(asked)
            for verb in ("approve", "reject"):
                chat.view.command(f"To {verb}:", *chat.command(f"--{verb}", asked.id))
    return succeeded


class Deployment:
    """Runs turns as a `Runtime` does."""

    def __init__(self, target: Target, settings: Settings, conversation: str | None = None) -> None:
        self.target = target
        # That setting is about whom specialists may contact.
        self.client = ResponsesClient(Access(target, settings.model_copy(update={"allowed_remote_hosts": None})))
        self._conversations = {conversation: conversation} if conversation else {}

    async def run(self, turn: Turn) -> AsyncGenerator[Event]:
        id = self._conversations.get(turn.conversation or "")
        try:
            # Foundry knows only the conversations that it has made.
            id = id or await self.client.new_conversation(self.target.user)
            self._conversations |= {turn.conversation or id: id, id: id}
            async with aclosing(self._events(turn, id)) as events:
                async for event in events:
                    yield event
        except Unavailable as error:
            yield Error(conversation=id, code="unavailable", message=self.explain(error))
        except Interrupted as error:
            message = f"The {self.target.label} may have acted on this, but {error}"
            yield Error(conversation=id, code="remote_error", message=message)
        except Failed as error:
            yield Error(conversation=id, code=error.code, message=error.message)

    def explain(self, error: Unavailable) -> str:
        step = "Check the account of `az login`." if self.target.entra_scope else "Set AGENTCORE_REMOTE_KEY to a key."
        return f"The {self.target.label} is unavailable: {str(error).replace(_SIGN_IN, step)}"

    async def _events(self, turn: Turn, id: str) -> AsyncGenerator[Event]:
        said: list[str] = []
        asks: list[Ask] = []
        replies = self.client.respond(
            id,
            self.target.user,
            text=turn.text,
            attachments=turn.attachments,
            decisions=turn.decisions,
            model=turn.agent,
        )
        async with aclosing(replies):
            async for reply in replies:
                match reply:
                    case str():
                        said.append(reply)
                        if turn.stream and reply:
                            yield Text(agent=turn.agent or _UNNAMED, delta=reply)
                    case Ask():
                        asks.append(reply)
                    case Response():
                        agent, text = reply.specialist or _UNNAMED, "".join(said)
                        if text and not turn.stream:
                            yield Text(agent=agent, delta=text)
                        for ask in asks:
                            yield ApprovalAsked(id=ask.id, agent=agent, tool=ask.tool, arguments=ask.arguments)
                        yield Done(
                            conversation=id,
                            agent=agent,
                            text=text,
                            pending=tuple(ask.id for ask in asks),
                            usage=reply.usage or Usage(),
                            value=reply.value,
                            model=None,
                            turn=0,
                        )
