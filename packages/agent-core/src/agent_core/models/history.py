"""Converts a stored message for a model's API once, though it is sent again with every later request."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

from agent_framework import Message

Items = list[dict[str, Any]]

# By identity, so a copy, which someone may edit, is converted anew.
_converted: WeakKeyDictionary[Message, dict[Hashable, Items]] = WeakKeyDictionary()


def mark_final(message: Message) -> None:
    """Promise that this message never changes, and that its conversion does not depend on its neighbours."""
    _converted[message] = {}


def converted(messages: Sequence[Message], way: Hashable, convert: Callable[[Sequence[Message]], Items]) -> Items:
    """Return what `convert` would, which `way` names. The items are shared between requests, so do not edit them."""
    items: Items = []
    recent: list[Message] = []
    for message in messages:
        if (forms := _converted.get(message)) is None:
            recent.append(message)
            continue
        if recent:
            items += convert(recent)
            recent = []
        if way not in forms:
            forms[way] = convert([message])
        items += forms[way]
    return items + convert(recent)
