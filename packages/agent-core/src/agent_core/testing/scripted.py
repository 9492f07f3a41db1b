"""A model that does what a test says, in order, and nothing else."""

import json
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, Self

from ..config import HANDOFF_PREFIX, TRIAGE
from ..errors import did_you_mean
from .script import Answer, Call, Fail, ModelRequest, Reply

_ORDER = "Call this tool: "
_REFUSED = Fail(400, message="The test's script has no answer to this.")


def order(tool: str, arguments: dict[str, Any]) -> str:
    """Word a message that makes the model call a tool, whatever its script holds."""
    return _ORDER + json.dumps([tool, arguments], default=str)


class ScriptedModel:
    """Each step answers one request. A request with no step fails the test, and so does a step with no request.

    Triage takes no step unless the next one is a handoff. It follows the matcher, so that routing is never scripted
    by accident.
    """

    def __init__(self) -> None:
        self.requests: list[ModelRequest] = []
        """What the model was sent, oldest first."""
        self.triage: Callable[[], str | None] = lambda: None
        """Names the specialist that the message in hand is likely for."""
        self._steps: deque[Reply] = deque()
        self._faults: list[str] = []

    def says(self, text: str) -> Self:
        return self.then(Answer(text))

    def calls(self, tool: str, /, **arguments: Any) -> Self:
        return self.then(Answer(calls=[Call(tool, json.dumps(arguments, default=str))]))

    def hands_off(self, to: str = TRIAGE, note: str = "") -> Self:
        """As a specialist, pass the message back. As triage, choose whom it goes to."""
        return self.calls(HANDOFF_PREFIX + to, note=note)

    def then(self, step: Reply) -> Self:
        """Add any step of `agent_core.testing.script`, such as several calls at once or an HTTP error."""
        self._steps.append(step)
        return self

    def respond(self, request: ModelRequest) -> Reply:
        self.requests.append(request)
        said = next((item.text for item in reversed(request.messages) if item.role == "user"), "")
        if said.startswith(_ORDER):
            call = Call(*json.loads(said.removeprefix(_ORDER)))
            return "Done." if request.messages[-1].role == "tool" else self._checked(Answer(calls=[call]), request)
        targets = [tool for tool in request.tools if tool.startswith(HANDOFF_PREFIX)]
        is_triage = targets and HANDOFF_PREFIX + TRIAGE not in targets
        if is_triage and not (self._steps and _is_for_triage(self._steps[0])):
            chosen = HANDOFF_PREFIX + (self.triage() or "")
            return Answer(calls=[Call(chosen)]) if chosen in targets else "No specialist fits this message."
        if not self._steps:
            last = request.messages[-1]
            about = "the tool's result" if last.role == "tool" else "the message"
            return self._refuse(
                f"the model was asked to answer {about} {last.text[:200]!r}, but its script has no step left. "
                "Add one with `.says(...)` or `.calls(...)`"
            )
        return self._checked(self._steps.popleft(), request)

    def take_faults(self) -> list[str]:
        faults, self._faults = self._faults, []
        return faults

    def unused(self) -> list[str]:
        return [_describe(step) for step in self._steps]

    def _checked(self, step: Reply, request: ModelRequest) -> Reply:
        for call in _calls_of(step):
            if call.name not in request.tools:
                return self._refuse(
                    f"the script calls {call.name!r}, but the agent that has the message was offered "
                    f"{', '.join(request.tools) or 'no tools'}.{did_you_mean(call.name, request.tools)}"
                )
        return step

    def _refuse(self, fault: str) -> Reply:
        self._faults.append(fault)
        return _REFUSED


def _calls_of(step: Reply) -> Sequence[Call]:
    return step.calls if isinstance(step, Answer) else ()


def _is_for_triage(step: Reply) -> bool:
    return any(c.name.startswith(HANDOFF_PREFIX) and c.name != HANDOFF_PREFIX + TRIAGE for c in _calls_of(step))


def _describe(step: Reply) -> str:
    if calls := _calls_of(step):
        return " and ".join(f"calls {call.name} with {call.arguments}" for call in calls)
    return f"says {step.text!r}" if isinstance(step, Answer) else repr(step)
