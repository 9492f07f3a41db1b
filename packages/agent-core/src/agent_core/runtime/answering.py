"""Has the agents answer a turn, within its time limit and the model's window."""

import asyncio
import logging
from collections.abc import Callable

from ..errors import AgentCoreError, TurnError, causes
from ..events import Event, Route
from ..factory import Team
from ..middleware.logs import log_failure
from ..models.failures import explain
from ..modes import Mode, load_mode
from ..records import UserMessage
from ..scope import TurnScope, current_turn
from ..settings import Settings

log = logging.getLogger("agent_core.runtime")


class Answerer:
    def __init__(self, team: Team) -> None:
        self._team = team
        self._modes: dict[str, Mode] = {}

    def mode(self, name: str) -> Mode:
        if name not in self._modes:
            self._modes[name] = load_mode(name, self._team)
        return self._modes[name]

    async def prepare(self) -> None:
        """Have a local model downloaded and loaded, which no turn's time limit could cover."""
        if load := getattr(self._team.client, "load", None):
            await load()

    async def answer(self, scope: TurnScope) -> None:
        await self.prepare()
        current_turn.set(scope)
        if not scope.turn.decisions and not scope.retry:
            scope.entries.append(UserMessage(text=scope.turn.text, attachments=tuple(scope.turn.attachments)))
        seconds = scope.settings.turn_timeout_seconds
        try:
            async with asyncio.timeout(seconds) as limit:
                await self._with_what_fits(scope)
        except (Exception, SystemExit) as error:
            if limit.expired():  # pyright: ignore[reportPossiblyUnboundVariable]
                message = f"The turn did not end within {seconds:g} s (turn_timeout_seconds)."
                raise TurnError("timeout", message) from None
            raise explained(error, scope.settings) from None

    async def _with_what_fits(self, scope: TurnScope) -> None:
        """While the model finds the request too long, go on with less history. Tools that ran are in the turn's log."""
        usual = scope.transcript.limit
        while True:
            try:
                return await self._run(scope)
            except Exception as error:
                failure = explained(error, scope.settings)
            if failure.code != "context_too_long":
                raise failure
            if not scope.transcript.shrink(scope.entries):
                # The history was not to blame.
                scope.transcript.limit = usual
                raise failure
            if scope.agent in self._team.registry:
                scope.previous, scope.retry = scope.agent, True
            scope.emit = _without_repeat(scope.agent, scope.emit)

    async def _run(self, scope: TurnScope) -> None:
        how = scope.desk.checkpoint
        if not how.pinned:
            return await self.mode(how.mode).run(scope)
        for name in scope.desk.deciding() or [scope.turn.agent or scope.agent]:
            scope.route(self._team.registry[name].name, "stay" if scope.turn.decisions else "match")
            await self._team.run_alone(name)


def _without_repeat(agent: str, emit: Callable[[Event], None]) -> Callable[[Event], None]:
    """The caller has already been told who is answering."""

    def pass_on(event: Event) -> None:
        nonlocal agent
        if isinstance(event, Route):
            told, agent = event.agent == agent, ""
            if told:
                return
        emit(event)

    return pass_on


def explained(error: BaseException, settings: Settings) -> AgentCoreError:
    """Find our own error inside the framework's. Any other's text may quote a request, and is not shown."""
    for cause in causes(error):
        if isinstance(cause, AgentCoreError):
            return cause
    if failure := explain(error):
        return failure
    log_failure(log, "A turn", error, settings)
    return TurnError("internal_error", "The turn failed unexpectedly. The log says where.")
