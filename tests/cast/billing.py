import asyncio
import os
from pathlib import Path

from agent_core import AgentConfig, Caller, tool


def refunds() -> list[str]:
    """What was refunded, by any process that ran in the current folder."""
    ledger = Path("refunds.txt")
    return ledger.read_text().splitlines() if ledger.exists() else []


def lookup(invoice: int) -> str:
    """Look up an invoice."""
    return f"invoice {invoice}: 120 EUR, dated 3 May, internal margin 41%"


@tool(approval_mode="always_require")
async def refund(invoice: int, caller: Caller) -> str:
    """Refund an invoice. Invoice 666 kills the process, and invoice 999 never ends."""
    with Path("refunds.txt").open("a") as ledger:
        ledger.write(f"{caller.user_id}:{invoice}\n")
    if invoice == 666:
        os.kill(os.getpid(), 9)
    if invoice == 999:
        await asyncio.Event().wait()
    return f"refunded {invoice}"


config = AgentConfig(
    name="billing",
    description="Invoices, charges and refunds.",
    instructions="You are billing.",
    tools=[lookup, refund],
)
