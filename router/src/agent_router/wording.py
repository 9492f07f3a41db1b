"""What a message's words show without its vector: its separate requests, and whether the encoder can read it."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from agent_core.models.encoder import Encoder

HEAD, TAIL = 300, 200
MAX_CLAUSES = 4
MIN_READABLE = 0.55
MAX_GLOSSARY = 50

_WORD = re.compile(r"[^\W\d_]+")
_JOINT = re.compile(r"[.?!,]\s|[;\n&]|\b(?:and|also|then|plus|but|as well as)\b", re.IGNORECASE)
# The encoder has a token for most short strings, so for these its vocabulary does not tell English from the rest.
_SHORT_ENGLISH = re.compile(
    "a|i|s|t|m|d|ll|ve|re|am|an|as|at|be|by|do|go|he|hi|id|if|in|is|it|me|my|no|of|oh|ok|on|or|pm|so|to|up|us|we"
)
_FOREIGN = re.compile(
    "als|auf|aus|bir|che|com|como|con|dan|das|del|dem|den|der|des|die|dos|een|ein|eine|est|esta|het|ich|ist|las|les"
    "|los|mein|met|mit|mon|non|och|par|para|pas|per|por|pour|que|qui|sur|una|und|une|van|von"
)


def excerpt(text: str) -> str:
    """Keep a long message's start and end, where people put their request."""
    text = text.strip()
    if len(text) > HEAD + TAIL:
        text = f"{text[:HEAD]} {text[-TAIL:]}"
    return unicodedata.normalize("NFKC", text)[: HEAD + TAIL + 1]


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def clauses(text: str) -> list[str]:
    """Split a message where one request may end and another begin. Of many parts, give the first and last few."""
    parts = [part for part in _JOINT.split(text) if len(part.split()) > 1]
    return parts if len(parts) <= MAX_CLAUSES else parts[: MAX_CLAUSES // 2] + parts[-MAX_CLAUSES // 2 :]


def is_readable(text: str, encoder: Encoder, *, glossary: Sequence[str] = ()) -> bool:
    """Say whether the encoder knows most of the words. To it, all text in a language that it lacks looks alike.

    Words that the glossary's texts use are jargon, and count as known, if those texts are readable as a whole.
    """
    found = words(text)
    if _mostly_known(found, encoder, set()):
        return True
    jargon = words(" ".join(glossary[:MAX_GLOSSARY]))
    return _mostly_known(found, encoder, set(jargon)) and _mostly_known(jargon, encoder, set())


def _mostly_known(found: Sequence[str], encoder: Encoder, jargon: set[str]) -> bool:
    known = total = 0.0
    for word in found:
        pieces = encoder.pieces(word)
        if word in jargon and word.isascii():
            known += 1
        elif len(word) <= 2:
            known += bool(_SHORT_ENGLISH.fullmatch(word))
        elif len(pieces) == 1:
            known += pieces[0].endswith(word) and not _FOREIGN.fullmatch(word)
        elif len(pieces) == 2 and word.isascii():
            known += 0.5
        # Some scripts leave no spaces, and there one run of letters is many words.
        total += 1 if word.isascii() else max(1, len(pieces) / 2)
    return known > MIN_READABLE * total


class WordOverlap:
    """Ranks groups of texts by the words that they share with a message, the rarest counting most."""

    def __init__(self, groups: Sequence[Sequence[str]]) -> None:
        self._groups = groups

    @cached_property
    def _users(self) -> dict[str, list[int]]:
        users: dict[str, list[int]] = defaultdict(list)
        for place, group in enumerate(self._groups):
            for stem in _stems(" ".join(group)):
                users[stem].append(place)
        return users

    def rank(self, text: str) -> list[int]:
        scores = [0.0] * len(self._groups)
        for stem in sorted(_stems(text)):
            users = self._users.get(stem, ())
            for place in users:
                scores[place] += math.log((len(scores) + 1) / len(users))
        return sorted(range(len(scores)), key=lambda place: -scores[place])


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:6] for word in words(text)}
