"""Scores a message for each specialist, by kernel ridge regression on the examples nearest to it.

Fitting on the neighbours alone is as accurate as fitting on every example, and leaves nothing to train or store.
The products use `vecdot`, and the systems stay under 100 rows, because BLAS would wake its threads for
anything larger, and they spin long after the work is done.
"""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agent_core.models.encoder import Encoder

from .vectors import Vectors, embed

NEAR_EXAMPLES = 56
NEAR_BACKGROUND = 16
RIDGE = 0.05
"""How loosely each text is fitted."""
SPELLING = 0.2
"""The share of the kernel that comes from letters in common, which catches names and jargon."""
NEAREST = 0.6
"""How much the single nearest example adds to a specialist's rank."""
CLAIMED = 0.4
"""A stray message this like an example is that specialist's business after all. So is a follow-up on a first turn."""

FOLLOW_UP, COURTESY, STRAY = range(3)
_BUCKETS, _WIDTH = 1 << 16, 1024
_NOT_WORD = re.compile(r"\W+")


@dataclass(frozen=True, kw_only=True)
class Scores:
    """Arrays have a value for each specialist. A score is near 1 for a sure match and near 0 for none."""

    order: NDArray[np.intp]
    """The specialists, best first, supposing that the message is for one of them."""
    specialists: NDArray[np.float64]
    likeness: Vectors
    """The cosine between the message and the specialist's nearest example."""
    follow_up: float
    courtesy: float
    stray: float
    courtesy_likeness: float

    @property
    def best(self) -> int:
        return int(self.order[0])

    @property
    def top(self) -> float:
        return float(self.specialists[self.best])

    @property
    def chatter(self) -> float:
        return self.follow_up + self.courtesy

    @property
    def rival(self) -> float:
        """The highest score among the other specialists."""
        return float(np.delete(self.specialists, self.best).max(initial=0))


class Scorer:
    def __init__(self, groups: Sequence[Sequence[str]], encoder: Encoder, cache: Path) -> None:
        """Each group holds one specialist's description, then its examples."""
        everything = [*groups, *background()]
        sizes = [len(group) for group in everything]
        texts = [text for group in everything for text in group]
        self.encoder = encoder
        self._count = len(groups)
        self._starts = np.cumsum([0, *sizes[:-1]])
        self._labels = np.repeat(np.arange(len(sizes)), sizes)
        # A description is not worded like a message, so it gives way as examples are added.
        self._ridges = np.full(len(texts), RIDGE)
        self._ridges[self._starts[: self._count]] *= np.minimum(sizes[: self._count], 20)
        self._letters = [_letters(text) for text in texts]
        uses = np.bincount(_grams(self._letters)[1], minlength=_BUCKETS)
        rarity = 1 + np.log((len(texts) + 1) / (uses + 1)).clip(0)
        self._weights = np.where(np.arange(_BUCKETS) & _WIDTH, rarity, -rarity).astype(np.float32)
        vectors = embed(texts, encoder, cache)
        # What all messages share tells none apart. Groups count alike, so that a large one is not taken from itself.
        self._centre = np.mean([part.mean(axis=0) for part in np.split(vectors, self._starts[1:])], axis=0)
        vectors -= self._centre
        self._vectors = _unit(vectors)

    def score(self, text: str, *, mid_conversation: bool) -> Scores:
        count = self._count
        vector = _unit(self.encoder.encode([text]) - self._centre)
        cosines = np.vecdot(self._vectors, vector)
        border = self._starts[count]
        examples = _largest(cosines[:border], NEAR_EXAMPLES)
        rows = np.concatenate([examples, border + _largest(cosines[border:], NEAR_BACKGROUND)])
        labels, own = self._labels[rows], len(examples)

        meaning = _products(np.concatenate([self._vectors[rows], vector]))
        letters: list[bytes] = [self._letters[row] for row in rows.tolist()]
        spelling = self._spelling([*letters, _letters(text)])
        kernel = ((1 - SPELLING) * meaning.clip(0) ** 1.5 + SPELLING * spelling).astype(np.float64)
        kernel[:-1, :-1] += np.diag(self._ridges[rows])

        yields = (labels == count + STRAY) | ((labels == count + FOLLOW_UP) & (not mid_conversation))
        claimed = yields & (meaning[:-1, :own].max(axis=1) > CLAIMED)
        scores = self._regress(kernel, labels, np.flatnonzero(~claimed)).clip(0)
        ranks = self._regress(kernel, labels, np.arange(own))[:count]
        likeness = np.maximum.reduceat(cosines, self._starts)
        return Scores(
            order=np.argsort(-(ranks + NEAREST * likeness[:count]), kind="stable"),
            specialists=scores[:count],
            likeness=likeness[:count],
            follow_up=float(scores[count + FOLLOW_UP]),
            courtesy=float(scores[count + COURTESY]),
            stray=float(scores[count + STRAY]),
            courtesy_likeness=float(likeness[count + COURTESY]),
        )

    def _regress(
        self, kernel: NDArray[np.float64], labels: NDArray[np.intp], rows: NDArray[np.intp]
    ) -> NDArray[np.float64]:
        """Write the message, which is the kernel's last row, as a blend of `rows`, and total each label's share."""
        linalg: Any = np.linalg  # NumPy's releases disagree on the type that `solve` returns.
        blend: NDArray[np.float64] = linalg.solve(kernel[rows][:, rows], kernel[-1, rows])
        return np.bincount(labels[rows], blend, minlength=len(self._starts)).astype(np.float64)

    def _spelling(self, texts: Sequence[bytes]) -> Vectors:
        """Return the cosines between the texts' hashed runs of four letters, in which rare runs count most."""
        owners, grams = _grams(texts)
        places = grams % _WIDTH
        # Most places are unused, and leaving them out shortens the products.
        columns = np.cumsum(np.bincount(places, minlength=_WIDTH) > 0) - 1
        sums = np.zeros((len(texts), columns[-1] + 1), dtype=np.float32)
        np.add.at(sums.reshape(-1), owners * sums.shape[1] + columns[places], self._weights[grams])
        return _products(_unit(sums))


@cache
def background() -> list[list[str]]:
    table = tomllib.loads(files("agent_router").joinpath("background.toml").read_text(encoding="utf-8"))
    return [table["follow_up"], table["courtesy"], table["stray"]]


def _letters(text: str) -> bytes:
    return f" {_NOT_WORD.sub(' ', text.lower()).strip()} ".encode()


def _grams(texts: Sequence[bytes]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For every run of four bytes within a word and its spaces, return its text's index and its bucket."""
    data = np.frombuffer(b"".join(texts), dtype=np.uint8).astype(np.uint32)
    owners = np.repeat(np.arange(len(texts)), [len(text) for text in texts])[:-3]
    inside = (data[1:-2] != ord(" ")) & (data[2:-1] != ord(" "))
    packed = data[:-3] << 24 | data[1:-2] << 16 | data[2:-1] << 8 | data[3:]
    return owners[inside], (packed[inside] * np.uint32(2654435761) >> 16).astype(np.intp)


def _largest(values: Vectors, count: int) -> NDArray[np.intp]:
    return np.argpartition(-values, min(count, len(values)) - 1)[:count]


def _products(rows: Vectors) -> Vectors:
    """Multiply each pair of rows. The lower left quarter mirrors the upper right, and is not worked out again."""
    half = len(rows) // 2
    products = np.empty((len(rows), len(rows)), dtype=np.float32)
    np.vecdot(rows[:half, None], rows, out=products[:half])
    np.vecdot(rows[half:, None], rows[half:], out=products[half:, half:])
    products[half:, :half] = products[:half, half:].T
    return products


def _unit(rows: Vectors) -> Vectors:
    """Scale the rows to length 1, in place."""
    rows /= np.sqrt(np.vecdot(rows, rows)).clip(1e-9)[:, None]
    return rows
