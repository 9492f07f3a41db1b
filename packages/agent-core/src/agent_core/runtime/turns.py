"""The runtime: every door hands it a `Turn` and renders the events."""

import asyncio
import logging
import secrets
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Any, Self

from ..config import TRIAGE
from ..errors import AgentCoreError, TurnError
from ..events import Done, Error, Event, Route
from ..factory import ChatClient, Team
from ..middleware.logs import log_failure
from ..models.clients import create_client
from ..models.failures import explain
from ..modes import Mode, load_mode
from ..records import Approval, TurnRecord, UserMessage
from ..registry import AgentRegistry
from ..scope import TurnScope, current_turn
from ..scope.desk import ApprovalDesk
from ..scope.transcript import Transcript
from ..settings import Settings
from ..stores import open_store
from ..stores.base import Store, digest
from ..telemetry import span, turn_seconds
from ..turn import Turn
from .approvers import check_approvers, decide_for_requester
from .checks import check_turn
from .conversations import Conversations
from .log import LogReader
from .stored_turn import StoredTurn, done

log = logging.getLogger("agent_core.runtime")


class Runtime:
    """Runs turns. Use it as an async context manager; it closes what it opened, and nothing that it was given."""

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        registry: AgentRegistry | None = None,
        client: ChatClient | None = None,
        store: Store | None = None,
    ) -> None:
        self.settings = settings = settings or Settings.load()
        self.registry = AgentRegistry.discover(settings.agents) if registry is None else registry
        for problem in self.registry.problems:
            log.warning("%s", problem)
        check_approvers(settings, self.registry)
        self._owned = AsyncExitStack()
        if client is None:
            created: Any = create_client(settings)
            self._owned.push_async_callback(created.close)
            client = created
        assert client
        if store is None:
            store = open_store(settings)
            self._owned.push_async_callback(store.close)
        self.store = store
        self.conversations = Conversations(store, settings)
        self.team = Team(self.registry, settings, client)
        self._owned.push_async_callback(self.team.close)
        self._log = LogReader(store, settings)
        self._modes: dict[str, Mode] = {}
        self._running: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        try:
            self._mode(self.settings.mode)
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
        await self._owned.aclose()

    async def health(self) -> dict[str, str]:
        """Name the specialists, MCP servers and remote agents that are not working, each with its problem."""
        return await self.team.health()

    async def run(self, turn: Turn) -> AsyncGenerator[Event]:
        """Yield the turn's events. The last is `Done`, sent once the turn is stored, or `Error`; nothing is raised.

        Closing the generator or cancelling its reader cancels the turn.
        """
        events: asyncio.Queue[Event] = asyncio.Queue()
        # The turn has a task of its own so that it can tidy up even when its reader is gone.
        task = asyncio.create_task(self._report(turn, events.put_nowait))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        try:
            while not isinstance(event := await events.get(), Done | Error):
                yield event
            yield event
        finally:
            if task.cancel():
                await asyncio.wait([task])

    async def _report(self, turn: Turn, emit: Callable[[Event], None]) -> None:
        started, conversation, agent = time.perf_counter(), turn.conversation, ""
        last: Done | Error = Error(conversation=conversation, code="cancelled", message="The turn was cancelled.")

        def watch(event: Event) -> None:
            nonlocal agent
            agent = event.agent if isinstance(event, Route) else agent
            emit(event)

        try:
            with span("turn") as traced:
                try:
                    check_turn(turn, self.team.max_input_length)
                    turn = await self.team.policy.check_input(turn)
                    approval = None if conversation else await self._first_approval(turn)
                    if approval and approval.requested_by != turn.caller.user_id:
                        last = await decide_for_requester(turn, approval, self.conversations, self._run_unseen, watch)
                    else:
                        conversation = conversation or (approval.conversation if approval else _new_id(turn))
                        traced.set_attribute("gen_ai.conversation.id", conversation)
                        run = self._run_stored if turn.persist else self._run_unstored
                        last = await run(replace(turn, conversation=conversation), watch)
                finally:
                    traced.set_attribute("gen_ai.agent.name", agent)
        except (Exception, SystemExit) as error:
            failure = self._explain(error)
            last = Error(conversation=conversation, code=failure.code, message=str(failure))
        finally:
            outcome = last.code if isinstance(last, Error) else "done"
            turn_seconds.record(time.perf_counter() - started, {"agent": agent, "outcome": outcome})
            emit(last)

    async def _first_approval(self, turn: Turn) -> Approval | None:
        for id in turn.decisions:
            return await self.conversations.locate(turn.caller, id)

    async def _run_stored(self, turn: Turn, emit: Callable[[Event], None], decider: str | None = None) -> Done:
        user = turn.caller.user_id
        async with self.conversations.leases.hold(user, turn.conversation or "") as lease:
            stored = StoredTurn(turn, lease, self.team, self.store, self._log, emit, decider or user)
            return await stored.run(self._answer)

    async def _run_unseen(self, turn: Turn, decider: str) -> Done:
        return await self._run_stored(turn, lambda _: None, decider)

    async def _run_unstored(self, turn: Turn, emit: Callable[[Event], None]) -> Done:
        conversation = turn.conversation or ""
        scope = TurnScope(
            turn=turn,
            conversation=conversation,
            settings=self.settings,
            store=self.store,
            transcript=Transcript("", self.settings.max_tool_result_length),
            desk=ApprovalDesk(turn, conversation, self.settings),
            emit=emit,
            message_count=1,
            previous=None,
        )
        scope.take_history(self.registry)
        scope.entries.append(UserMessage(text=turn.text, attachments=tuple(turn.attachments)))
        await self._answer(scope)
        record = TurnRecord(
            number=0,
            at=time.time(),
            entries=tuple(scope.entries),
            start=scope.start,
            agent=scope.agent or TRIAGE,
            model=scope.model,
            usage=scope.usage,
            value=scope.value,
        )
        return done(conversation, record)

    async def _answer(self, scope: TurnScope) -> None:
        current_turn.set(scope)
        how, seconds = scope.desk.checkpoint, self.settings.turn_timeout_seconds
        try:
            async with asyncio.timeout(seconds) as limit:
                if how.pinned:
                    for name in scope.desk.deciding() or [scope.turn.agent or ""]:
                        scope.route(self.registry[name].name, "stay" if scope.turn.decisions else "match")
                        await self.team.run_alone(name)
                else:
                    await self._mode(how.mode).run(scope)
        except (Exception, SystemExit) as error:
            if limit.expired():  # pyright: ignore[reportPossiblyUnboundVariable]
                raise TurnError(
                    "timeout", f"The turn did not end within {seconds:g} s (turn_timeout_seconds)."
                ) from None
            raise self._explain(error) from None

    def _mode(self, name: str) -> Mode:
        if name not in self._modes:
            self._modes[name] = load_mode(name, self.team)
        return self._modes[name]

    def _explain(self, error: BaseException) -> AgentCoreError:
        """Find our own error inside the framework's. Any other's text may quote a request, and is not shown."""
        cause: BaseException | None = error
        while cause:
            if isinstance(cause, AgentCoreError):
                return cause
            cause = cause.__cause__
        if failure := explain(error):
            return failure
        log_failure(log, "A turn", error, self.settings)
        return TurnError("internal_error", "The turn failed unexpectedly. The log says where.")


def _new_id(turn: Turn) -> str:
    """A resend must find the conversation that the first try started."""
    return digest(turn.request_id)[:16] if turn.request_id else secrets.token_hex(8)
