"""One turn of a stored conversation, from its lease to its commit."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from ..config import TRIAGE
from ..errors import AgentCoreError, StoreError, TurnError
from ..events import ApprovalAsked, Done, Event, Route, Text
from ..factory import Team
from ..records import Approval, TurnRecord
from ..scope import TurnScope
from ..scope.desk import ApprovalDesk
from ..scope.transcript import Transcript
from ..stores.base import Conflict, Store, digest, to_json
from ..turn import Turn
from .answering import Answerer
from .compaction import Compactor, publishing
from .documents import approval_document, approval_document_id, turn_document
from .inbox import Inbox
from .lease import Lease
from .log import LogReader
from .recording import done, head_after, record_of
from .settling import close_after_failure, settle, tell_of_approvers, why_closed

Emit = Callable[[Event], None]

_FINAL = ("already_decided", "approval_closed", "outcome_unknown")
"""Failures that sending the turn again cannot get past."""


@dataclass(frozen=True)
class Shared:
    """What all of a runtime's stored turns use."""

    team: Team
    store: Store
    log: LogReader
    answerer: Answerer
    compactor: Compactor


class StoredTurn:
    def __init__(self, shared: Shared, turn: Turn, lease: Lease, emit: Emit, decider: str) -> None:
        self._shared = shared
        self._registry = shared.team.registry
        self._turn = turn
        self._lease = lease
        self._emit = emit
        self._decider = decider
        request = [turn.text, turn.attachments, dict(turn.decisions), turn.agent, decider]
        self._fingerprint = digest(to_json(request))[:16]

    async def run(self) -> Done:
        shared = self._shared
        transcript, answered = await shared.log.read(self._lease, self._turn.request_id)
        waiting = [await self._approval(id) for id in self._lease.head.pending]
        if answered:
            return self._replay(answered, waiting)
        self._check_place(transcript)
        scope = await self._begin(transcript, waiting)
        try:
            settle(scope, self._registry)
            async with shared.compactor.before_answer(scope):
                await shared.answerer.answer(scope)
            await Inbox(shared.store).post(scope.desk.asked)
        except BaseException as error:
            raise await self._fail(scope, error) from None
        tell_of_approvers(scope)
        record = await self._commit(scope, None, self._fingerprint if self._turn.request_id else None)
        shared.compactor.after_commit(self._lease.key, transcript)
        return self._done(record, scope.desk.open)

    def _check_place(self, transcript: Transcript) -> None:
        """A turn that failed gave no reply to follow, and so does not count as the conversation going on."""
        after = self._turn.after
        if after is not None and any(record.number > after and not record.error for record in transcript.records):
            raise TurnError("busy", "Another turn has just followed the same reply. Send this again.")

    async def _begin(self, transcript: Transcript, waiting: list[Approval]) -> TurnScope:
        turn, head, settings = self._turn, self._lease.head, self._shared.team.settings
        retry = any(
            last.error
            and last.fingerprint == self._fingerprint
            and (last.agent in self._registry or last.agent == TRIAGE)
            for last in transcript.records[-1:]
        )
        if not retry:
            for id in turn.decisions.keys() - head.pending:
                raise why_closed(await self._approval(id))
        scope = TurnScope(
            turn=turn,
            conversation=head.id,
            settings=settings,
            store=self._shared.store,
            transcript=transcript,
            desk=ApprovalDesk(turn, head.id, settings, waiting, self._journal, self._decider),
            emit=self._emit,
            message_count=head.messages + (not turn.decisions and not retry),
            previous=head.agent if head.agent in self._registry else None,
            retry=retry,
        )
        if not head.turns:
            scope.take_history(self._registry)
        return scope

    async def _fail(self, scope: TurnScope, error: BaseException) -> BaseException:
        """Keep the record of tools that ran and approvals that closed, and return the error to report."""
        interrupted = close_after_failure(scope, _code(error))
        if interrupted and isinstance(error, Exception):
            error = interrupted
        if scope.tools_ran or (self._turn.decisions and scope.desk.closed):
            final = _code(error) in _FINAL or any(approval.outcome == "unknown" for approval in scope.desk.closed)
            # The failure is what the caller must hear. Where this write fails too, the journal still holds.
            with contextlib.suppress(StoreError):
                await self._commit(scope, _code(error), None if final else self._fingerprint)
        return error

    async def _commit(self, scope: TurnScope, error: str | None, fingerprint: str | None) -> TurnRecord:
        lease, transcript = self._lease, scope.transcript
        record = record_of(scope, lease.head.turns + 1, error=error, fingerprint=fingerprint)
        head, summaries = publishing(head_after(lease.head, record, scope, self._registry), transcript.summary)
        approvals = map(approval_document, (*scope.desk.closed, *scope.desk.asked))
        try:
            await lease.release(head, [turn_document(record, self._turn.request_id), *approvals, *summaries])
        except Conflict:
            message = "This turn lost its hold on the conversation, and was not stored. Send it again."
            raise StoreError(message) from None
        transcript.append(record)
        self._shared.log.keep(lease.key, transcript)
        return record

    def _replay(self, record: TurnRecord, waiting: list[Approval]) -> Done:
        if record.fingerprint != self._fingerprint:
            raise TurnError("bad_request", "This request id was already used for a different message.")
        self._emit(Route(agent=record.agent, by="stay"))
        if record.text:
            self._emit(Text(agent=record.agent, delta=record.text))
        return self._done(record, [approval for approval in waiting if approval.id in record.pending])

    def _done(self, record: TurnRecord, approvals: list[Approval]) -> Done:
        mine = [approval for approval in approvals if not approval.approvers]
        for asked in mine:
            self._emit(ApprovalAsked.of(asked))
        return done(self._lease.head.id, replace(record, pending=tuple(asked.id for asked in mine)))

    async def _approval(self, id: str) -> Approval:
        if found := await self._shared.store.get(self._lease.key, approval_document_id(id)):
            return found.read(Approval)
        raise TurnError("not_found", f"There is no approval {id!r} in this conversation.")

    async def _journal(self, approval: Approval) -> None:
        await self._lease.write([approval_document(approval)])


def _code(error: BaseException) -> str:
    return error.code if isinstance(error, AgentCoreError) else "cancelled"
