"""The fields of a case, and what people call them."""

import re
import unicodedata
from difflib import get_close_matches
from functools import lru_cache

MESSAGE = "message"
_OTHER_NAMES = {
    MESSAGE: ("input", "query", "question", "prompt", "utterance", "usermessage", "say"),
    "specialist": ("agent", "label", "expected", "expect"),
    "tool": (),
    "arguments": ("args",),
    "text": ("contains", "reply"),
    "dialogue": ("dialog", "conversation", "turns", "messages", "dialogueid", "conversationid"),
}
_FIELDS = {name: field for field, others in _OTHER_NAMES.items() for name in (field, *others)}


def plain(name: object) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", str(name)).casefold())


@lru_cache
def field_named(name: object) -> str | None:
    """Name the field that a key or a column's heading means, whatever its case and spacing."""
    return _FIELDS.get(plain(name)) or _FIELDS.get(re.sub("^expect(ed)?", "", plain(name)))


@lru_cache
def misspelt(name: object) -> str | None:
    """Name the field that an unknown key was probably meant to be."""
    near = get_close_matches(plain(name).removeprefix("expected"), [*_OTHER_NAMES, "agent"], n=1, cutoff=0.8)
    return near[0] if near else None
