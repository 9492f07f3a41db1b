"""Reads the tables in `data/`, and searches them by keyword."""

import csv
import re
from collections.abc import Iterable
from importlib.resources import files
from typing import Literal

City = Literal["Rome", "Florence"]
Row = dict[str, str]


def table(name: str) -> list[Row]:
    return list(csv.DictReader((files("city") / "data" / f"{name}.csv").read_text("utf-8").splitlines()))


def words(text: str) -> list[str]:
    return [
        word for word in re.findall(r"\w+", text.casefold().replace("'", "").replace("\u2019", "")) if word != "the"
    ]


def search(rows: Iterable[Row], keyword: str, **wanted: str | None) -> list[Row]:
    """Keep the rows that have each wanted value, and a word that starts with each word of `keyword`."""
    stems = [word.removesuffix("s") for word in words(keyword)]
    return [
        row
        for row in rows
        if all(value in (None, row[column]) for column, value in wanted.items())
        and all(any(word.startswith(stem) for word in words(" ".join(row.values()))) for stem in stems)
    ]
