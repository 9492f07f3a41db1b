"""Spreadsheets saved as text. Each row is a passage, and each value is labelled by its column."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from io import StringIO
from itertools import islice, zip_longest

from ..passages import Block, Heading, Unreadable, one_line
from .text import decode

Row = tuple[int, list[str]]
_SAMPLE = 200


def blocks(data: bytes) -> Iterator[Block]:
    text = decode(data)
    if hint := re.match(r'"?sep=(.)"?\s*?\n', text):
        text, separator = text[hint.end() :], hint[1]
    else:
        separator = max("\t;,|", key=lambda candidate: _fit(text, candidate))
    try:
        rows = list(_rows(text, separator))
    except csv.Error as error:
        raise Unreadable(f"It is not valid CSV ({error}). Check its quotation marks.") from None
    if not rows:
        return
    # A title above the header is narrower than the table.
    widths = sorted(len(cells) for _, cells in rows[:_SAMPLE])
    usual = min(max(widths[len(widths) // 2], 2), widths[-1])
    start = next(position for position, (_, cells) in enumerate(rows) if len(cells) >= usual)
    above = rows[:start] if rows[start + 1 :] else rows
    yield "\n".join(" ".join(filter(None, cells)) for _, cells in above)
    for number, cells in rows[start + 1 :]:
        yield Heading(1, f"row {number}")
        labelled = zip_longest(rows[start][1], cells, fillvalue="")
        yield "\n".join(f"{label}: {value}" if label else value for label, value in labelled if value)


def _rows(text: str, separator: str) -> Iterator[Row]:
    """Number the rows as a spreadsheet does, and leave out empty rows and empty cells at a row's end."""
    reader = csv.reader(StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    for number, row in enumerate(reader, 1):
        cells = [one_line(cell) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells


def _fit(text: str, separator: str) -> int:
    """Count the rows that this separator splits in the same way."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        reader = csv.reader(StringIO(text[:1_000_000], newline=""), delimiter=separator, skipinitialspace=True)
        widths.update(len(row) for row in islice(reader, _SAMPLE) if len(row) > 1)
    return max(widths.values(), default=0)
