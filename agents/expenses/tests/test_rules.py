from datetime import date

import pytest
from expenses.dates import read_day
from expenses.money import dollars, to_cents
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_core import ToolError

WEDNESDAY = date(2026, 1, 7)


@settings(derandomize=True, deadline=None)
@given(whole=st.integers(0, 10**9), part=st.integers(1, 99))
def test_every_amount_keeps_its_exact_cents(whole, part):
    cents = to_cents(float(f"{whole}.{part:02}"))
    assert cents == whole * 100 + part
    assert dollars(cents) == f"${whole:,}.{part:02}"


@pytest.mark.parametrize("amount", [0, -5, 0.001, 19.999, float("nan"), float("inf")])
def test_a_nonsense_amount_is_refused(amount):
    with pytest.raises(ToolError, match="cannot be claimed"):
        to_cents(amount)


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("Today", "2026-01-07"),
        ("yesterday", "2026-01-06"),
        ("on Friday", "2026-01-02"),
        ("last Wednesday", "2025-12-31"),
        ("2025-08-01", "2025-08-01"),
        ("the 3rd of January", "2026-01-03"),
        ("Dec 28", "2025-12-28"),
        ("August 21st, 2025", "2025-08-21"),
    ],
)
def test_a_day_is_read_as_people_say_it(text, day):
    assert read_day(text, WEDNESDAY).isoformat() == day


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("03/04/2025", "not a clear date"),
        ("2025-02-30", "not a clear date"),
        ("last week", "not a clear date"),
        ("2026-01-08", "in the future"),
        ("2025-01-06", "too old"),
    ],
)
def test_a_nonsense_day_is_refused_with_its_cause(text, cause):
    with pytest.raises(ToolError, match=cause):
        read_day(text, WEDNESDAY)
