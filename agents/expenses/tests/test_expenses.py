import asyncio
from datetime import date

import pytest


@pytest.fixture(autouse=True)
def new_year(monkeypatch):
    for module in ("dates", "tools"):
        monkeypatch.setattr(f"expenses.{module}.today", lambda: date(2026, 1, 7))


@pytest.fixture
def claim(call):
    def claim(amount, approve=True, **more):
        return call("submit_claim", amount=amount, category="supplies", description="Pens", approve=approve, **more)

    return claim


async def test_an_approved_claim_counts_against_its_callers_budget_alone(call, claim):
    assert (
        await claim(19.99) == "Submitted $19.99 for supplies on 2026-01-07: Pens\n$280.01 is left for supplies in 2026."
    )
    assert await call("list_claims") == "$19.99 for supplies on 2026-01-07: Pens"
    assert await call("list_claims", category="meals") == "You have no meals claims."
    assert "Supplies budget for 2026: $280.01 left of $300.00 ($19.99 claimed)" in await call("check_budget")
    assert await call("list_claims", user="bob") == "You have no claims."


async def test_a_rejected_or_nonsense_claim_is_not_kept(call, claim):
    await claim(5, approve=False)
    assert "cannot be claimed" in await claim(-5)
    assert "in the future" in await claim(5, day="2026-02-01")
    assert await call("list_claims") == "You have no claims."


async def test_a_budget_can_be_spent_to_the_cent_and_no_further(claim):
    await claim(299.7)
    await claim(0.1)
    assert "$0.00 is left" in await claim(0.2)
    assert "Not submitted: $0.01 is more than the $0.00 left" in await claim(0.01)


async def test_a_claim_counts_in_the_year_it_was_paid(call, claim):
    await claim(100, day="28 December")
    assert "$300.00 left" in await call("check_budget", category="supplies")
    assert "$200.00 left" in await call("check_budget", category="supplies", year=2025)


async def test_claims_at_once_neither_overspend_nor_lose_each_other(call, claim):
    results = await asyncio.gather(*(claim(70) for _ in range(8)))
    assert sum(result.startswith("Submitted") for result in results) == 4
    assert sum("Not submitted" in result for result in results) == 4
    assert "$20.00 left" in await call("check_budget", category="supplies")


async def test_the_model_is_told_the_date(call, model):
    await call("list_claims")
    assert "Today is Wednesday 2026-01-07." in str(model.requests[-1].body)
