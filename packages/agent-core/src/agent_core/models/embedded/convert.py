"""Turn a Llama-style model, as Hugging Face stores it, into the one GGUF file that llama.cpp loads."""

import json
import math
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Kind
from numpy.typing import NDArray

_STORED = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
_ROWS_AT_ONCE = 256


@dataclass(frozen=True, kw_only=True)
class _Tensor:
    name: str
    file: Path
    offset: int
    shape: tuple[int, ...]
    stored: str

    def rows(self, start: int, count: int) -> NDArray[np.float32]:
        width, kind = self.shape[-1], np.dtype(_STORED[self.stored])
        count = min(count, math.prod(self.shape[:-1]) - start)
        raw = np.fromfile(self.file, kind, count * width, offset=self.offset + start * width * kind.itemsize)
        # numpy has no bfloat16, which is the upper half of a float32.
        values = (raw.astype(np.uint32) << 16).view(np.float32) if self.stored == "BF16" else raw.astype(np.float32)
        return values.reshape(count, width)


def can_convert(folder: Path) -> bool:
    """Tell from the JSON files alone, so that no weights are downloaded in vain."""
    config, tokenizer = _json(folder / "config.json"), _json(folder / "tokenizer.json")
    steps = [step["type"] for step in (tokenizer["pre_tokenizer"] or dict[str, Any]()).get("pretokenizers", [])]
    return config.get("model_type") == "llama" and not config.get("rope_scaling") and steps == ["Digits", "ByteLevel"]


def convert(folder: Path, target: Path, progress: Callable[[float], object]) -> None:
    """Write `target`, holding one tensor at a time. `progress` is given the share that is done."""
    config = _json(folder / "config.json")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    tensors = {
        name: tensor for tensor in _tensors(folder) if (name := names.get_name(tensor.name, try_suffixes=(".weight",)))
    }
    writer = gguf.GGUFWriter(target, "llama")
    try:
        _describe_network(writer, config)
        _describe_tokenizer(writer, folder, config)
        kinds = {name: _kind(name, tensor) for name, tensor in tensors.items()}
        for name, tensor in tensors.items():
            size = math.prod(gguf.quant_shape_to_byte_shape(tensor.shape, kinds[name]))
            writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, kinds[name])
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for done, (name, tensor) in enumerate(tensors.items(), 1):
            starts = range(0, math.prod(tensor.shape[:-1]), _ROWS_AT_ONCE)
            data = np.concatenate([gguf.quantize(tensor.rows(at, _ROWS_AT_ONCE), kinds[name]) for at in starts])
            if name.endswith(("attn_q.weight", "attn_k.weight")):
                data = _pair_rotary_rows(data, config["hidden_size"] // config["num_attention_heads"])
            writer.write_tensor_data(data)  # pyright: ignore[reportUnknownMemberType]
            progress(done / len(tensors))
    finally:
        writer.close()


def _kind(name: str, tensor: _Tensor) -> Kind:
    if len(tensor.shape) == 1:
        return Kind.F32
    return Kind.Q8_0 if name in ("token_embd.weight", "output.weight") else Kind.Q4_0


def _pair_rotary_rows(rows: NDArray[Any], head: int) -> NDArray[Any]:
    """Hugging Face rotates a head's first half against its second; llama.cpp rotates neighbours."""
    return rows.reshape(-1, 2, head // 2, rows.shape[-1]).swapaxes(1, 2).reshape(rows.shape)


def _tensors(folder: Path) -> Iterator[_Tensor]:
    for file in sorted(folder.glob("*.safetensors")):
        with file.open("rb") as stream:
            (length,) = struct.unpack("<Q", stream.read(8))
            header = json.loads(stream.read(length))
        header.pop("__metadata__", None)
        for name, entry in header.items():
            offset = 8 + length + entry["data_offsets"][0]
            yield _Tensor(name=name, file=file, offset=offset, shape=tuple(entry["shape"]), stored=entry["dtype"])


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _describe_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = _json(folder / "tokenizer.json")
    special = {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    tokens = {number: token for token, number in tokenizer["model"]["vocab"].items()} | special
    numbers = range(config["vocab_size"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([tokens.get(number, f"[unused {number}]") for number in numbers])
    writer.add_token_types([gguf.TokenType.CONTROL if n in special else gguf.TokenType.NORMAL for n in numbers])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_json(folder / "tokenizer_config.json")["chat_template"])


def _json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes())
