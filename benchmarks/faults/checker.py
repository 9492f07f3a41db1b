"""Judges a run by what clients saw and what the tool wrote down. It never reads the store.

Each message has a unique mark, and the model's every answer lists the marks that it was shown.
"""

import re
from collections import Counter
from dataclasses import dataclass, field

MARK = re.compile(r"\b[a-z]+-\d+-\d+\b")


@dataclass
class Seen:
    """One client's view of one conversation."""

    user: str
    sent: list[str] = field(default_factory=list)
    replies: dict[str, list[dict]] = field(default_factory=dict)
    """Every `done` that came back for a message."""
    approved: set[str] = field(default_factory=set)
    """Messages whose payment the client tried to approve."""
    confirmed: set[str] = field(default_factory=set)
    """Messages whose payment the client was told had been made."""


def violations(conversations: list[Seen], ledger: list[str]) -> list[str]:
    found = []
    for seen in conversations:
        for mark, replies in seen.replies.items():
            if len({(reply["turn"], reply["text"]) for reply in replies}) > 1:
                found.append(f"repeated: {mark} was answered as two turns")
            if shown := MARK.findall(replies[0]["text"]):
                found += _in_history(seen, mark, shown)
    payments = Counter(tuple(line.split()) for line in ledger)
    approved = {(seen.user, mark) for seen in conversations for mark in seen.approved}
    found += [f"ran twice: {mark}" for (_, mark), count in payments.items() if count > 1]
    found += [f"ran unapproved, or as another caller: {mark}" for _, mark in payments.keys() - approved]
    found += [f"never ran: {m}" for seen in conversations for m in seen.confirmed if (seen.user, m) not in payments]
    return found


def _in_history(seen: Seen, mark: str, shown: list[str]) -> list[str]:
    so_far = seen.sent[: seen.sent.index(mark) + 1]
    if crossed := set(shown) - set(seen.sent):
        return [f"crossed: {mark} was shown {sorted(crossed)}"]
    if lost := [earlier for earlier in so_far if earlier in seen.replies and earlier not in shown]:
        return [f"lost: {mark} was not shown {lost}"]
    if len(set(shown)) < len(shown):
        return [f"repeated: {mark} was shown {shown}"]
    acknowledged = [earlier for earlier in shown if earlier in seen.replies]
    return [] if acknowledged == [m for m in so_far if m in acknowledged] else [f"out of order: {mark} saw {shown}"]
