"""Talks to a runtime as a door would."""

from dataclasses import dataclass

from agent_core import Caller, Turn
from agent_core.events import ApprovalAsked, Done, Error, Route, Text

ANN = Caller("ann")


@dataclass
class Result:
    events: list

    def __getattr__(self, name):
        assert hasattr(self.events[-1], name), self.events[-1]
        return getattr(self.events[-1], name)

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def routes(self):
        return [(event.agent, event.by) for event in self.of(Route)]


async def send(runtime, text="", *, caller=ANN, conversation="c", **fields):
    """Run one turn, and check what holds for every turn."""
    turn = Turn(caller=caller, text=text, conversation=conversation, **fields)
    result = Result([event async for event in runtime.run(turn)])
    assert result.of(Done | Error) == result.events[-1:]
    if result.of(Done):
        assert "".join(event.delta for event in result.of(Text)) == result.text
        assert tuple(event.id for event in result.of(ApprovalAsked)) == result.pending
        assert result.routes[-1][0] == result.agent
    return result


async def decide(runtime, approval, approve=True, **fields):
    return await send(runtime, decisions={approval: approve}, conversation=None, **fields)
