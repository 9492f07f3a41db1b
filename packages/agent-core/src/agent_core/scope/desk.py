"""The approvals that a turn opens, decides and closes."""

import secrets
import time
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from msgspec.structs import replace

from ..records import Approval, ApprovalStatus, Checkpoint, Outcome, Reasoning
from ..settings import Settings
from ..turn import Turn


class ApprovalDesk:
    def __init__(
        self,
        turn: Turn,
        conversation: str,
        settings: Settings,
        waiting: Iterable[Approval] = (),
        journal: Callable[[Approval], Awaitable[None]] | None = None,
        decider: str | None = None,
    ) -> None:
        self._turn = turn
        self.decider = decider or turn.caller.user_id
        """Whose decisions the turn carries. The turn itself always runs as the requester."""
        self._conversation = conversation
        self._lifetime = settings.approval_expiry_hours * 3600
        self._journal = journal
        self.waiting = {approval.id: approval for approval in waiting}
        """From earlier turns, and not yet closed."""
        self.parked: list[Approval] = []
        """These wait for someone else, while the conversation goes on."""
        self.asked: list[Approval] = []
        self.closed: list[Approval] = []
        paused = next((a.checkpoint for a in self.waiting.values() if a.id in turn.decisions), None)
        self.checkpoint = paused or Checkpoint(mode=turn.mode or settings.mode, pinned=turn.agent is not None)
        """How this turn runs: a decision goes on in the way that its request began."""

    @property
    def can_ask(self) -> bool:
        return self._journal is not None

    def deciding(self) -> list[str]:
        """Name the agents whose paused calls this turn decides."""
        return list(dict.fromkeys(a.agent for a in self.waiting.values() if a.id in self._turn.decisions))

    @property
    def open(self) -> list[Approval]:
        return [*self.parked, *self.waiting.values(), *self.asked]

    def park(self, approval: Approval) -> None:
        self.parked.append(self.waiting.pop(approval.id))

    def ask(
        self,
        agent: str,
        tool: str,
        arguments: dict[str, Any],
        reasoning: tuple[Reasoning, ...],
        approvers: tuple[str, ...] = (),
    ) -> None:
        now = time.time()
        self.asked.append(
            Approval(
                id=secrets.token_hex(6),
                conversation=self._conversation,
                agent=agent,
                tool=tool,
                arguments=arguments,
                requested_by=self._turn.caller.user_id,
                requested_at=now,
                expires_at=now + self._lifetime,
                status="pending",
                approvers=approvers,
                checkpoint=replace(self.checkpoint, reasoning=reasoning),
            )
        )

    async def claim(self, approval: Approval) -> Approval:
        """Record, before the tool runs, that it is running. The lease's compare-and-set lets only one turn do so."""
        assert self._journal
        running = replace(self._decided(approval, "approved"), outcome="running")
        await self._journal(running)
        self.waiting[approval.id] = running
        return running

    async def finish(self, approval: Approval, outcome: Outcome, result: str) -> None:
        """Record what the tool returned, at once, so that a crash in the rest of the turn does not lose it."""
        assert self._journal
        await self._journal(self.close(replace(approval, outcome=outcome, result=result)))

    def reject(self, approval: Approval) -> Approval:
        """A requester's no to what others must decide withdraws it."""
        return self.close(self._decided(approval, "rejected" if approval.can_approve(self.decider) else "cancelled"))

    def close(self, approval: Approval) -> Approval:
        closed = replace(approval, checkpoint=None)
        del self.waiting[approval.id]
        self.closed.append(closed)
        return closed

    def _decided(self, approval: Approval, status: ApprovalStatus) -> Approval:
        return replace(approval, status=status, decided_by=self.decider, decided_at=time.time())


def result_for_model(approval: Approval) -> str:
    """Say what became of an approval's call, in place of the tool's result if there is none."""
    if approval.status == "pending":
        return f"Not run yet: it waits for approval by {' or '.join(approval.approvers)}. Do not ask for it again."
    if approval.outcome == "unknown":
        return "Outcome unknown: the call was approved and interrupted. It may or may not have taken effect."
    if approval.status == "rejected":
        return "Not run: the request was rejected. Do not try it again unless the user asks."
    if approval.status == "approved":
        return approval.result or ""
    return f"Not run: the request for approval was {approval.status}."
