"""Reading a file into passages. Each reader's library is imported when such a file is first met."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

from ..passages import Block, Passage, Unreadable, cut

MAX_BYTES = 50_000_000
MAX_CHARACTERS = 10_000_000

_READERS = {
    ".md": "markdown",
    ".markdown": "markdown",
    ".txt": "text",
    ".html": "html",
    ".htm": "html",
    ".pdf": "pdf",
    ".docx": "docx",
    ".csv": "csv",
    ".tsv": "csv",
}


@dataclass(frozen=True)
class Document:
    passages: list[Passage]
    problem: str | None = None
    """Why the file, or a part of it, is not among the passages."""
    digest: str = ""
    """Of the bytes that were parsed, if any were."""


def read(folder: Path, name: str) -> Document:
    """Read one file. Only an `OSError` is raised, because it may pass without the file changing."""
    path = folder / name
    if not (reader := _READERS.get(path.suffix.lower())):
        return Document([], "This type of file is not read. Save it as Markdown, text, HTML, PDF, DOCX or CSV.")
    if path.stat().st_size > MAX_BYTES:
        return Document([], f"It is larger than {MAX_BYTES // 1_000_000} MB. Split it.")
    data = path.read_bytes()
    return replace(_parse(name, data, reader), digest=hashlib.sha256(data).hexdigest())


def has_digest(path: Path, digest: str) -> bool:
    return path.stat().st_size <= MAX_BYTES and hashlib.sha256(path.read_bytes()).hexdigest() == digest


def _parse(name: str, data: bytes, reader: str) -> Document:
    parse = import_module(f".{reader}", __name__).blocks
    blocks: list[Block] = []
    problem = None
    try:
        _gather(parse(data), blocks)
    except Unreadable as error:
        problem = str(error)
    except Exception as error:  # Parsers raise all kinds of errors on damaged input.
        kind = Path(name).suffix
        return Document([], f"It is damaged, or is not a {kind} file ({type(error).__name__}). Save it again.")
    passages = list(cut(name, blocks))
    return Document(passages, problem or (None if passages else "It holds no text."))


def _gather(found: Iterable[Block], blocks: list[Block]) -> None:
    length = 0
    for block in found:
        if (length := length + len(str(block))) > MAX_CHARACTERS:
            blocks.clear()
            raise Unreadable(f"It holds more than {MAX_CHARACTERS:,} characters of text. Split it.")
        blocks.append(block)
