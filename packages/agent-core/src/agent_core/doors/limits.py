"""Limits on a request: its caller's rate, and its body's size and nesting."""

import math
import time
from itertools import accumulate

from cachetools import LRUCache
from starlette.requests import Request

from ..settings import Settings
from .refusals import Refusal

MOST_CONTAINERS = 200_000
"""Arrays and objects in one body. Parsed, each takes a hundred times its two bytes."""

_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_STEP = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}


class Rates:
    """A bucket for each caller, which holds a minute's requests and refills steadily."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._buckets = LRUCache[str, tuple[float, float]](100_000)

    def take(self, user: str) -> None:
        now, size = time.monotonic(), self._per_minute
        left, then = self._buckets.get(user, (size, now))
        left = min(size, left + (now - then) * size / 60)
        if left < 1:
            wait = math.ceil((1 - left) * 60 / size)
            message = f"You may send {size} requests a minute (requests_per_minute). Try again in {wait} s."
            raise Refusal("too_many_requests", message, retry_after=wait)
        self._buckets[user] = left - 1, now


async def read_body(request: Request, settings: Settings) -> bytes:
    declared = request.headers.get("content-length", "")
    _check_size(int(declared) if declared.isdecimal() else 0, settings)
    chunks: list[bytes] = []
    size = 0
    async for chunk in request.stream():
        _check_size(size := size + len(chunk), settings)
        chunks.append(chunk)
    body = b"".join(chunks)
    # Parsers of JSON do not look at the content type, so neither does this.
    if body.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in (b"{", b"["):
        check_nesting(body, settings.max_body_depth)
    return body


def check_nesting(body: bytes, deepest: int) -> None:
    """Measure JSON without parsing it."""
    if body.count(b"[") + body.count(b"{") <= deepest:
        return
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    if unescaped.count(b'"') > 20 * MOST_CONTAINERS:
        raise Refusal("body_too_large", f"The request holds more than {10 * MOST_CONTAINERS:,} strings.")
    brackets = b"".join(unescaped.split(b'"')[::2]).translate(None, _NOT_BRACKETS)
    if max(accumulate(map(_STEP.__getitem__, brackets[: 2 * MOST_CONTAINERS])), default=0) > deepest:
        raise Refusal("bad_request", f"The request's JSON may nest {deepest} deep (max_body_depth).")
    if len(brackets) > 2 * MOST_CONTAINERS:
        raise Refusal("body_too_large", f"The request holds more than {MOST_CONTAINERS:,} arrays and objects.")


def _check_size(size: int, settings: Settings) -> None:
    if size > settings.max_body_bytes:
        raise Refusal(
            "body_too_large", f"A request's body may have {settings.max_body_bytes:,} bytes (max_body_bytes)."
        )
