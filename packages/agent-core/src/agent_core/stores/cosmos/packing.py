"""How a body that is not small is compressed and cut up to fit in items."""

import base64
import zlib
from typing import Any

CHUNK = "~chunk"
CHUNK_BYTES = 900_000
PLAIN_LENGTH = 4_000


def pack(body: str) -> list[str]:
    packed = base64.b64encode(zlib.compress(body.encode(), 1)).decode()
    return [packed[start : start + CHUNK_BYTES] for start in range(0, len(packed), CHUNK_BYTES)]


def unpack(parts: list[str]) -> str:
    return zlib.decompress(base64.b64decode("".join(parts))).decode()


def chunk_ids(item: dict[str, Any]) -> list[str]:
    return [f"{CHUNK}-{item['token']}-{number}" for number in range(item.get("chunks", 0))]
