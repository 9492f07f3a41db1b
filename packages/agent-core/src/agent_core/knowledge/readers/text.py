"""Plain text."""

from collections.abc import Iterator

from ..passages import Block, Unreadable

_NOT_UTF_8 = "It is not UTF-8 text. Save it again with UTF-8 as the encoding."


def blocks(data: bytes) -> Iterator[Block]:
    yield decode(data)


def decode(data: bytes) -> str:
    if b"\0" in data:
        raise Unreadable(_NOT_UTF_8)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Unreadable(_NOT_UTF_8) from None
