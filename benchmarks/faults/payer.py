"""The specialist that the servers run, and the bugs that can be planted in them."""

import asyncio
import os
import secrets
from pathlib import Path

from agent_core import AgentConfig, Caller, tool
from agent_core.runtime import log
from agent_core.scope.desk import ApprovalDesk

LEDGER = "payments.txt"


@tool(approval_mode="always_require")
async def pay(message: str, crash: bool, caller: Caller) -> str:
    """Pay, and then perhaps kill this process."""
    first = message not in (Path(LEDGER).read_text().split() if Path(LEDGER).exists() else [])
    with Path(LEDGER).open("a") as ledger:
        ledger.write(f"{caller.user_id} {message}\n")
    await asyncio.sleep(0.02)
    if crash and first:
        os.kill(os.getpid(), 9)
    return "paid"


config = AgentConfig(name="payer", description="Pays.", instructions="You are payer.", tools=[pay])

match os.environ.get("PLANTED_BUG"):
    case "no-journal":
        claim = ApprovalDesk.claim

        async def claim_without_journal(self, approval):
            journal, self._journal = self._journal, lambda _: asyncio.sleep(0)
            try:
                return await claim(self, approval)
            finally:
                self._journal = journal

        ApprovalDesk.claim = claim_without_journal
    case "no-replay":
        from agent_core.runtime import documents

        log.request_document_id = documents.request_document_id = lambda _: f"r-{secrets.token_hex(8)}"
