"""The runtime: every door hands it a `Turn` and renders the events."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Any, Self

from ..events import Done, Error, Event, Route
from ..factory import ChatClient, Team
from ..models.clients import create_client
from ..records import Approval
from ..registry import AgentRegistry
from ..scope import TurnScope
from ..scope.desk import ApprovalDesk
from ..scope.transcript import Transcript
from ..settings import Settings
from ..stores import open_store
from ..stores.base import Store
from ..telemetry import span, turn_seconds
from ..turn import Turn
from .answering import Answerer, explained
from .approvers import check_approvers, decide_for_requester
from .checks import check_turn
from .compaction import Compactor
from .conversations import Conversations
from .ids import new_conversation_id
from .log import LogReader
from .recording import done, record_of
from .retention import keep_sweeping
from .stored_turn import Emit, Shared, StoredTurn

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
        self.registry.use_hosted_agents(settings)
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
        self._answerer = Answerer(self.team)
        self._compactor = Compactor(self.team, store)
        self._shared = Shared(self.team, store, LogReader(store, settings), self._answerer, self._compactor)
        self._running: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        try:
            self._answerer.mode(self.settings.mode)
        except BaseException:
            await self.close()
            raise
        if self.settings.retention_days:
            self._running.add(asyncio.create_task(keep_sweeping(self.conversations)))
        return self

    async def __aexit__(self, failure: object, *_: object) -> None:
        try:
            if failure is None:
                # Or else a conversation held one command at a time would never get its summary.
                await self.settle()
        finally:
            await self.close()

    async def prepare(self) -> None:
        """Download and load the embedded model now, if that is in use. Otherwise the first turn waits for it."""
        await self._answerer.prepare()

    async def settle(self) -> None:
        """Wait for the summaries that are being made. Each ends within `compaction_timeout_seconds`."""
        await self._compactor.finish()

    async def close(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
        await self._compactor.cancel()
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

    async def _report(self, turn: Turn, emit: Emit) -> None:
        started, conversation, agent = time.perf_counter(), turn.conversation, ""
        last: Done | Error = Error(conversation=conversation, code="cancelled", message="The turn was cancelled.")

        def watch(event: Event) -> None:
            nonlocal agent
            agent = event.agent if isinstance(event, Route) else agent
            emit(event)

        try:
            with span("turn") as traced:
                try:
                    turn = await self.team.policy.check_input(check_turn(turn, self.team.max_input_length))
                    approval = None if conversation else await self._first_approval(turn)
                    if approval and approval.requested_by != turn.caller.user_id:
                        last = await decide_for_requester(turn, approval, self.conversations, self._run_unseen, watch)
                    else:
                        if not conversation:
                            conversation = approval.conversation if approval else new_conversation_id(turn.request_id)
                        traced.set_attribute("gen_ai.conversation.id", conversation)
                        run = self._run_stored if turn.persist else self._run_unstored
                        last = await run(replace(turn, conversation=conversation), watch)
                finally:
                    traced.set_attribute("gen_ai.agent.name", agent)
        except (Exception, SystemExit) as error:
            failure = explained(error, self.settings)
            last = Error(conversation=conversation, code=failure.code, message=str(failure))
        finally:
            outcome = last.code if isinstance(last, Error) else "done"
            turn_seconds.record(time.perf_counter() - started, {"agent": agent, "outcome": outcome})
            emit(last)

    async def _first_approval(self, turn: Turn) -> Approval | None:
        for id in turn.decisions:
            return await self.conversations.locate(turn.caller, id)

    async def _run_stored(self, turn: Turn, emit: Emit, decider: str | None = None) -> Done:
        user = turn.caller.user_id
        async with self.conversations.hold(user, turn.conversation or "") as lease:
            return await StoredTurn(self._shared, turn, lease, emit, decider or user).run()

    async def _run_unseen(self, turn: Turn, decider: str) -> Done:
        return await self._run_stored(turn, lambda _: None, decider)

    async def _run_unstored(self, turn: Turn, emit: Emit) -> Done:
        conversation = turn.conversation or ""
        scope = TurnScope(
            turn=turn,
            conversation=conversation,
            settings=self.settings,
            store=self.store,
            transcript=Transcript("", self.settings),
            desk=ApprovalDesk(turn, conversation, self.settings),
            emit=emit,
            message_count=1,
            previous=None,
        )
        scope.take_history(self.registry)
        await self._answerer.answer(scope)
        return done(conversation, record_of(scope, 0))
