"""A conversation in a test, and what can be expected of each reply."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NoReturn, Self

import pytest
from anyio.from_thread import BlockingPortal

from ..config import TRIAGE
from ..errors import did_you_mean
from ..evaluation.outcome import Outcome, folded
from ..events import ApprovalAsked, Done, Error, Event, Route, RoutedBy, ToolCalled, ToolReturned
from ..modes import Match, Matcher, load_matcher
from ..runtime.turns import Runtime
from ..specialist import FILE_SEARCH
from ..turn import Caller, Turn
from .scripted import ScriptedModel, order

__tracebackhide__ = True

_BY = {
    "match": "the matcher was sure, or the test named them",
    "stay": "they answered last, and the matcher was not sure of another",
    "triage": "the matcher was not sure, so triage was asked",
    "handoff": "the message was passed on",
}


@dataclass(kw_only=True)
class Stage:
    """What the conversations with one assistant share."""

    runtime: Runtime
    portal: BlockingPortal
    model: ScriptedModel | None
    take_faults: Callable[[], list[str]]
    """Says what the model, scripted or recorded, could not answer."""
    numbers: "itertools.count[int]" = field(default_factory=lambda: itertools.count(1))

    @cached_property
    def matcher(self) -> Matcher:
        return load_matcher([specialist.config for specialist in self.runtime.registry], self.runtime.settings)


class Chat:
    """One caller's conversation with the assistant."""

    def __init__(self, stage: Stage, user: str) -> None:
        self.runtime = stage.runtime
        self.user = user
        self.conversation = f"test-{next(stage.numbers)}"
        self._stage = stage
        self._current: str | None = None

    @property
    def model(self) -> ScriptedModel:
        if self._stage.model is None:
            pytest.fail("A recorded test has a real model, which takes no script. Use `say` alone.")
        return self._stage.model

    def new(self, user: str | None = None) -> "Chat":
        """Start another conversation with the same assistant and store, as this caller or another."""
        return Chat(self._stage, user or self.user)

    def say(self, text: str, *, error: str | None = None, **fields: Any) -> "Reply":
        """Send a message. The turn must succeed, or fail with the code `error`. `fields` are those of a `Turn`."""
        return self.send(Turn(caller=Caller(self.user), conversation=self.conversation, text=text, **fields), error)

    def call(self, tool: str, /, **arguments: Any) -> "Reply":
        """Have a tool called as a model would call it, in a conversation of its own, with no routing or script."""
        self.model  # noqa: B018 (fails in a recorded test)
        registry = self.runtime.registry
        offers = {s.name: [*s.function_tools, *[FILE_SEARCH] * s.config.file_search_enabled] for s in registry}
        owners = [name for name, tools in offers.items() if tool in tools or len(offers) == 1]
        if len(owners) != 1:
            hint = "" if owners else did_you_mean(tool, itertools.chain(*offers.values()))
            pytest.fail(f"{len(owners)} specialists have a tool {tool!r}. Load its owner alone.{hint}")
        return self.new().say(order(tool, arguments), agent=owners[0])

    def send(self, turn: Turn, error: str | None = None) -> "Reply":
        """Run any turn."""
        stage, current, events = self._stage, self._current, list[Event]()

        def match() -> Match:
            return stage.matcher.match(turn.text, current)

        def likely() -> str | None:
            found = match()
            declined = [event.agent for event in events if isinstance(event, Route)]
            if declined and not (found.guess and found.guess not in declined):
                # A specialist that passes a message back has judged that it is for another.
                return next((name for name in found.candidates if name not in declined), None)
            return found.agent or found.guess

        async def run() -> None:
            async for event in self.runtime.run(turn):
                events.append(event)

        if stage.model:
            stage.model.triage = likely
        stage.portal.call(run)
        reply = Reply(events, turn.mode or self.runtime.settings.mode, self, turn, match)
        if reply.done:
            self._current = reply.done.agent if reply.done.agent in self.runtime.registry else None
        code = reply.error.code if reply.error else None
        if faults := stage.take_faults():
            reply.fail(*faults)
        if code != error:
            reply.fail(f"expected the error {error!r}" if error else f"the turn failed with {code!r}")
        return reply


@dataclass(frozen=True, repr=False)
class Reply(Outcome):
    """What one turn did."""

    _chat: Chat
    _turn: Turn
    _match: Callable[[], Match]

    def expect(
        self,
        *,
        agent: str | None = None,
        by: RoutedBy | None = None,
        tool: str | None = None,
        arguments: Mapping[str, Any] | None = None,
        approval: bool | None = None,
        result: str | None = None,
        text: str | None = None,
    ) -> Self:
        """Fail the test unless all that is given holds. `result` and `text` need only be part of the whole."""
        faults: list[str | None] = []
        names = [*self._chat.runtime.registry.names, TRIAGE]
        if agent and agent not in names:
            faults.append(f"{agent!r} is not among the specialists loaded.{did_you_mean(agent, names)}")
        elif agent and agent != self.agent:
            faults.append(f"expected {agent} to answer, but {self.agent} did")
        if by and by != (found := self.routes[-1].by if self.routes else None):
            faults.append(f"expected routing by {by!r}, but it was by {found!r}")
        faults.append(self.tool_fault(tool, arguments))
        asked = [request.tool for request in self.approvals if tool in (None, request.tool)]
        if approval and not asked:
            ran = any(isinstance(call, ToolCalled) and tool in (None, call.tool) for call in self.calls)
            hint = '. Does the tool have `@tool(approval_mode="always_require")`, and fit its arguments?' * ran
            faults.append(f"expected a request for approval, but there was none{hint}")
        if approval is False and asked:
            faults.append(f"expected no request for approval, but {asked[0]} waits for one")
        for noun, wanted, whole in (("a tool's result", result, self.result), ("the reply", text, self.text)):
            if wanted is not None and folded(wanted) not in folded(whole):
                faults.append(f"expected {noun} to contain {wanted!r}")
        if any(faults):
            self.fail(*filter(None, faults))
        return self

    def approve(self, tool: str | None = None) -> "Reply":
        """Approve what this turn asked for, or only the calls of one tool, and return the rest of the turn."""
        return self._decide(True, tool)

    def reject(self, tool: str | None = None) -> "Reply":
        return self._decide(False, tool)

    def fail(self, *faults: str) -> NoReturn:
        """Fail the test, with the story of this turn."""
        said = repr(self._turn.text[:200]) if self._turn.text else "the decision"
        lines = [f"After {said}: {'; '.join(faults)}", "What happened:"]
        lines += [f"  {line}" for event in self.events if (line := _tell(event))]
        if self._turn.text and not self._turn.agent:
            lines.append(_tell_match(self._match()))
        pytest.fail("\n".join(lines))

    def __repr__(self) -> str:
        return f"<Reply: {'; '.join(filter(None, map(_tell, self.events)))}>"

    def _decide(self, approve: bool, tool: str | None) -> "Reply":
        decisions = {request.id: approve for request in self.approvals if tool in (None, request.tool)}
        if not decisions:
            self.fail(f"there is no approval{f' of {tool}' if tool else ''} to decide")
        return self._chat.send(replace(self._turn, text="", attachments=(), request_id=None, decisions=decisions))


def _tell(event: Event) -> str | None:
    match event:
        case Route():
            return f"{event.agent} took the message ({_BY.get(event.by, event.by)})"
        case ToolCalled():
            return f"{event.agent} called {event.tool} with {event.arguments}"
        case ToolReturned():
            return f"{event.tool} returned {event.result[:500]!r}"
        case ApprovalAsked():
            return f"{event.agent} asked for approval of {event.tool} with {event.arguments}"
        case Done() if event.text:
            return f"{event.agent} said {event.text[:500]!r}"
        case Error():
            return f"the turn failed ({event.code}): {event.message}"
        case _:
            return None


def _tell_match(match: Match) -> str:
    ranking = f"The matcher ranks {', '.join(match.candidates[:5])}"
    if match.agent:
        return f"{ranking}, and is sure of {match.agent}."
    view = f"leans to {match.guess}" if match.guess else "finds the message unlike anyone's examples"
    return f"{ranking}, and {view}. To route it directly, add messages like it to its specialist's `examples`."
