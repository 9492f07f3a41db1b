"""Claims, kept in the caller's memory as one list a year."""

from typing import Annotated, Literal, TypedDict

from agent_core import Memory, ToolCall, ToolError, tool

from .dates import read_day, today
from .money import dollars, to_cents
from .policy import YEARLY_DOLLARS, Category

MAX_DESCRIPTION_LENGTH = 300
MAX_LISTED = 30


class Claim(TypedDict):
    day: str
    category: Category
    cents: int
    description: str


async def check_budget(category: Literal["all", Category] = "all", year: int | None = None, *, memory: Memory) -> str:
    """Show the user's yearly budget, how much is spent and how much is left: "how much can I still spend?"."""
    year = year or today().year
    claims: list[Claim] = await memory.get(f"claims:{year}", [])
    return "\n".join(
        f"{name.capitalize()} budget for {year}: {dollars(_left(claims, name))} left of {dollars(budget * 100)} "
        f"({dollars(_spent(claims, name))} claimed)"
        for name, budget in YEARLY_DOLLARS.items()
        if category in ("all", name)
    )


async def list_claims(category: Literal["all", Category] = "all", *, memory: Memory) -> str:
    """List the claims that the user has already submitted: "was my hotel claim filed?", "see my past expenses"."""
    years: dict[str, list[Claim]] = await memory.items("claims:")
    claims = [claim for year in years.values() for claim in year if category in ("all", claim["category"])]
    claims.sort(key=lambda claim: claim["day"], reverse=True)
    lines = [_describe(claim) for claim in claims[:MAX_LISTED]]
    if len(claims) > MAX_LISTED:
        lines.append(f"These are the newest {MAX_LISTED} of {len(claims)} claims.")
    return "\n".join(lines) or ("You have no claims." if category == "all" else f"You have no {category} claims.")


@tool(approval_mode="always_require")
async def submit_claim(
    amount: Annotated[float, "In dollars"],
    category: Category,
    description: Annotated[str, "What was bought, in the user's words"],
    day: Annotated[str, "When it was paid, as YYYY-MM-DD"] = "today",
    *,
    memory: Memory,
    call: ToolCall,
) -> str:
    """Submit a new expense claim, to pay the user back for a purchase: "I paid $25 for a cab", "add an expense"."""
    description = " ".join(description.split())
    if not 0 < len(description) <= MAX_DESCRIPTION_LENGTH:
        raise ToolError(f"Say what was bought, in 1 to {MAX_DESCRIPTION_LENGTH} characters.")
    # The approval may come days later.
    paid = read_day(day, call.asked_at.date())
    claim = Claim(day=paid.isoformat(), category=category, cents=to_cents(amount), description=description)

    # The check runs inside the update, so that two claims made at once cannot spend the same money.
    def add(claims: list[Claim]) -> list[Claim]:
        if claim["cents"] > (left := _left(claims, category)):
            raise ToolError(
                f"Not submitted: {dollars(claim['cents'])} is more than the {dollars(left)} left in your "
                f"{category} budget for {paid.year}. Claim less, or ask Finance."
            )
        return [*claims, claim]

    claims: list[Claim] = await memory.update(f"claims:{paid.year}", add, [])
    return f"Submitted {_describe(claim)}\n{dollars(_left(claims, category))} is left for {category} in {paid.year}."


def _spent(claims: list[Claim], category: Category) -> int:
    return sum(claim["cents"] for claim in claims if claim["category"] == category)


def _left(claims: list[Claim], category: Category) -> int:
    return YEARLY_DOLLARS[category] * 100 - _spent(claims, category)


def _describe(claim: Claim) -> str:
    return f"{dollars(claim['cents'])} for {claim['category']} on {claim['day']}: {claim['description']}"
