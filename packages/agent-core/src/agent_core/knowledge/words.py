"""The words that keyword search compares."""

import re
import unicodedata

MAX_TERMS = 24
_FILLER = """a about am an and any are as at be been but by can could d did do does for from get give had has have how i
if in into is it its ll m many me much my need of on or our please re s say says should show so t tell than that the
their them then there these they this to us ve want was we were what when where which who why will with would you
your"""
_FILLER_WORDS = frozenset(_FILLER.split())
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{2,}")


def searchable(text: str) -> str:
    """Cut Chinese, Japanese and Korean into pairs of characters, because SQLite finds words only between spaces."""
    return text if text.isascii() else _UNSPACED.sub(_pairs, unicodedata.normalize("NFKC", text))


def terms(query: str) -> list[str]:
    """Quote the words of a query that carry meaning, so that none is taken for FTS5's syntax."""
    plain = "".join(each if unicodedata.category(each)[0] in "LNM" else " " for each in searchable(query).lower())
    words = list(dict.fromkeys(plain.split()))
    meaningful = [word for word in words if word not in _FILLER_WORDS]
    return [f'"{word}"' for word in (meaningful or words)[:MAX_TERMS]]


def _pairs(run: re.Match[str]) -> str:
    return "".join(f" {run[0][start : start + 2]} " for start in range(len(run[0]) - 1))
