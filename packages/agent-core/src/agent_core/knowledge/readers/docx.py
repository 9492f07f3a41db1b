"""Word documents, by way of HTML, which brings along tables, text boxes, footnotes and tracked changes."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any
from zipfile import ZipFile

import mammoth

from ..passages import Block, Unreadable
from . import MAX_BYTES, html

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_OUTLINE = ["Title", *(f"Heading {level}" for level in range(1, 6))]
_STYLES = "\n".join(f"p[style-name='{style}'] => h{level}:fresh" for level, style in enumerate(_OUTLINE, 1))


def blocks(data: bytes) -> Iterator[Block]:
    if data.startswith(_COMPOUND_FILE):
        raise Unreadable("It is encrypted, or in Word's old format. Save it as DOCX without a password.")
    with ZipFile(BytesIO(data)) as archive:
        # A part yields no more than the size that it declares, and pictures are never unpacked.
        if sum(part.file_size for part in archive.infolist() if "/media/" not in part.filename) > MAX_BYTES:
            raise Unreadable(f"It unpacks to more than {MAX_BYTES // 1_000_000} MB. Split it.")
    converter: Any = mammoth
    page = converter.convert_to_html(BytesIO(data), style_map=_STYLES, convert_image=_no_picture)
    return html.parse(page.value)


def _no_picture(_: object) -> list[object]:
    return []
