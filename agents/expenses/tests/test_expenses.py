import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest


@pytest.fixture(autouse=True)
def set_day(monkeypatch):
    def set_day(day):
        noon, started = datetime.fromisoformat(f"{day}T12:00"), time.monotonic()
        monkeypatch.setattr(time, "time", lambda: noon.timestamp() + time.monotonic() - started)
        for module in ("dates", "tools"):
            monkeypatch.setattr(f"expenses.{module}.today", noon.date)

    set_day("2026-01-07")
    return set_day


@pytest.fixture
def chat(assistant):
    return assistant("expenses")


def claim(chat, amount, **more):
    return chat.call("submit_claim", amount=amount, category="supplies", description="Pens", **more)


def test_a_claim_reaches_expenses_and_waits_for_approval(assistant):
    chat = assistant("data-analyst", "expenses", "helpdesk")
    chat.model.calls("submit_claim", amount=30, category="travel", description="Taxi").says("Submitted.")
    reply = chat.say("please expense my $30 taxi ride").expect(agent="expenses", tool="submit_claim", approval=True)
    reply.approve().expect(result="Submitted $30.00 for travel")


def test_an_approved_claim_counts_against_its_callers_budget_alone(chat):
    submitted = claim(chat, 19.99).approve().result
    assert submitted == "Submitted $19.99 for supplies on 2026-01-07: Pens\n$280.01 is left for supplies in 2026."
    assert chat.call("list_claims").result == "$19.99 for supplies on 2026-01-07: Pens"
    assert chat.call("list_claims", category="meals").result == "You have no meals claims."
    chat.call("check_budget").expect(result="Supplies budget for 2026: $280.01 left of $300.00 ($19.99 claimed)")
    assert chat.new("bob").call("list_claims").result == "You have no claims."


def test_a_claim_approved_the_next_day_keeps_the_day_it_was_asked(chat, set_day):
    set_day("2025-12-31")
    asked = claim(chat, 5)
    set_day("2026-01-01")
    asked.approve().expect(result="on 2025-12-31")


def test_a_rejected_or_nonsense_claim_is_not_kept(chat):
    claim(chat, 5).reject()
    claim(chat, -5).approve().expect(result="cannot be claimed")
    claim(chat, 5, day="2026-02-01").approve().expect(result="in the future")
    assert chat.call("list_claims").result == "You have no claims."


def test_a_budget_can_be_spent_to_the_cent_and_no_further(chat):
    claim(chat, 299.7).approve()
    claim(chat, 0.1).approve()
    claim(chat, 0.2).approve().expect(result="$0.00 is left")
    claim(chat, 0.01).approve().expect(result="Not submitted: $0.01 is more than the $0.00 left")


def test_a_claim_counts_in_the_year_it_was_paid(chat):
    claim(chat, 100, day="28 December").approve()
    chat.call("check_budget", category="supplies").expect(result="$300.00 left")
    chat.call("check_budget", category="supplies", year=2025).expect(result="$200.00 left")


def test_claims_at_once_neither_overspend_nor_lose_each_other(chat):
    with ThreadPoolExecutor(8) as threads:
        results = list(threads.map(lambda _: claim(chat, 70).approve().result, range(8)))
    assert sum(result.startswith("Submitted") for result in results) == 4
    assert sum("Not submitted" in result for result in results) == 4
    chat.call("check_budget", category="supplies").expect(result="$20.00 left")


def test_the_model_is_told_the_date(chat):
    chat.call("list_claims")
    assert "Today is Wednesday 2026-01-07." in str(chat.model.requests[-1].body)
