"""Plain text."""

from collections.abc import Iterator

from ..passages import Block, Unreadable

_SAVE = "Save it again with UTF-8 as the encoding."


def blocks(data: bytes) -> Iterator[Block]:
    yield decode(data)


def decode(data: bytes) -> str:
    if b"\0" in data:
        raise Unreadable(f"It holds NUL bytes, as UTF-16 text and binary files do. {_SAVE}")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Unreadable(f"It is not UTF-8 text. {_SAVE}") from None
