"""Reading a file into passages. Each reader's library is imported when such a file is first met."""

from collections.abc import Iterable
from dataclasses import dataclass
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


def read(folder: Path, name: str) -> Document:
    """Read one file. Only an `OSError` is raised, because it may pass without the file changing."""
    path = folder / name
    if not (reader := _READERS.get(path.suffix.lower())):
        return Document([], "This type of file is not read. Save it as Markdown, text, HTML, PDF, DOCX or CSV.")
    if path.stat().st_size > MAX_BYTES:
        return Document([], f"It is larger than {MAX_BYTES // 1_000_000} MB. Split it.")
    parse = import_module(f".{reader}", __name__).blocks
    data = path.read_bytes()
    blocks: list[Block] = []
    problem = None
    try:
        _gather(parse(data), blocks)
    except Unreadable as error:
        problem = str(error)
    except Exception as error:  # Parsers raise all kinds of errors on damaged input.
        return Document([], f"It is damaged, or is not a {path.suffix} file ({type(error).__name__}). Save it again.")
    passages = list(cut(name, blocks))
    return Document(passages, problem or (None if passages else "It holds no text."))


def _gather(found: Iterable[Block], blocks: list[Block]) -> None:
    length = 0
    for block in found:
        if (length := length + len(str(block))) > MAX_CHARACTERS:
            blocks.clear()
            raise Unreadable(f"It holds more than {MAX_CHARACTERS:,} characters of text. Split it.")
        blocks.append(block)
