"""Offers a remote agent to a specialist's model, as a tool that takes a message."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from agent_framework import ContextProvider, SessionContext

from ..errors import ToolError, TurnError
from ..scope import current_run
from ..services import RemoteAgent
from .calls import SchemaTool, outages_told
from .link import Interrupted, Unavailable
from .thread import Thread
from .transport import Declined

if TYPE_CHECKING:
    from .a2a_link import A2aLink

LONGEST_DESCRIPTION = 1_000
_SCHEMA = {
    "type": "object",
    "properties": {"message": {"type": "string", "description": "It sees only what you send it."}},
    "required": ["message"],
}


class AgentTool(ContextProvider):
    def __init__(self, agent: RemoteAgent, link: Callable[[RemoteAgent], "A2aLink"]) -> None:
        super().__init__(f"remote.{agent.name}")
        self._agent = agent
        self._link = link

    async def before_run(self, *, context: SessionContext, **kwargs: Any) -> None:
        agent, link, run = self._agent, self._link(self._agent), current_run.get()
        thread = Thread(run, agent.name, link, as_tool=True)

        async def ask(message: str, **_: Any) -> str:
            with outages_told(agent.label):
                try:
                    return thread.as_result([part async for part in thread.say(message)])
                except TurnError as error:
                    raise ToolError(str(error)) from None
                except Declined:
                    raise ToolError(f"The {agent.label} declined the message.") from None

        paused = await thread.paused_tools()
        if paused and not any(run.scope.turn.decisions.values()):
            # Nothing runs there without our approval, so a rejection holds even if it is not delivered.
            with suppress(Unavailable, Interrupted, Declined, TurnError):
                await thread.send_rejections()
        description = agent.description
        if not description:
            with suppress(Unavailable):
                async with link.use() as peer:
                    description = peer.card.description[:LONGEST_DESCRIPTION]
        description = description or f"Ask the {agent.name} agent."
        tool = SchemaTool(name=agent.name, description=description, func=ask, input_model=_SCHEMA)
        context.extend_tools(self.source_id, [tool, *paused])
