"""Cutting a document into passages that can each be cited and read alone."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

PASSAGE_LENGTH = 700
_HEADING_LENGTH = 100
# Where to break a long text, and what joins the parts again: paragraphs, sentences, lines, words.
_BREAKS = [(r"\n\n+", "\n\n"), (r"(?<=[^\d][.!?])\s", " "), (r"\n", "\n"), (r"\s+", " ")]
_UNPRINTABLE = re.compile(
    "\x1b\\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u200b\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff]"
)
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}


class Unreadable(Exception):
    """A file, or the rest of it, cannot be read. The message says why, and what to do."""


@dataclass(frozen=True)
class Heading:
    level: int
    text: str


@dataclass(frozen=True)
class Table:
    rows: list[str]


Block = Heading | Table | str


@dataclass(frozen=True)
class Passage:
    source: str
    """The file, then the sections, page or row."""
    text: str

    def __str__(self) -> str:
        return f"[{self.source}]\n{self.text}"


def cut(name: str, blocks: Iterable[Block]) -> Iterator[Passage]:
    """Fill passages with whole paragraphs where they fit. No passage spans two sections."""
    for source, section in groupby(_pieces(name, blocks), key=lambda piece: piece.source):
        for text in _pack((piece.text for piece in section), "\n\n", PASSAGE_LENGTH):
            yield Passage(source, text)


def one_line(text: str) -> str:
    return " ".join(_clean(text).split())


def _pieces(name: str, blocks: Iterable[Block]) -> Iterator[Passage]:
    trail: list[Heading] = []
    source = name = one_line(name)
    unused = ""
    for block in blocks:
        if not isinstance(block, Heading):
            for text in _split_table(block) if isinstance(block, Table) else _split(_clean(block)):
                unused = ""
                yield Passage(source, text)
        elif title := one_line(block.text):
            # People put whole statements in headings, with nothing below them.
            if unused and block.level <= trail[-1].level:
                yield Passage(source, unused)
            trail = [*(outer for outer in trail if outer.level < block.level), Heading(block.level, title)]
            source = " > ".join([name, *(heading.text[:_HEADING_LENGTH] for heading in trail)])
            unused = title
            if len(title) > _HEADING_LENGTH:
                yield from (Passage(source, text) for text in _split(title))
                unused = ""
    if unused:
        yield Passage(source, unused)


def _split_table(table: Table) -> Iterator[str]:
    """Repeat the first row in each part, because it usually names the columns."""
    rows = [row for row in map(one_line, table.rows) if row.strip("|:- ")]
    if len(rows) < 2 or len(rows[0]) > PASSAGE_LENGTH // 2:
        return _split("\n".join(rows))
    parts = _split("\n".join(rows[1:]), PASSAGE_LENGTH - len(rows[0]) - 1, _BREAKS[2:])
    return (f"{rows[0]}\n{part}" for part in parts)


def _split(text: str, length: int = PASSAGE_LENGTH, breaks: Sequence[tuple[str, str]] = _BREAKS) -> Iterator[str]:
    """Use the first kind of break that makes the parts short enough."""
    if len(text) <= length or not breaks:
        return (text[start : start + length] for start in range(0, len(text), length))
    pattern, joint = breaks[0]
    parts = (piece for part in re.split(pattern, text) for piece in _split(part, length, breaks[1:]))
    return _pack(parts, joint, length)


def _pack(parts: Iterable[str], joint: str, length: int) -> Iterator[str]:
    packed = ""
    for part in parts:
        if packed and len(packed) + len(joint) + len(part) > length:
            yield packed
            packed = ""
        packed = f"{packed}{joint}{part}" if packed else part
    if packed:
        yield packed


def _clean(text: str) -> str:
    text = "\n".join(_UNPRINTABLE.sub("", line).rstrip() for line in text.splitlines()).strip("\n")
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_LIGATURES).replace("\xa0", " ")
