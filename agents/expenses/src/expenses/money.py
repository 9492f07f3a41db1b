"""Money is held in whole cents, so that sums are exact."""

from decimal import Decimal

from agent_core import ToolError


def to_cents(amount: float) -> int:
    # Going through text recovers the digits that the model wrote: 19.99 * 100 is not 1999 in binary.
    cents = Decimal(str(amount)) * 100
    if not cents.is_finite() or cents <= 0 or cents != int(cents):
        raise ToolError(f"{amount} cannot be claimed. Give an amount above zero with at most two decimals, like 42.50.")
    return int(cents)


def dollars(cents: int) -> str:
    return f"${Decimal(cents) / 100:,.2f}"
