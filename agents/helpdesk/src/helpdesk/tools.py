"""Tickets, kept in the caller's memory."""

from datetime import datetime
from typing import Annotated, Literal, TypedDict

from agent_core import Memory, ToolError, tool

MAX_PROBLEM_LENGTH = 4_000
MAX_LISTED = 20

Priority = Literal["normal", "urgent"]


class Ticket(TypedDict):
    number: int
    problem: str
    priority: Priority
    opened: str


@tool(approval_mode="always_require")
async def open_ticket(
    problem: Annotated[str, "What is wrong, in the user's words"], priority: Priority = "normal", *, memory: Memory
) -> str:
    """Open a new IT support ticket, when the user asks for one: "raise a ticket", "report this fault to IT"."""
    problem = problem.strip()
    if not 0 < len(problem) <= MAX_PROBLEM_LENGTH:
        raise ToolError(f"Describe the problem in 1 to {MAX_PROBLEM_LENGTH:,} characters. No ticket was opened.")
    number: int = await memory.update("last_number", lambda last: last + 1, 0)
    today = datetime.now().astimezone().date()
    ticket = Ticket(number=number, problem=problem, priority=priority, opened=today.isoformat())
    await memory.set(f"ticket:{number}", ticket)
    return f"Opened ticket {number} with {priority} priority: {problem}"


async def list_tickets(memory: Memory) -> str:
    """List the user's existing tickets: "which tickets are open?", "see all my support cases"."""
    tickets: list[Ticket] = list((await memory.items("ticket:")).values())
    tickets.sort(key=lambda ticket: ticket["number"], reverse=True)
    lines = [f"{_heading(ticket)}: {_summary(ticket)}" for ticket in tickets[:MAX_LISTED]]
    if len(tickets) > MAX_LISTED:
        lines.append(f"These are the newest {MAX_LISTED} of {len(tickets)} tickets.")
    return "\n".join(lines) or "You have no tickets."


async def show_ticket(number: int, memory: Memory) -> str:
    """Show one existing ticket by its number: "status of ticket 7"."""
    ticket: Ticket | None = await memory.get(f"ticket:{number}")
    if ticket is None:
        raise ToolError(f"You have no ticket {number}. List your tickets to see their numbers.")
    return f"{_heading(ticket)}: {ticket['problem']}"


def _heading(ticket: Ticket) -> str:
    return f"Ticket {ticket['number']} ({ticket['priority']}, opened {ticket['opened']})"


def _summary(ticket: Ticket) -> str:
    line = " ".join(ticket["problem"].split())
    return line if len(line) <= 120 else line[:119] + "…"
