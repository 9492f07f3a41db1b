"""One turn of a stored conversation, from its lease to its commit."""

import contextlib
import time
from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from ..config import TRIAGE
from ..errors import AgentCoreError, StoreError, TurnError
from ..events import ApprovalAsked, Done, Event, Route, Text
from ..factory import Team
from ..records import Approval, ToolUse, TurnRecord, Usage, UserMessage
from ..scope import TurnScope
from ..scope.desk import ApprovalDesk
from ..stores.base import Conflict, Store, digest, to_json
from ..turn import Turn
from .documents import approval_document, approval_document_id, turn_document
from .inbox import Inbox
from .lease import Lease
from .log import LogReader
from .settling import close, settle, tell_of_approvers, why_closed

_TITLE_LENGTH = 80
_CLOSED = ("already_decided", "approval_closed", "outcome_unknown")


class StoredTurn:
    def __init__(
        self,
        turn: Turn,
        lease: Lease,
        team: Team,
        store: Store,
        log: LogReader,
        emit: Callable[[Event], None],
        decider: str,
    ) -> None:
        self._decider = decider
        self._turn = turn
        self._lease = lease
        self._team = team
        self._store = store
        self._log = log
        self._emit = emit
        self._fingerprint = digest(to_json([turn.text, turn.attachments, dict(turn.decisions), turn.agent, decider]))[
            :16
        ]

    async def run(self, answer: Callable[[TurnScope], Awaitable[None]]) -> Done:
        turn, head = self._turn, self._lease.head
        transcript, answered = await self._log.read(self._lease, turn.request_id)
        waiting = [await self._approval(id) for id in head.pending]
        if answered:
            return self._replay(answered, waiting)
        last = transcript.records[-1] if transcript.records else None
        retry = bool(
            last and last.error and last.fingerprint == self._fingerprint and last.agent in self._team.registry
        )
        if not retry:
            for id in turn.decisions.keys() - head.pending:
                raise why_closed(await self._approval(id))
        scope = TurnScope(
            turn=turn,
            conversation=head.id,
            settings=self._team.settings,
            store=self._store,
            transcript=transcript,
            desk=ApprovalDesk(turn, head.id, self._team.settings, waiting, self._journal, self._decider),
            emit=self._emit,
            message_count=head.messages + (not turn.decisions and not retry),
            previous=head.agent if head.agent in self._team.registry else None,
            retry=retry,
        )
        if not head.turns:
            scope.take_history(self._team.registry)
        try:
            settle(scope, self._team.registry)
            if not turn.decisions and not retry:
                scope.entries.append(UserMessage(text=turn.text, attachments=tuple(turn.attachments)))
            await answer(scope)
        except BaseException as error:
            interrupted = [close(scope, a) for a in list(scope.desk.waiting.values()) if a.outcome == "running"]
            if interrupted and isinstance(error, Exception):
                error = why_closed(interrupted[0])
            # The failure is what the caller must hear. Where this write fails too, the journal still holds.
            with contextlib.suppress(StoreError):
                await self._commit_failure(scope, error.code if isinstance(error, AgentCoreError) else "cancelled")
            raise error from None
        tell_of_approvers(scope)
        await Inbox(self._store).post(scope.desk.asked)
        return self._done(await self._commit(scope, None), scope.desk.open)

    async def _commit_failure(self, scope: TurnScope, code: str) -> None:
        """Keep the record of tools that ran and approvals that closed. Without any, the turn leaves no trace."""
        desk = scope.desk
        for approval in list(desk.waiting.values()):
            if code == "approval_closed" and approval.agent == scope.agent:
                close(scope, replace(approval, status="cancelled"))
        if scope.tools_ran or (scope.turn.decisions and desk.closed):
            desk.asked.clear()
            await self._commit(scope, code)

    async def _commit(self, scope: TurnScope, error: str | None) -> TurnRecord:
        head, desk, turn = self._lease.head, scope.desk, self._turn
        agent = scope.agent or TRIAGE
        if error:
            agent = next((entry.agent for entry in reversed(scope.entries) if isinstance(entry, ToolUse)), agent)
        may_be_resent = (
            error not in _CLOSED and not any(a.outcome == "unknown" for a in desk.closed) if error else False
        )
        record = TurnRecord(
            number=head.turns + 1,
            at=round(time.time(), 3),
            entries=tuple(scope.entries),
            start=scope.start,
            agent=agent,
            model=scope.model,
            usage=scope.usage,
            pending=tuple(approval.id for approval in desk.open),
            value=scope.value,
            error=error,
            fingerprint=self._fingerprint if may_be_resent or (turn.request_id and not error) else None,
        )
        first = next((entry.text for entry in record.entries if isinstance(entry, UserMessage)), "")
        head = replace(
            head,
            updated=record.at,
            title=head.title or " ".join(first[: _TITLE_LENGTH * 4].split())[:_TITLE_LENGTH],
            turns=record.number,
            messages=scope.message_count,
            agent=agent if agent in self._team.registry else None,
            pending=record.pending,
        )
        approvals = [approval_document(approval) for approval in (*desk.closed, *desk.asked)]
        try:
            await self._lease.release(head, [turn_document(record, turn.request_id), *approvals])
        except Conflict:
            raise StoreError(
                "This turn lost its hold on the conversation, and was not stored. Send it again."
            ) from None
        scope.transcript.append(record)
        self._log.keep(self._lease.key, scope.transcript)
        return record

    def _replay(self, record: TurnRecord, waiting: list[Approval]) -> Done:
        if record.fingerprint != self._fingerprint:
            raise TurnError("bad_request", "This request id was already used for a different message.")
        self._emit(Route(agent=record.agent, by="stay"))
        if record.text:
            self._emit(Text(agent=record.agent, delta=record.text))
        return self._done(record, [approval for approval in waiting if approval.id in record.pending])

    def _done(self, record: TurnRecord, pending: list[Approval]) -> Done:
        pending = [approval for approval in pending if not approval.approvers]
        for approval in pending:
            self._emit(
                ApprovalAsked(id=approval.id, agent=approval.agent, tool=approval.tool, arguments=approval.arguments)
            )
        return done(self._lease.head.id, replace(record, pending=tuple(approval.id for approval in pending)))

    async def _approval(self, id: str) -> Approval:
        if found := await self._store.get(self._lease.key, approval_document_id(id)):
            return found.read(Approval)
        raise TurnError("not_found", f"There is no approval {id!r} in this conversation.")

    async def _journal(self, approval: Approval) -> None:
        await self._lease.write([approval_document(approval)])


def done(conversation: str, record: TurnRecord) -> Done:
    return Done(
        conversation=conversation,
        agent=record.agent,
        text=record.text,
        pending=record.pending,
        usage=record.usage or Usage(),
        value=record.value,
        model=record.model,
        turn=record.number,
    )
