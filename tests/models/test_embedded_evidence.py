from datetime import date

import pytest
from agent_framework import tool
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from agent_core.models.embedded.dates import days_of
from agent_core.models.embedded.evidence import Evidence
from agent_core.models.embedded.signatures import Parameter, Signature
from agent_core.models.embedded.words import numbers_of

WEDNESDAY = date(2026, 1, 7)
NO_TOOL = Signature(name="act", summary="", examples=(), parameters=())


def evidence(said, instructions="", similarity=lambda texts, others: [float(text in others) for text in texts]):
    return Evidence(
        tool=NO_TOOL, said=said, returned="", instructions=instructions, today=WEDNESDAY, similarity=similarity
    )


def passes(said, value, name="value", **schema):
    kind = {int: "integer", float: "number", str: "string"}[type(value)]
    return evidence(said).support(Parameter(name=name, schema={"type": kind, **schema}, required=True), value) == value


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("$1,200.50", {1200.5}),
        ("12,50 or 2k", {12.5, 2000}),
        ("two hundred and five", {205}),
        ("forty-two, then three thousand five hundred", {42, 3500}),
        ("one more, like the last one", set()),
        ("336.666666666667", {336.666666667}),
        ("five six", {5, 6}),
        ("ticket #14.", {14}),
    ],
)
def test_numbers_are_read_as_people_write_them(text, numbers):
    assert numbers_of(text) == numbers


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("yesterday", "2026-01-06"),
        ("the day after tomorrow", "2026-01-09"),
        ("on Friday", "2026-01-09"),
        ("I paid on Friday", "2026-01-02"),
        ("last Wednesday", "2025-12-31"),
        ("it was the 14th of March", "2025-03-14"),
        ("Mar 14", "2026-03-14"),
        ("Saturday 14 March 2026", "2026-03-14"),
        ("three days ago", "2026-01-04"),
        ("25/12/2025", "2025-12-25"),
        ("2026/2/3", "2026-02-03"),
        ("03/04/2026", "None"),
        ("last week", "None"),
        ("30 February", "None"),
    ],
)
def test_days_are_counted_and_unclear_ones_are_not_guessed(text, day):
    assert [str(found) for found in days_of(text, WEDNESDAY)] == [day]


def test_a_value_needs_a_whole_source_of_its_own_kind():
    assert passes("mail Ann.Lee@example.com.", "ann.lee@example.com")
    assert not passes("mail ann.lee@example.com", "lee@example.com")
    assert not passes("mail ann lee", "ann.lee@example.com")
    assert passes("move me to IT", "IT")
    assert not passes("move it", "IT")
    assert not passes("the hotel on 14 March", 14)
    assert passes("$40 for dinner", 40.0, description="In dollars")
    assert not passes("€40 for dinner", 40.0, description="In dollars")
    assert passes("tomorrow at 3pm", "2026-01-08T15:00:00", format="date-time")
    assert not passes("tomorrow", "2026-01-08T09:00:00", format="date-time")
    assert not passes("can I spend $2000?", 2000, name="year")


def test_an_option_is_supported_by_its_name_or_by_a_clause_that_explains_it():
    category = Parameter(name="category", schema={"enum": ["travel", "training"]}, required=True)
    assert evidence("for training").options(category) == ["training"]
    assert evidence("a train", "Travel covers a train; training covers books.").options(category) == ["travel"]
    assert evidence("a train").options(category) == []


def test_nested_values_are_checked_to_their_leaves():
    class Guest(BaseModel):
        name: str
        age: int | None = None

    def invite(guests: list[Guest]) -> None: ...

    (guests,) = Signature.of(tool(invite)).parameters
    written = [{"name": "Ann", "age": 30}, {"name": "Zed"}]
    assert evidence("invite Ann").support(guests, written) == [{"name": "Ann"}]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(2, 10**7), st.integers(1, 99))
def test_only_the_amount_that_was_said_passes(cents, off):
    said = f"claim ${cents / 100:,.2f}, please"
    assert passes(said, cents / 100)
    assert not passes(said, (cents + off) / 100)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.sampled_from(["in", "ago", "days", "9" * 30, "31", "feb", "İ", "/", "hundred"]) | st.text(max_size=4))
)
def test_no_message_gives_a_source_to_a_name_that_it_lacks(words):
    said = " ".join(words)
    assert not passes(said, "john_doe")
    assert not passes(said, "1999-09-09", format="date")
    assert not passes(said, 123456.78)


def test_a_number_above_the_maximum_was_meant_for_something_else():
    assert passes("rated 4, under 80 euros", 4.0, maximum=5)
    assert not passes("rated 4, under 80 euros", 80.0, maximum=5)
