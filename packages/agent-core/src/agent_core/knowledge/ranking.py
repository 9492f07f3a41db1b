"""Choosing the passages that answer a query, by their words and their meaning together."""

import json
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate
from sqlite3 import Connection

import numpy as np
from numpy.typing import NDArray

from .passages import Passage
from .words import terms

RESULTS = 3
_CANDIDATES = 40
_MOST_MATCHES = 8_000
_KEYWORD_WEIGHT = 0.3
_RELEVANT = 0.27
"""What a passage needs, of cosine and of the weighted share of the query's words that it holds."""
_UNKNOWN_COSINE = 0.18
"""Stands in where there is no vector, so that a third of the query's words make a passage relevant."""
_NEAR_BEST = 0.65


@dataclass(frozen=True)
class Hit:
    file: str
    stamp: str
    passage: Passage


def rank(query: str, ids: NDArray[np.int64], cosines: NDArray[np.float32], db: Connection) -> list[Hit]:
    """Return the relevant passages, best first. `ids`, in order, are those that have `cosines`."""
    words = terms(query)
    if not words:
        return []
    found = db.execute(
        "SELECT rowid, -bm25(words, 1.5, 1) AS score FROM words(?) ORDER BY score DESC LIMIT ?",
        [" OR ".join(_rarest(words, db)), _CANDIDATES],
    )
    keyword: dict[int, float] = dict(found)
    nearest: list[int] = ids[np.argsort(-cosines)[:_CANDIDATES]].tolist()
    candidates = sorted({*keyword, *nearest})
    holding = "SELECT rowid FROM words(?) WHERE rowid IN (SELECT value FROM json_each(?))"
    held = Counter(row[0] for word in words for row in db.execute(holding, [word, json.dumps(candidates)]))
    strongest = max(keyword.values(), default=1)
    scores: dict[int, float] = {}
    for key in candidates:
        position = int(np.searchsorted(ids, key))
        cosine = float(cosines[position]) if position < len(ids) and ids[position] == key else _UNKNOWN_COSINE
        if cosine + _KEYWORD_WEIGHT * held[key] / len(words) >= _RELEVANT:
            scores[key] = cosine + _KEYWORD_WEIGHT * keyword.get(key, 0) / strongest
    return _fetch(scores, db)


def _rarest(words: list[str], db: Connection) -> list[str]:
    """In a large index, leave out the commonest words: scoring their matches takes long and changes little."""
    count = "SELECT count(*) FROM (SELECT 1 FROM words(?) LIMIT ?)"
    matches = sorted((db.execute(count, [word, _MOST_MATCHES]).fetchone()[0], word) for word in words)
    before = accumulate((number for number, _ in matches), initial=0)
    return [
        word
        for (number, word), so_far in zip(matches, before, strict=False)
        if not so_far or so_far + number <= _MOST_MATCHES
    ]


def _fetch(scores: dict[int, float], db: Connection) -> list[Hit]:
    query = "SELECT file, stamp, source, text FROM passages JOIN files ON name = file WHERE id = ?"
    hits: list[Hit] = []
    least = 0.0
    for key in sorted(scores, key=scores.__getitem__, reverse=True):
        if scores[key] >= least and (row := db.execute(query, [key]).fetchone()):
            least = least or scores[key] * _NEAR_BEST
            hits.append(Hit(row[0], row[1], Passage(row[2], row[3])))
    return hits
