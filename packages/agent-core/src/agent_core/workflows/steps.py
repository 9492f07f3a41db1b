"""Runs one of a workflow's agents in a scope of its own, so that it cannot see or disturb the others."""

import copy
from collections.abc import Callable, Collection, Generator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ..config import AgentConfig
from ..events import Event, Text, ToolCalled, ToolReturned
from ..records import Entry, Handoff, ToolUse
from ..scope import TurnScope, current_turn
from .history import STEP, StepTranscript, seen_by_step


def begin_step(scope: TurnScope, specialist: str, step: str) -> None:
    scope.emit(ToolCalled(agent=specialist, tool=STEP + step, arguments={}))


def end_step(scope: TurnScope, specialist: str, step: str, outcome: str, calls: Sequence[Entry] = ()) -> None:
    scope.entries += [ToolUse(agent=specialist, tool=STEP + step, arguments={}, result=outcome), *calls]
    scope.emit(ToolReturned(agent=specialist, tool=STEP + step, result=outcome))


@contextmanager
def step_scope(
    scope: TurnScope,
    specialist: str,
    config: AgentConfig,
    notes: Sequence[Handoff],
    resumed: Collection[str],
    say: Callable[[str], None] | None,
) -> Generator[TurnScope]:
    """Give an agent the turn with only these approvals to resume. Its text goes to `say`, and is not logged.

    The approvals that it asks for stay on its own desk, for the caller to take.
    """

    def emit(event: Event) -> None:
        if not isinstance(event, Text):
            scope.emit(event)
        elif say:
            say(event.delta)

    desk = copy.copy(scope.desk)
    desk.waiting, desk.asked = {id: scope.desk.waiting[id] for id in resumed}, []
    seen, calls_before = [*seen_by_step(scope.entries, specialist, config.name)[0], *notes], scope.tool_calls
    own = replace(
        scope,
        turn=replace(scope.turn, stream=scope.turn.stream and say is not None),
        transcript=StepTranscript(scope.transcript, config),
        desk=desk,
        emit=emit,
        entries=list(seen),
        _unannounced=None,
        _spoke=False,
        _mid_reply=False,
    )
    begin_step(scope, specialist, config.name)
    token, outcome = current_turn.set(own), "failed"
    try:
        yield own
        outcome = "waits for approval" if desk.asked or desk.waiting else "done"
    finally:
        current_turn.reset(token)
        for id in resumed:
            del scope.desk.waiting[id]
        scope.desk.waiting |= desk.waiting
        scope.tool_calls += own.tool_calls - calls_before
        scope.tools_ran |= own.tools_ran
        scope.model = own.model
        del own.entries[: len(seen)]
        end_step(scope, specialist, config.name, outcome, [e for e in own.entries if isinstance(e, ToolUse)])
