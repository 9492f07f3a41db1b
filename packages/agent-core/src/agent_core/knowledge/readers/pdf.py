"""PDF, a page at a time."""

import logging
from collections.abc import Iterator
from io import BytesIO

from pypdf import PdfReader
from pypdf.errors import LimitReachedError

from ..passages import Block, Heading, Unreadable

# pypdf logs each flaw that it works around, without naming the file.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


def blocks(data: bytes) -> Iterator[Block]:
    reader = PdfReader(BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise Unreadable("It is encrypted. Save a copy without the password.")
    missed: list[str] = []
    for number, page in enumerate(reader.pages, 1):
        try:
            text = page.extract_text()
        except LimitReachedError:
            raise Unreadable(f"Page {number} unpacks to too much, so reading stopped there. Split it.") from None
        if text.strip():
            yield Heading(1, f"page {number}")
            yield text
        elif page.images:
            missed.append(str(number))
    if missed:
        pages = "It has" if len(missed) == len(reader.pages) else f"Page {', '.join(missed)}: there are"
        raise Unreadable(f"{pages} pictures but no text, as in a scan. Run it through OCR.")
