"""The installed entry points. Finding them reads a file of every package, so the groups share one search."""

import sys
from functools import lru_cache
from importlib.metadata import EntryPoints, entry_points
from typing import Any


def installed(group: str, *, search_again: bool = False) -> EntryPoints:
    if search_again:
        _search.cache_clear()
    return _search(tuple(sys.path)).select(group=group)


@lru_cache(maxsize=1)
def _search(path: tuple[str, ...]) -> Any:
    return entry_points()
