"""A small local model that turns text into vectors, for routing and for searching documents."""

import hashlib
import os
import shutil
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from ..errors import AgentCoreError
from ..settings import Settings

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
TOKENIZER_FILE = "tokenizer.json"
MODEL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
MAX_TOKENS = 256
MAX_CHARACTERS = 16 * MAX_TOKENS

_loaded: dict[str, "Encoder"] = {}
_loading = threading.Lock()


class EncoderUnavailable(AgentCoreError):
    """The encoder could not be downloaded or loaded."""

    code = "encoder_unavailable"


class Encoder:
    """A mean-pooled ONNX sentence encoder. It reads the first 256 tokens of a text, and threads may share it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files = _files_in(folder)
        if not self.files:
            raise FileNotFoundError(f"{folder} must hold {TOKENIZER_FILE} and one of {', '.join(MODEL_FILES)}")
        self._tokenizer = _open_tokenizer(self.files[0])
        self._session = _open_session(self.files[1])
        self._inputs = {each.name for each in self._session.get_inputs()}
        self.dimensions = len(self._encode(""))

    @cached_property
    def fingerprint(self) -> str:
        """Differs between encoders whose vectors differ. Put it in the key of anything cached."""
        digest = hashlib.sha256(f"mean of up to {MAX_TOKENS} tokens, without marks".encode())
        for path in self.files:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:16]

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return one row of unit length for each text."""
        vectors = np.empty((len(texts), self.dimensions), dtype=np.float32)
        # One at a time: an int8 model scales its numbers by the whole batch, so neighbours would change a vector.
        for row, text in enumerate(texts):
            vectors[row] = self._encode(text)
        return vectors

    def pieces(self, text: str) -> list[str]:
        """Split text as the model sees it. Words that it does not know fall into many pieces."""
        return [self._tokenizer.id_to_token(token) for token in self._tokens(text)[1:-1]]

    def _tokens(self, text: str) -> list[int]:
        # The tokenizer refuses lone surrogates, which JSON and terminals can deliver.
        return self._tokenizer.encode(text[:MAX_CHARACTERS].encode(errors="ignore").decode()).ids

    def _encode(self, text: str) -> NDArray[np.float32]:
        ids = np.array([self._tokens(text)], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
        # The start and end marks are much the same in every text, and would drown a short one.
        vector = (states[0, 1:-1] if ids.size > 2 else states[0]).sum(axis=0)
        return vector / np.linalg.norm(vector)


def load_encoder(settings: Settings) -> Encoder:
    """Return the process's encoder, which is downloaded on first use."""
    name = settings.encoder or DEFAULT_ENCODER
    local = settings.project / os.path.expanduser(name)  # noqa: PTH111 (Path.expanduser raises for an unknown user)
    is_local = os.path.isdir(local) or name.startswith((".", "~")) or Path(name).is_absolute()  # noqa: PTH112
    key = str(local) if is_local else name
    with _loading:
        if key not in _loaded:
            try:
                _loaded[key] = Encoder(local if is_local else _fetch(name, settings.cache))
            except Exception as error:  # The hub, the tokenizer and the runtime share no narrower base.
                cause = str(error).strip().partition("\n")[0].rstrip(".")
                raise EncoderUnavailable(
                    f"The encoder {name!r} could not be loaded ({type(error).__name__}: {cause}). Check the "
                    "connection to Hugging Face, or set AGENTCORE_ENCODER to a folder that holds an ONNX encoder."
                ) from error
        return _loaded[key]


def save_encoder(settings: Settings, folder: Path) -> None:
    """Copy the encoder into a folder that the `encoder` setting can name, for machines with no network."""
    encoder = load_encoder(settings)
    for source in encoder.files:
        target = folder / source.relative_to(encoder.folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        with suppress(shutil.SameFileError):
            shutil.copyfile(source, target)


def _files_in(folder: Path) -> tuple[Path, ...]:
    model = next((folder / name for name in MODEL_FILES if (folder / name).is_file()), None)
    return (folder / TOKENIZER_FILE, model) if model and (folder / TOKENIZER_FILE).is_file() else ()


def _fetch(name: str, cache: Path) -> Path:
    # Remembering where the hub's client put the files saves importing it at every start.
    revision = DEFAULT_REVISION if name == DEFAULT_ENCODER else "main"
    note = cache / "encoders" / quote(f"{name}@{revision}", safe="@")
    with suppress(OSError, ValueError):
        if _files_in(folder := Path(note.read_text(encoding="utf-8"))):
            return folder
    folder = _download(name, revision)
    with suppress(OSError):
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(str(folder), encoding="utf-8")
    return folder


def _download(name: str, revision: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache  # pyright: ignore[reportUnknownVariableType]
    from huggingface_hub.errors import RemoteEntryNotFoundError

    cached = try_to_load_from_cache(name, TOKENIZER_FILE, revision=revision)
    if isinstance(cached, str) and _files_in(Path(cached).parent):
        return Path(cached).parent
    folder = Path(hf_hub_download(name, TOKENIZER_FILE, revision=revision)).parent
    for model in MODEL_FILES:
        with suppress(RemoteEntryNotFoundError):
            hf_hub_download(name, model, revision=revision)
            break
    return folder


def _open_tokenizer(path: Path) -> Any:
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(str(path))
    tokenizer.padding = None
    tokenizer.truncation = Truncation(max_length=MAX_TOKENS)
    return tokenizer.compile()


def _open_session(path: Path) -> Any:
    # Only the variable stops the runtime's uploader, and only before the import. The call covers Windows' tracing.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    runtime: Any = onnxruntime
    runtime.disable_telemetry_events()
    options = runtime.SessionOptions()
    # With one thread the runtime works on its caller's, and has no pool to spin.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return runtime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
