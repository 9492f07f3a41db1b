"""Models take images and PDFs as files, and would be sent nothing of any other. Text joins the message."""

import base64
import mimetypes
import re
from collections.abc import Sequence
from contextlib import suppress

from ..errors import TurnError
from ..records import DATA_URI, Attachment, Entry, UserMessage
from ..scope.turn_scope import storable


def with_files_read(text: str, files: Sequence[Attachment]) -> UserMessage:
    """Return the message with its text files written into it, or refuse a file that no model could read."""
    read = [_read(file) for file in files]
    texts = [text, *(file for file in read if isinstance(file, str))]
    attachments = tuple(file for file in read if isinstance(file, Attachment))
    return UserMessage(text="\n\n".join(filter(None, texts)), attachments=attachments)


def history_with_files_read(history: Sequence[Entry], longest: int) -> list[Entry]:
    """Leave out a message that was refused for its files: front ends send it again with every later one."""
    kept: list[Entry] = []
    for entry in history:
        if isinstance(entry, UserMessage) and entry.attachments:
            with suppress(TurnError):
                if len((message := with_files_read(entry.text, entry.attachments)).text) <= longest:
                    kept.append(message)
        else:
            kept.append(entry)
    return kept


def _read(file: Attachment) -> Attachment | str:
    inline = DATA_URI.match(file.uri)
    if not (inline or re.match(r"https?://[^/]", file.uri)) or not file.uri.isascii():
        raise TurnError("bad_request", "An attachment is an http(s) URL or a base64 data: URI.")
    name = file.name and storable(file.name)
    kind = (inline[1] if inline else file.media_type).partition(";")[0].strip().lower()
    if kind in ("", "application/octet-stream"):
        kind = mimetypes.guess_type(name or ("" if inline else file.uri.partition("?")[0]))[0] or kind
    data = file.uri[inline.end() :] if inline else ""
    if kind.startswith("image/") or kind == "application/pdf":
        return Attachment(uri=f"data:{kind};base64,{data}" if inline else file.uri, media_type=kind, name=name)
    with suppress(ValueError):
        if inline and "\0" not in (text := base64.b64decode(data, validate=True).decode("utf-8-sig")):
            return f"{name or 'File'}:\n{text}"
    which = f"The file {name[:100]!r}" if name else "A file"
    raise TurnError("bad_request", f"{which} cannot be read. Send an image, a PDF, or UTF-8 text as a data: URI.")
