"""Examples' vectors, kept on disk so that each text is embedded once."""

import hashlib
import logging
import tempfile
import threading
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agent_core.models.encoder import Encoder

logger = logging.getLogger(__name__)

Vectors = NDArray[np.float32]

SPARE_VECTORS = 8_000
"""How many are kept beside those in use: the user's other projects share the file."""

_lock = threading.Lock()


def embed(texts: Sequence[str], encoder: Encoder, cache: Path) -> Vectors:
    """Return a row for each text. The file is written only when a text is new to it."""
    path = cache / "matcher" / f"{encoder.fingerprint}.npz"
    keys = [hashlib.blake2b(text.encode(errors="replace"), digest_size=16).digest() for text in texts]
    with _lock:
        known = _read(path)
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in known}:
            known.update(zip(new, encoder.encode(list(new.values())), strict=True))
            used = {key: known.pop(key) for key in dict.fromkeys(keys)}
            for oldest in list(islice(known, max(0, len(known) - SPARE_VECTORS))):
                del known[oldest]
            known.update(used)
            _write(path, known)
        return np.array([known[key] for key in keys])


@lru_cache(maxsize=2)
def _read(path: Path) -> dict[bytes, Vectors]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
            return dict(zip(saved["keys"].tolist(), saved["vectors"], strict=True))
    except Exception as error:  # Damage fails the archive's checksum, or one of several parsers before it.
        logger.debug("No vectors were read from %s: %r", path, error)
        return {}


def _write(path: Path, known: dict[bytes, Vectors]) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            np.savez(draft, keys=np.array(list(known), dtype="V16"), vectors=np.array(list(known.values())))
            draft.replace(path)
    except OSError as error:
        logger.info("The examples will be embedded again at the next start: %s", error)
