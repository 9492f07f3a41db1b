"""The shop's rules. agent-core.toml switches them on. They go by pattern, so a rewording can pass."""

import re
from typing import Any

from agent_core import Blocked, Caller

_CARD = re.compile(r"\b\d{4}[ -]?(?:\d{4}[ -]?\d{4}[ -]?\d{4}|\d{6}[ -]?\d{5})\b")
_CONTACT = re.compile(r"\w@[\w-]+\.\w|\+\d[\d -]{7}|\b0\d[\d -]{7}|\d{9}")
_DISCOUNT = re.compile(r"\d ?(?:%|percent|euros?|€) (?:off|discount)\b", re.IGNORECASE)


def hide_card_numbers(text: str, caller: Caller) -> str:
    return _CARD.sub("[card number removed]", text)


def keep_no_contact_details(agent: str, tool: str, arguments: dict[str, Any], caller: Caller) -> None:
    if _CONTACT.search(f"{arguments.get('note')} {arguments.get('query')}"):
        raise Blocked("E-mail addresses and phone numbers are not kept with preferences or searches.")


def promise_no_discount(text: str, caller: Caller) -> None:
    if _DISCOUNT.search(text):
        raise Blocked("The assistant cannot offer discounts. The catalogue's prices apply.")
