"""What one turn did, read from its events, and how that differs from what was expected."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any, cast

from ..config import TRIAGE
from ..events import ApprovalAsked, Done, Error, Event, Route, Text, ToolCalled, ToolReturned


@dataclass(frozen=True)
class Outcome:
    events: Sequence[Event]
    mode: str

    @property
    def routes(self) -> list[Route]:
        return [event for event in self.events if isinstance(event, Route)]

    @property
    def agent(self) -> str:
        """The last specialist to work on the message, or `triage` if none did."""
        # Where messages are handed on, being routed to is no work: the specialist may have declined.
        passed_on = self.routes[:-1] if self.mode != "delegate" else []
        named = [
            event.agent
            for event in self.events
            if isinstance(event, Route | Text | ToolCalled | ApprovalAsked) and not any(event is r for r in passed_on)
        ]
        return next((name for name in reversed(named) if name != TRIAGE), TRIAGE)

    @property
    def calls(self) -> list[ToolCalled | ApprovalAsked]:
        """The tools that were chosen, whether they ran or wait for approval."""
        return [event for event in self.events if isinstance(event, ToolCalled | ApprovalAsked)]

    @property
    def approvals(self) -> list[ApprovalAsked]:
        return [event for event in self.events if isinstance(event, ApprovalAsked)]

    @property
    def result(self) -> str:
        """What the tools returned, one after another."""
        return "\n".join(event.result for event in self.events if isinstance(event, ToolReturned))

    @property
    def done(self) -> Done | None:
        return next((event for event in self.events if isinstance(event, Done)), None)

    @property
    def error(self) -> Error | None:
        return next((event for event in self.events if isinstance(event, Error)), None)

    @property
    def text(self) -> str:
        return self.done.text if self.done else ""

    def tool_fault(self, tool: str | None, arguments: Mapping[str, Any] | None) -> str | None:
        """Say how the calls differ from one of this tool that has at least these arguments."""
        calls = [call for call in self.calls if tool in (None, call.tool)]
        if tool and not calls:
            return f"expected a call of {tool}, but got {', '.join(call.tool for call in self.calls) or 'none'}"
        if arguments and not any(fits(arguments, call.arguments) for call in calls):
            found = " and ".join(str(call.arguments) for call in calls) or "no call"
            return f"expected the arguments {dict(arguments)}, but got {found}"
        return None


def fits(expected: object, found: object) -> bool:
    """Compare values as people mean them: a mapping may have more keys, and text may differ in case and spacing."""
    if isinstance(expected, Mapping) and isinstance(found, Mapping):
        wanted, given = cast(Mapping[str, object], expected), cast(Mapping[str, object], found)
        return all(fits(value, given.get(key)) for key, value in wanted.items())
    if isinstance(expected, list | tuple) and isinstance(found, list):
        items, others = cast(Sequence[object], expected), cast(Sequence[object], found)
        return len(items) == len(others) and all(map(fits, items, others))
    return _same(cast(object, expected), found)


def _same(expected: object, found: object) -> bool:
    if expected is None or found is None:
        return expected is found
    if isinstance(found, int | float) and not isinstance(found, bool):
        with suppress(InvalidOperation):
            return Decimal(str(expected)) == Decimal(str(found))
    return folded(str(expected)) == folded(str(found))


def folded(text: str) -> str:
    return " ".join(text.casefold().split())
