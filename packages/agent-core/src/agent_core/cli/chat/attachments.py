"""Turns a file into an attachment."""

from pathlib import Path

from ...errors import AgentCoreError
from ...records import Attachment, data_uri

MEDIA_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".pdf": "application/pdf",
}
LARGEST = 22_000_000


def attach(path: Path) -> Attachment:
    if not (media_type := MEDIA_TYPES.get(path.suffix.lower())):
        raise AgentCoreError(f"{path} cannot be attached. Give an image or a PDF: {', '.join(MEDIA_TYPES)}.")
    if not 0 < (size := path.stat().st_size) <= LARGEST:
        raise AgentCoreError(f"{path} has {size:,} bytes. An attachment has 1 to {LARGEST:,}.")
    return Attachment(uri=data_uri(media_type, path.read_bytes()), media_type=media_type, name=path.name)
