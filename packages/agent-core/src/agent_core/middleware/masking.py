"""Hides what looks like a secret or a personal number in text that is about to be logged."""

import re
from collections.abc import Mapping
from typing import cast

HIDDEN = "***"
_LONGEST = 2_000

_WORDS = r"pass(?:word|wd|phrase|code)|pwd|secret|token|api[_ -]?key|account[_ -]?key|authorization|credential|cookie"
_SECRET_NAME = re.compile(rf"{_WORDS}|card|iban|(?<![a-z])(?:key|pin|ssn|cvv|otp)(?![a-z])", re.IGNORECASE)
_NAMED_VALUE = re.compile(
    rf"""((?:{_WORDS}|\bpin)\w*\\?["']?\s*(?:[:=]|\bis\b)\s*)("[^"]*"?|'[^']*'?|(?:Bearer |Basic )?\S+)""",
    re.IGNORECASE,
)
_SECRET_SHAPE = re.compile(
    r"""
      \bBearer\s+\S+
    | (?<=://)[^/\s@]+(?=@)             # a URL's user and password
    | [\w.+-]+@[\w-]+\.[\w.-]+          # an e-mail address
    | \beyJ[\w-]+(?:\.[\w-]+)*          # a JSON web token
    | \b(?:sk|pk|ghp|xox\w)[-_][\w-]{8,}
    | [A-Za-z0-9+/_-]{32,}=*            # a long key
    | \b\d(?:[ -]?\d){8,}\b             # a card, account or telephone number
    """,
    re.VERBOSE,
)


def mask(value: object) -> object:
    """Copy a value, hiding fields with a secret's name and text with a secret's shape. Long text is cut."""
    if isinstance(value, Mapping):
        fields = cast(Mapping[object, object], value)
        return {key: HIDDEN if _SECRET_NAME.search(str(key)) else mask(item) for key, item in fields.items()}
    if isinstance(value, list | tuple):
        return [mask(item) for item in cast(list[object], value)]
    text = str(value)
    masked = _SECRET_SHAPE.sub(HIDDEN, _NAMED_VALUE.sub(rf"\1{HIDDEN}", text[:_LONGEST]))
    return value if masked == text else masked
