"""Writes JSON, and other people's text, to standard output."""

import re
from typing import TextIO

import click

# Control characters but tab and line feed, those that reorder or hide text, and halves of surrogate pairs.
_ACTIVE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ud800-\udfff\ufeff"
    r"\U000e0000-\U000e007f]"
)


def escaped(character: str) -> str:
    return character.encode("unicode_escape").decode()


def inert(text: str) -> str:
    """Spell out the characters that a terminal would act on."""
    return _ACTIVE.sub(lambda found: escaped(found[0]), text.replace("\r\n", "\n"))


def print_json(value: object, file: TextIO | None = None) -> None:
    """Print one line of JSON, and flush it."""
    import json

    import msgspec

    line = msgspec.json.encode(value).decode()
    click.echo(_ACTIVE.sub(lambda found: json.dumps(found[0])[1:-1], line), file)
