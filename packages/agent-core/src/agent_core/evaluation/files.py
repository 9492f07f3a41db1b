"""Reads a file of cases into records, each with the line on which it starts."""

import csv
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import StringIO
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, ClassVar

import yaml

from ..errors import AgentCoreError
from .columns import MESSAGE, field_named

Records = Iterator[tuple[int, Any]]

LARGEST_FILE = 50_000_000
_HEADER_WITHIN = 50
_VALUE = re.compile(r"[^\s,\[\]]")


class CaseError(AgentCoreError):
    """A file of cases, or a baseline, cannot be used."""

    code = "bad_cases"


def read_records(path: Path) -> Records:
    if not (reader := _READERS.get(path.suffix.lower())):
        raise CaseError(f"{path}: cases are read from {', '.join(_READERS)} files. Save it as one of these.")
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise ValueError(f"it is larger than {LARGEST_FILE // 1_000_000} MB. Split it.")
        text = path.read_text(encoding="utf-8-sig")
        if "\0" in text:
            raise ValueError("it holds NUL bytes, as UTF-16 text does. Save it again with UTF-8 as the encoding.")
        yield from reader(text)
    except UnicodeError:
        raise CaseError(f"{path} is not UTF-8 text. Save it again with UTF-8 as the encoding.") from None
    except RecursionError:
        raise CaseError(f"{path} is nested too deeply.") from None
    except json.JSONDecodeError as error:
        raise CaseError(f"{path}:{error.lineno}: this is not valid JSON. {error.msg}, column {error.colno}.") from None
    except yaml.YAMLError as error:
        raise CaseError(f"{path} is not valid YAML: {error}") from None
    except (OSError, ValueError) as error:
        raise CaseError(f"{path}: {error}") from None


class _Words(yaml.SafeLoader):
    """Keeps values as they were typed: the message `no` is a word, and so is `12:30`."""

    yaml_implicit_resolvers: ClassVar[Any] = {  # pyright: ignore[reportIncompatibleVariableOverride]
        first: [(tag, form) for tag, form in resolvers if tag.endswith(("null", "merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen: set[str] = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise ValueError(f"line {key.start_mark.line + 1} repeats {key.value!r}. Start each case with '- '.")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _yaml(text: str) -> Records:
    loader: Any = _Words(text)
    while loader.check_node():
        node = loader.get_node()
        if isinstance(node, yaml.MappingNode):
            node = next((value for key, value in node.value if str(key.value).lower() == "cases"), node)
        for item in node.value if isinstance(node, yaml.SequenceNode) else [node]:
            if (record := loader.construct_document(item)) is not None:
                yield item.start_mark.line + 1, record


def _json(text: str) -> Records:
    """Read objects one after another, on a line each or not, with or without a list around them."""
    decoder, line, counted = json.JSONDecoder(), 1, 0
    end = 0
    while found := _VALUE.search(text, end):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        record, end = decoder.raw_decode(text, found.start())
        match record:
            case {"cases": [*cases]}:
                yield from ((line, case) for case in cases)
            case _:
                yield line, record


def _table(text: str) -> Records:
    separator = max(",;\t|", key=lambda candidate: _header(text, candidate)[0])
    known, start = _header(text, separator)
    if not known:
        raise ValueError("no row names the columns. Start with a header such as: message,specialist")
    rows = csv.reader(StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        header = [name.strip() for name in next(islice(rows, start, None))]
        if repeated := [name for name in header if name and header.count(name) > 1]:
            raise ValueError(f"two columns are named {repeated[0]!r}. Remove one.")
        for row in rows:
            cells = [cell.strip() for cell in row]
            if any(cells[len(header) :]):
                raise ValueError(f"line {rows.line_num} has more cells than the header. Quote text with {separator!r}.")
            if any(cells) and cells != header:
                yield rows.line_num, {name: cell for name, cell in zip_longest(header, cells) if name}
    except csv.Error as error:
        raise ValueError(f"line {rows.line_num} is not valid CSV ({error}). Check its quotation marks.") from None


def _header(text: str, separator: str) -> tuple[int, int]:
    """Find the row that names the most fields, below any title. Return their number and the row's."""
    best = (0, 0)
    with suppress(csv.Error):
        for place, row in enumerate(islice(csv.reader(StringIO(text), delimiter=separator), _HEADER_WITHIN)):
            fields = {field_named(cell) for cell in row} - {None}
            if fields & {MESSAGE, "text"} and len(fields) > best[0]:
                best = (len(fields), place)
    return best


_READERS: dict[str, Callable[[str], Records]] = {
    ".yaml": _yaml,
    ".yml": _yaml,
    ".jsonl": _json,
    ".ndjson": _json,
    ".json": _json,
    ".csv": _table,
    ".tsv": _table,
}
